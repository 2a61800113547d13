"""Tables in which time runs along the rows, as with a year to a row and a month to a column."""

import re
from dataclasses import replace

import numpy as np

from lagsift.base.arrays import Floats
from lagsift.errors import Refused
from lagsift.reading.arrow import strings
from lagsift.reading.calendar import is_ramp, is_years
from lagsift.reading.cells import is_datum, typed
from lagsift.reading.layout import is_time_run
from lagsift.reading.table import Column, Reading, column_names, listed, require_size
from lagsift.reading.words import MONTHS, meaning, plain

_PERIODS = {
    "quarter": (r"(?:q|qtr) ?([1-4])", "year", 4),
    "month": (r"m?(\d\d?)", "year", 12),
    "day": (r"(?:d|day)?[ _]?(\d\d?)", "month", 31),
    "hour": (r"(?:h|he|hr|hour)?[ _]?(\d\d?)(?::00|h)?(?::00)?", "date", 24),
}
"""How such columns are named, what each row must then be, and how many of them there are."""
_NEARER = 0.75
"""A random walk wrapped three to a line gives 0.58, and columns of noise give 1."""


def transposed(columns: list[Column], reading: Reading) -> list[Column] | None:
    """The table with a column for each row, if its names are a run of times."""
    timed = [column for column in columns if is_datum(column.name) and column.kind == "number"]
    if reading.options.wide is False or not is_time_run([column.name for column in timed]):
        return None
    require_size(len(timed), len(timed[0].cells))
    reading.note("wide", "Time runs along the rows, so each row is a column.", option="wide")
    keys = [column for column in columns[: columns.index(timed[0])] if column.named or column.role]
    labels = max(keys, key=Column.distinct).source.to_pylist() if keys else []
    time, *names = column_names(["time", *(labels or [""] * len(timed[0].cells))])
    times = Column(time, "text", strings(column.name for column in timed), "time")
    rows = np.column_stack([column.cells for column in timed])
    values = (Column(name, "number", row, "value") for name, row in zip(names, rows, strict=True))
    return [*typed([times], reading), *values]


def stacked(columns: list[Column], reading: Reading) -> list[Column]:
    """The table with one row for each period, or as it was if it has that already."""
    if len(columns) < 5 or reading.options.wide is False or reading.options.time:
        return columns
    found = ((part, _periods(columns, part, reading)) for part in _PERIODS)
    part, periods = next((pair for pair in found if pair[1]), ("", {}))
    if not periods:
        return columns
    others = [column for column in columns if column not in periods]
    # Times and labels are kept, but not summaries such as the year's mean.
    keys = [
        c for c in others if c.kind != "number" or (meaning(c.name) and not any(c.cells % 1 > 0))
    ]
    if columns[0] in others and columns[0] not in keys:
        keys.insert(0, replace(columns[0], name="year", named=True))
    count = len(columns[0].cells)
    require_size(count * len(periods), len(keys) + 2)
    reading.note(
        "wide", f"Only {listed(list(periods))} are values, as {part}s of 'x'.", option="wide"
    )
    rows = np.repeat(np.arange(count), len(periods))
    return [
        *(key.taken(rows) for key in keys if key.name not in (part, "x")),
        Column(part, "number", np.tile(np.array(list(periods.values()), np.float64), count)),
        Column("x", "number", np.column_stack([c.cells for c in periods]).ravel(), "value"),
    ]


def _periods(columns: list[Column], part: str, reading: Reading) -> dict[Column, int]:
    """The number of each column that stands for a `part`, if together they make a full set."""
    pattern, parent, size = _PERIODS[part]
    numeric = [column for column in columns if column.kind == "number"]
    yearly = columns[0] in numeric and is_years(columns[0].cells)
    parents = {"date" if column.kind == "date" else meaning(column.name) for column in columns}
    periods = {}
    for column in numeric:
        name = plain(column.name).rstrip(".")
        if part == "month" and name in MONTHS:
            periods[column] = MONTHS[name]
        elif match := re.fullmatch(pattern, name):
            periods[column] = int(match[1])
    # Without names, twelve columns beside a run of years are taken for months.
    unnamed = len(columns) == len(numeric) == 13 and not any(column.named for column in columns)
    if part == "month" and not periods and (reading.options.wide or unnamed) and numeric:
        by_one = (np.abs(np.diff(numeric[0].cells)) == 1).all()
        periods = {column: n for n, column in enumerate(numeric[1:13], 1) if by_one}
    fitting = parent in parents or (parent == "year" and yearly)
    return periods if fitting and len(set(periods.values())) == len(periods) == size else {}


def unwrapped(
    columns: list[Column], short: bool, counts: set[int], reading: Reading
) -> list[Column] | None:
    """One column, if unnamed ones are a series written several values to a line.

    `short` says that the last line is, and `counts` are the whole numbers above the table.
    """
    options = reading.options
    stated = {*(options.time or ()), *(options.group or ())} - {"none"}
    if options.wide is False or stated or any(c.named or c.kind != "number" for c in columns):
        return None
    if len(columns) < 2 or len(columns[0].cells) < 2 or is_years(columns[0].cells):
        return None
    table = np.column_stack([column.cells[:200] for column in columns])
    lacking = sum(short and not column.source[-1].as_py() for column in columns)
    length = len(columns) * len(columns[0].cells) - lacking
    if not (options.wide or length in counts or _is_one_series(table, short, reading)):
        return None
    reading.note(
        "wide", "The lines are taken as one series, read from left to right.", option="wide"
    )
    return [Column("x", "number", np.column_stack([c.cells for c in columns]).ravel()[:length])]


def _is_one_series(table: Floats, short: bool, reading: Reading) -> bool:
    """Each value lies nearer the one read before it, on whichever line, than the one above it.

    Two columns do not show it: one that follows another, as in the Lorenz system, looks the same.
    """
    table = table[~np.isnan(table).any(axis=1)]
    height, width = table.shape
    if height < 2:
        return False
    along = np.abs(np.diff(table.ravel())[width - 1 :]).reshape(-1, width).mean(axis=0)
    down, chance = np.abs(np.diff(table, axis=0)).mean(axis=0), 1 / np.sqrt(height)
    counts_evenly = np.ptp(np.diff(table[:, 0])) <= 1e-6 * np.ptp(table[:, 0])  # As a time does.
    if width > 2 and along.max() < (_NEARER - chance) * down.min() and (short or not counts_evenly):
        return True
    means = table.mean(axis=0)
    alike = np.abs(means - np.roll(means, 1)).max() <= (1 + 3 * chance) * table.std()
    if alike and not is_ramp(table[:, 0]):
        doubt = "The columns are unnamed and alike. If they are one series wrapped, set"
        if short:
            raise Refused(
                "ambiguous_layout", f"{doubt} `wide=true`; if the last row is cut, `wide=false`."
            )
        reading.note("columns", f"{doubt} the option wide.")
    return False
