"""Tables in which time runs along the rows, as with a year to a row and a month to a column."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from lagsift.reading.cells import cell_kind, is_datum
from lagsift.reading.grid import Grid
from lagsift.reading.order import counts_by_one
from lagsift.reading.parts import is_years
from lagsift.reading.table import Column, Reading, Text, named, require_size
from lagsift.reading.words import MONTHS, meaning, plain

_PERIODS = {
    "quarter": (r"(?:q|qtr) ?([1-4])", "year", 4),
    "month": (r"m?(\d\d?)", "year", 12),
    "day": (r"(?:d|day)[ _]?(\d\d?)|(\d\d?)", "month", 31),
    "hour": (r"(?:h|he|hr|hour)?[ _]?(\d\d?)(?::00|h)?(?::00)?", "date", 24),
}
"""How such columns are named, what each row must then be, and how many of them there are."""
_RUN = 6
"""So many years or dates at the end of a row make it a row of times."""


def upright(columns: list[Text], reading: Reading) -> list[Text]:
    """The grid, transposed if it is one row, or if one of its first rows is a run of times."""
    if len(columns) < _RUN or reading.options.wide is False:
        return columns
    for place, row in Grid(columns, {}).rows(np.arange(min(len(columns[0]), 10))).items():
        cells = [cell for cell in row if cell][-_RUN:]
        years = [int(cell) for cell in cells if re.fullmatch(r"(1[6-9]|20)[0-9][0-9]", cell)]
        dated = {cell_kind(cell) for cell in cells} == {"date"} and len(set(cells)) == _RUN
        lone = len(columns[0]) == 1 and any(map(is_datum, row))
        if dated or lone or (len(years) == _RUN and set(np.diff(years)) in ({1}, {-1})):
            height = len(columns[0]) - place
            require_size(len(columns), height)
            reading.note("wide", "Time runs along the rows, so each row is a column. See `wide`.")
            first = next(n for n, cell in enumerate(row) if is_datum(cell))
            names = [pa.array([row[0] if lone else "time"]), columns[0][place + 1 :]]
            flat = pa.concat_arrays([*names[: 2 * first], *(c[place:] for c in columns[first:])])
            return [flat[n::height] for n in range(height)]
    return columns


def stacked(columns: list[Column], reading: Reading) -> list[Column]:
    """The table with one row for each period, or as it was if it has that already."""
    if len(columns) < 5 or reading.options.wide is False or reading.options.time:
        return columns
    for part in _PERIODS:
        if periods := _periods(columns, part, reading):
            break
    else:
        return columns
    keys = [column for column in columns if column not in periods and _is_key(column)]
    if columns[0] not in [*keys, *periods]:
        keys.insert(0, replace(columns[0], name="year", named=True))
    count = len(columns[0].cells)
    require_size(count * len(periods), len(keys) + 2)
    others = [c for c in columns[1:] if c not in periods and c not in keys]
    reading.note(
        "wide",
        f"Columns {named(list(periods))} are taken as the {part}s of one column, 'x'"
        f"{f', and {named(others)} left out' if others else ''}. See `wide`.",
    )
    rows = np.repeat(np.arange(count), len(periods))
    return [
        *(replace(key, cells=key.cells.take(rows)) for key in keys if key.name not in (part, "x")),
        Column(part, "number", np.tile(np.array(list(periods.values()), np.float64), count)),
        Column("x", "number", np.column_stack([c.cells for c in periods]).ravel(), "value"),
    ]


def _is_key(column: Column) -> bool:
    """A time or a label, and not a summary such as the year's mean."""
    return column.kind != "number" or bool(
        meaning(column.name) and not (column.cells % 1 > 0).any()
    )


def _periods(columns: list[Column], part: str, reading: Reading) -> dict[Column, int]:
    """The number of each column that stands for a `part`, if together they make a full set."""
    pattern, parent, size = _PERIODS[part]
    has_parent = {
        "year": is_years(columns[0]) or any(meaning(column.name) == "year" for column in columns),
        "month": any(meaning(column.name) == "month" for column in columns),
        "date": any(column.kind == "date" for column in columns),
    }[parent]
    numeric = [column for column in columns if column.kind == "number"]
    periods = {}
    for column in numeric:
        name = plain(column.name).rstrip(".")
        if part == "month" and name in MONTHS:
            periods[column] = MONTHS[name]
        elif match := re.fullmatch(pattern, name):
            periods[column] = int(match[match.lastindex or 1])
    # Without names, twelve columns beside a run of years are taken for months.
    unnamed = len(columns) == len(numeric) == 13 and not any(column.named for column in columns)
    if part == "month" and not periods and (reading.options.wide or unnamed):
        yearly = bool(numeric) and counts_by_one(numeric[0].cells)
        periods = {column: n for n, column in enumerate(numeric[1:13], 1) if yearly}
    return periods if has_parent and len(set(periods.values())) == len(periods) == size else {}
