"""Which column tells separate runs apart, and the run of each row."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from lagsift.base.arrays import Bools, Ints
from lagsift.errors import Refused
from lagsift.reading.order import Stamps, repeats
from lagsift.reading.table import Column, Reading, chosen, items_of, listed, named, too_large
from lagsift.reading.words import TIME_MEANINGS, meaning, plain

_MAX_GROUPS = 1_000_000


@dataclass(frozen=True)
class Groups:
    columns: list[Column]
    labels: list[str]
    numbers: Ints
    """The place in `labels` of each row's group, or -1 for a row that is left out."""


def find_groups(columns: list[Column], stamps: Stamps | None, reading: Reading) -> Groups | None:
    """`columns` are those that are not the time. Groups keep the order in which they appear."""
    options = reading.options
    keys = [column for column in columns if column.role == "group"]
    if options.group is not None:
        keys = chosen(columns, "group", options.group)
    elif not keys and (keys := _likely_keys(columns, stamps)):
        reading.note(
            "groups",
            f"The rows are split into groups by {named(keys)}, and no lag reaches from one group "
            "to another. See `group` and `only_groups`.",
        )
    if not keys and options.only_groups:
        raise Refused("unknown_group", "There are no groups. Name their column in `group`.")
    if not keys or not len(keys[0].cells):
        return None
    numbers = _numbered(keys)
    present, firsts = np.unique(numbers, return_index=True)
    if (count := int(present[-1]) + 1) > _MAX_GROUPS:
        remedy = "Send fewer groups, or choose another column in `group`."
        raise too_large(f"By {named(keys)} there are", count, _MAX_GROUPS, "groups", remedy)
    labels = [" / ".join(_label(key, row) for key in keys) for row in firsts[present >= 0]]
    _require_labels(keys, numbers, columns)
    _note_lookalikes(labels, reading)
    if not options.only_groups:
        return Groups(keys, labels, numbers)
    wanted = items_of(options.only_groups, labels)
    if unknown := [label for label in wanted if label not in labels]:
        raise Refused(
            "unknown_group",
            f"There is no group {unknown[0]!r}. Set `only_groups` to some of {listed(labels)}.",
        )
    kept = np.array([*(label in wanted for label in labels), False])
    places = np.where(kept, np.cumsum(kept) - 1, -1)
    return Groups(keys, [label for label in labels if label in wanted], places[numbers])


def grouped(kept: Bools, groups: Groups | None) -> tuple[Ints | slice, Ints, list[str]]:
    """The kept rows in order of group, where each group starts among them, and its label."""
    if not groups:
        bounds = np.array([0, np.count_nonzero(kept)])
        return slice(None) if kept.all() else np.flatnonzero(kept), bounds, []
    rows = np.flatnonzero(kept & (groups.numbers >= 0))
    rows = rows[np.argsort(groups.numbers[rows], kind="stable")]
    numbers = groups.numbers[rows]
    bounds = np.flatnonzero(np.diff(numbers, prepend=-1, append=-1))
    return rows, bounds, [groups.labels[number] for number in numbers[bounds[:-1]]]


def _likely_keys(columns: list[Column], stamps: Stamps | None) -> list[Column]:
    periods = {*TIME_MEANINGS, "season"}
    free = [c for c in columns if c.role in (None, "index") and meaning(c.name) not in periods]
    if len(columns) < 2 or not free:
        return []
    shared = stamps is not None and repeats(stamps)
    declared, possible = [], []
    for column in free:
        says_so = meaning(column.name) == "group" or column.name.lower() in ("id", "unique_id")
        says_so |= column.role == "index"
        if not (says_so or shared or (stamps is None and column.kind == "text")):
            continue
        numbers = _labelling(column)
        if numbers is None or not any(c.kind == "number" for c in columns if c is not column):
            continue
        count = numbers.max() + 1
        in_blocks = np.count_nonzero(np.diff(numbers)) < count
        in_turns = np.array_equal(numbers, np.arange(numbers.size) % count)
        if says_so and (shared or in_blocks or in_turns or column.kind == "text"):
            declared.append(column)
        elif in_blocks or (column.kind == "text" and shared):
            possible.append(column)
    if stamps is None or not shared:
        return declared or possible[:1]
    # The fewest columns that leave each group with distinct times.
    labels = [*declared, *possible]
    choices = [*([column] for column in labels), declared, labels]
    for keys in filter(None, choices):
        pairs = _numbered([Column("time", "number", stamps), *keys])
        if not repeats(pairs[pairs >= 0]):
            return keys
    return declared


def _labelling(column: Column) -> Ints | None:
    """The number of each labelled row's label, if the column could be one of labels."""
    if column.kind == "number" and (np.floor(column.cells) < column.cells).any():
        return None
    numbers = _numbered([column])
    numbers = numbers[numbers >= 0]
    count = numbers.max(initial=-1) + 1
    mostly_filled = numbers.size > 0.5 * len(column.cells)
    return numbers if mostly_filled and 2 <= count <= numbers.size / 2 else None


def _numbered(keys: list[Column]) -> Ints:
    """Each row's place among the distinct labels, or -1 if one of its labels is blank."""
    import pandas as pd

    cells = [key.cells for key in keys]
    labels = [c if isinstance(c, np.ndarray) else c.to_pandas().replace("", None) for c in cells]
    numbers = pd.Series(0, range(len(cells[0]))).groupby(labels, sort=False).ngroup()
    return np.asarray(numbers.fillna(-1), np.int64)


def _label(key: Column, row: int) -> str:
    cell = key.cells[row]
    return f"{cell:.17g}" if key.kind == "number" and cell % 1 == 0 else str(cell)[:200]


def _note_lookalikes(labels: list[str], reading: Reading) -> None:
    """They are not merged, since `Aa` and `AA` may well be different runs."""
    import pandas as pd

    alike = pd.Index([plain(label).rstrip(".") for label in labels]).duplicated(keep=False)
    if twins := list(compress(labels, alike)):
        reading.note(
            "similar_groups",
            f"Labels that differ only in case, accents or a last point are separate groups: "
            f"{listed(twins)}. Spell each run one way.",
        )


def _require_labels(keys: list[Column], numbers: Ints, columns: list[Column]) -> None:
    rows = np.flatnonzero(numbers < 0)
    for column in columns:
        if column.kind == "number" and column not in keys:
            valued = rows[~np.isnan(column.cells[rows])]
            if valued.size:
                raise Refused(
                    "missing_group",
                    f"Data row {valued[0] + 1} has a value but no group in {named(keys)}. "
                    "Label every row, or set `group=none`.",
                )
    if rows.size == numbers.size:
        raise Refused("missing_group", f"{named(keys)} is empty. Choose another `group`.")
