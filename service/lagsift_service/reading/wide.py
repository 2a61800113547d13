"""Tables with a row for each year and a column for each month, and their like."""

import re
from dataclasses import replace

import numpy as np

from lagsift_service.reading.parts import is_years
from lagsift_service.reading.table import Column, Reading, named, require_size
from lagsift_service.reading.words import MONTHS, meaning, plain

_PERIODS = {
    "quarter": (r"(?:q|qtr) ?([1-4])", "year", 4),
    "month": (r"m?(\d\d?)", "year", 12),
    "day": (r"(?:d|day)[ _]?(\d\d?)|(\d\d?)", "month", 31),
    "hour": (r"(?:h|he|hr|hour)?[ _]?(\d\d?)(?::00|h)?(?::00)?", "date", 24),
}
"""How such columns are named, what each row must then be, and how many of them there are."""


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
        yearly = (np.abs(np.diff(numeric[0].cells)) == 1).all() if numeric else False
        periods = {column: n for n, column in enumerate(numeric[1:13], 1) if yearly}
    return periods if has_parent and len(set(periods.values())) == len(periods) == size else {}
