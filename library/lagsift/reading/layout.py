"""Finds the block of data among the lines of a table.

The commonest shape of row is the data's. The block starts below the last row of names that comes
before a run of such rows, and ends with the last of them. What lies outside it is never data.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

from lagsift.errors import Refused
from lagsift.reading.cells import cell_kind, has_data, is_datum
from lagsift.reading.lines import Line
from lagsift.reading.table import Kind, Row, listed, require_size
from lagsift.reading.words import PROSE, UNIT

T = TypeVar("T")

_RUN = 8
"""So many rows of data on end are the table, and not settings in a preamble."""
_JUDGED = 30
"""A row is judged by so many of its cells."""
_DASHES = {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}
_FAILED = re.compile(r"(?i)^(err(or)?|fault|fail(ed)?|invalid|over|bad)$|[^\w.]\d+\.\d+$")
_SUMMARY = re.compile(r"(?i)(grand )?(total|sum|summe|gesamt|mean|average|mittelwert|moyenne)s?:?")


@dataclass(frozen=True)
class Shape:
    """What the rows of data look like."""

    delimiter: str
    aligned: bool
    width: int
    measured: dict[int, Kind]
    """The kind of each column of numbers or times, by its place."""
    labels: set[tuple[int, str]]
    """The words seen in the other columns, with their places."""
    indented: bool
    """Whether the first cell is blank as a rule."""

    def measured_cells(self, row: Row) -> list[tuple[str, Kind]]:
        """The cells of the measured columns that are not blank, each with its column's kind."""
        cells = ((row[n], kind) for n, kind in self.measured.items() if n < len(row))
        return [(cell, kind) for cell, kind in cells if cell_kind(cell)]

    def is_data(self, row: Row) -> bool:
        """Its first cell that says anything suits its column, or none says anything."""
        for cell, usual in self.measured_cells(row):
            return cell_kind(cell) == "number" or (is_datum(cell) and usual != "number")
        return not any(map(cell_kind, row[:_JUDGED])) or self._is_labelled(row)

    def is_names(self, row: Row) -> bool:
        """It has several words and no data, and spans the table, unlike a failed reading."""
        if has_data(row):
            return is_time_run(row) and list(self.measured.values()).count("date") < 6
        spans = 2 * len(self.measured_cells(row)) >= len(self.measured) and not self._is_labelled(
            row
        )
        remark = self.aligned and len(row) != self.width and PROSE.search(" ".join(row[:_JUDGED]))
        return spans and not remark and len(set(filter(cell_kind, row[:_JUDGED]))) > 1

    def is_worded(self, row: Row) -> bool:
        """Different words stand in half of the measured columns, whatever the row starts with."""
        words = {cell for cell, _ in self.measured_cells(row) if not is_datum(cell)}
        return len(words) > 1 and 2 * len(words) >= len(self.measured)

    def is_units(self, row: Row) -> bool:
        cells = {cell[:80] for cell, _ in self.measured_cells(row)} - {"1"}
        return bool(cells) and all(UNIT.fullmatch(cell) and not is_datum(cell) for cell in cells)

    def _is_labelled(self, row: Row) -> bool:
        return not self.labels.isdisjoint(enumerate(row[:_JUDGED]))


def is_time_run(row: Row) -> bool:
    """It ends in six consecutive years, or in six dates."""
    cells = list(filter(None, row))[-6:]
    years = [int(cell) for cell in cells if re.fullmatch(r"(1[6-9]|20)[0-9][0-9]", cell)]
    yearly = len(years) == 6 and sorted(years) == list(range(min(years), min(years) + 6))
    return yearly or (len(set(cells)) == 6 and all(cell_kind(cell) == "date" for cell in cells))


def find_shape(rows: list[Row], delimiter: str, aligned: bool) -> Shape:
    """The shape that holds the most data. Rows that agree with it fill in its blank cells."""
    data = [row for row in _some(rows[len(rows) // 4 :])[::-1] if has_data(row)]
    starts, weights = Counter(row[0] for row in data), Counter[tuple[Any, ...]]()
    for row in data:
        key = len(row), *map(cell_kind, row[:_JUDGED])
        setting = key[1] == "text" and starts[row[0]] == 1  # A key that no other row has.
        weights[key] += sum(map(is_datum, row[:_JUDGED])) * (1 if setting else 10)
    best = max(weights, key=weights.__getitem__, default=(1,))
    alike = [key for key in weights if all(map(_agree, key, best))]
    merged: list[Any] = [next(filter(None, some), None) for some in zip(best, *alike, strict=True)]
    width, *kinds = merged
    require_size(1, width)
    measured = {place: kind for place, kind in enumerate(kinds) if kind not in (None, "text")}
    worded = [place for place, kind in enumerate(kinds) if kind == "text"]
    known = [*data, *filter(has_data, rows[: 4 * _RUN] if worded else [])]
    rows = [row for row in known if len(row) == width and (best[1] or not cell_kind(row[0]))]
    labels = {(n, row[n]) for row in rows for n in worded if cell_kind(row[n])}
    return Shape(delimiter, aligned, width, measured, labels, indented=best[1:2] == (None,))


def find_block(lines: list[Line], shape: Shape) -> tuple[int, int]:
    """The first and the last line of the data."""
    first = _first(lines, shape) if shape.measured else len(lines)
    ends = (n for n in reversed(range(first, len(lines))) if _may_end(lines, n, shape))
    last = next(ends, first - 1)
    _require_table(lines, first, last, shape)
    _require_no_other(lines[first : last + 1], lines[:first] + lines[last + 1 :], shape)
    return first, last


def _require_table(lines: list[Line], first: int, last: int, shape: Shape) -> None:
    """A few lines with numbers in them are found in any letter, so they need more to show."""
    inside, outside = _some(lines[first : last + 1]), lines[:first] + lines[last + 1 :]
    spaced = shape.delimiter == " "
    rows = [line for line in inside if shape.is_data(line.cells) or has_data(line.cells)]
    count = sum(not (spaced and PROSE.search(line.text)) for line in rows)
    sentences = sum(bool(PROSE.search(line.text)) for line in outside)
    headed = first and not sentences and shape.is_names(lines[first - 1].cells)
    worded = spaced and shape.labels and len(outside) > 1 and not headed
    doubtful = count <= sentences or worded or (count < 2 and len(outside) > 2)
    if (count < 10 and doubtful) or 4 * count < len(inside):
        raise Refused(
            "no_values",
            f"The file is not a table of numbers: it starts {lines[0].text[:60]!r}. If it holds "
            "one, set `skip_rows`, `delimiter` or `sheet`; save a fixed-width layout as CSV.",
        )


def _require_no_other(inside: list[Line], outside: list[Line], shape: Shape) -> None:
    """A second table must pass neither for a preamble or a footer, nor for more rows."""
    passed = sum(sum(map(is_datum, line.cells[:2])) == 2 for line in outside)
    unseen = any(line.after_unseen for line in [inside[0], *outside])
    if unseen or passed >= max(5, len(inside) / 5):
        raise several_tables(inside[0].cells)
    titles = {line.text for line in outside}
    for title, line in pairwise(inside):  # The names may come again, but not under a new title.
        new = title.apart and title.text not in titles and not shape.is_data(title.cells)
        if new and shape.is_names(line.cells):
            raise several_tables(title.cells)


def several_tables(row: Row) -> Refused:
    return Refused(
        "several_tables",
        f"The file seems to hold several tables, one of which starts at {listed(row, most=5)}. "
        "Send one table, or pass over those before the last with `skip_rows`.",
    )


def _agree(one: object, other: object) -> bool:
    return one == other or one is None or other is None


def _some(items: list[T]) -> list[T]:
    return items[:: len(items) // 60 + 1]


def _first(lines: list[Line], shape: Shape) -> int:
    rows = [line.cells for line in lines]
    marks = ""
    while len(marks) < len(rows) and not marks.endswith("d" * _RUN):
        marks += "d" if _is_full(rows[len(marks)], shape) else " "
    run = marks.find("d" * min(max(map(len, marks.split()), default=1), _RUN))
    if run < 0:
        return len(rows)
    # The names bound the block. Where there are none, a line that is no row of the table does.
    names = [rows.index(row) for row in rows[:run] if shape.is_names(row)]
    if len(shape.measured) == 1:  # One word, amid rows of data, is a failed reading.
        names = names[:1] + [n for n in names[1:] if lines[n].apart or marks[n - 1] != "d"]
    titles = [
        place
        for place, row in enumerate(rows[:run])
        if not shape.is_data(row) and (len(row) != shape.width or lines[place + 1].apart)
    ]
    top = max(names or titles, default=-1)
    first = marks.index("d", top + 1)
    # Dashes under the names stand for no unit, unless the table also writes them for its gaps.
    dashes = _DASHES.difference(*rows[first:])
    while first - 1 > top and any(row := rows[first - 1]) and dashes.isdisjoint(row):
        even = len(row) == shape.width or (names and not shape.aligned)
        words = [cell[:80] for cell, _ in shape.measured_cells(row) if not is_datum(cell)]
        failed = first > 1 and words and all(map(_FAILED.search, words))
        if not even or not (failed or (shape.is_data(row) and not words)):
            break
        first -= 1  # A row of gaps or of failed readings is data too.
    return first


def _is_full(row: Row, shape: Shape) -> bool:
    if not max(shape.measured) < len(row) or (shape.aligned and len(row) != shape.width):
        return False
    if shape.is_worded(row) or (shape.indented and cell_kind(row[0]) == "text"):
        return False
    return has_data(row) and shape.is_data(row) and not (shape.is_units(row) or shape.is_names(row))


def _may_end(lines: list[Line], place: int, shape: Shape) -> bool:
    row, cells = lines[place].cells, list(filter(None, lines[place].cells))
    if not cells or _SUMMARY.fullmatch(cells[0]) or not shape.is_data(row):
        return not cells and shape.width == 1  # This is how a lone column marks a gap at its end.
    if shape.aligned and len(row) < shape.width:
        follows = not lines[place].apart and len(lines[place - 1].cells) >= shape.width
        return follows and all(is_datum(cell) for cell, _ in shape.measured_cells(row))
    stray = len(cells) == 1 < len(shape.measured) and lines[place].apart
    return not stray and not shape.is_worded(row)
