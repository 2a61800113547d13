"""Which column of plain numbers, if any, counts the time."""

import numpy as np

from lagsift.reading.calendar import unpacked
from lagsift.reading.order import Stamps, is_ordered, is_ramp, present, repeats, share
from lagsift.reading.parts import is_years
from lagsift.reading.table import Column, Reading
from lagsift.reading.words import TIME_MEANINGS, meaning


def find_counter(columns: list[Column], reading: Reading) -> Column | None:
    """Numbers are the time if they are named and run as a time would, or if they are an index."""
    numeric = [column for column in columns if column.kind == "number"]
    candidates = [
        column
        for column in numeric
        if meaning(column.name) in TIME_MEANINGS and column.name != "index"
        if is_ordered(column.cells) or _is_shuffled_ramp(column.cells)
    ]
    indexes = [c for c in numeric if c.role == "index" and meaning(c.name) != "group"]
    if not candidates and indexes and _is_row_labels(indexes[-1]):
        return None
    candidates = candidates or indexes[-1:]
    if not candidates and len(numeric) > 2 and not (second := numeric[1]).named:
        # The time restarts in each run, and the run's number may stand before it.
        candidates = [second] if repeats(second.cells) and is_ramp(second.cells) else []
    if not candidates and (first := columns[0]) in numeric and is_ordered(first.cells):
        if (not first.named or meaning(first.name) in ("row", "counter")) and is_ramp(first.cells):
            candidates = [first]
        elif len(first.cells) >= 10 and share(np.diff(first.cells) > 0) > 0.95:
            note_kept(first, "keeps rising", reading)
    if len(candidates) > 1:
        return max(candidates, key=Column.distinct)
    return candidates[0] if candidates else None


def _is_shuffled_ramp(numbers: Stamps) -> bool:
    """Evenly spaced when sorted, with each about as common as any other."""
    levels, counts = np.unique(present(numbers), return_counts=True)
    return is_ramp(levels, shortest=3) and share(counts == np.median(counts)) >= 0.8


def _is_row_labels(index: Column) -> bool:
    """Sorting or reversing a frame leaves its row numbers out of order, and must not be undone."""
    cells = index.cells
    if (index.named and index.name != "index") or is_years(index) or unpacked(cells) is not None:
        return False
    return bool((np.diff(cells) < 0).any() and not (cells % 1).any() and not repeats(cells))


def note_kept(column: Column, doubt: str, reading: Reading) -> None:
    reading.note(
        "no_time",
        f"Column {column.name!r} {doubt}. It is kept as a value, and each row is one step. "
        "If it is the time, name it in `time`.",
    )
