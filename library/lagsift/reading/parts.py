"""Times that are spread over several columns: year, month, day, hour and the rest."""

from typing import TypeAlias

import numpy as np

from lagsift.base.arrays import Floats
from lagsift.reading.calendar import RANGES, SECONDS, Moments, fits, from_parts, full_years
from lagsift.reading.order import duplicates, is_ordered, present, repeats, share
from lagsift.reading.table import Column
from lagsift.reading.words import MONTHS, meaning, plain

Parts: TypeAlias = dict[str, Column]

_FINER = {
    "year": ["quarter", "month", "week", "day"],
    "month": ["day"],
    "day": ["hour"],
    "hour": ["minute"],
    "minute": ["second"],
}
_NUMBERED = {
    **MONTHS,
    **{f"q{n}": n for n in range(1, 5)},
    **{f"m{n:02}": n for n in range(1, 13)},
    **{"djfmamjjasondj"[n - 1 : n + 2]: n for n in range(1, 13)},  # Running seasons, such as DJF.
}


def find_parts(columns: list[Column]) -> Parts:
    """A year and finer parts, known by their names or else by their numbers; or nothing."""
    if len(parts := _by_name(columns, 0)) > 1:
        return parts
    for place, year in enumerate(columns[:4]):
        if is_years(year) and repeats(year.cells):
            neighbours = columns[place + 1 :], columns[:place], columns[:place][::-1]
            chains = [_by_place([year, *others]) for others in neighbours]
            if chains := [c for c in chains if len(c) > 1 and is_ordered(combined(c))]:
                return max(chains, key=len)
    return {}


def stated_parts(columns: list[Column]) -> Parts:
    """The part that each column is, by its name or else by its place."""
    return max(_by_name(columns, len(columns)), _by_place(columns), key=len)


def combined(parts: Parts) -> Moments:
    numbers = {part: _numbers(column) for part, column in parts.items()}
    return from_parts(numbers | {"year": full_years(numbers["year"])})


def clock_parts(columns: list[Column], stated: bool) -> dict[Column, Floats]:
    """The numbered hours, minutes and seconds that go with a date, each in seconds."""
    found: dict[str, tuple[Column, Floats]] = {}
    for column in columns:
        part = meaning(column.name)
        part = "hour" if part == "time" or (stated and not found) else part
        if part not in ("hour", "minute", "second") or column.kind != "number":
            continue
        numbers, known = column.cells, present(column.cells)
        if fits(known, part).all():
            found.setdefault(part, (column, numbers * SECONDS[part]))
        elif part == "hour" and 100 <= known.max() <= 2400 and fits(known % 100, "minute").all():
            found.setdefault(part, (column, numbers // 100 * 3600 + numbers % 100 * 60))
    return dict(found.values()) if "hour" in found else {}


def is_years(column: Column) -> bool:
    if column.kind != "number" or column.role == "value" or not (column.cells[:100] >= 1000).any():
        return False
    years = present(column.cells)
    within = years.min() >= 1000 and years.max() <= 2200
    return bool(within and fits(years, "year").all() and share(np.abs(np.diff(years)) <= 1) >= 0.9)


def _by_name(columns: list[Column], at_least: int) -> Parts:
    """The parts that the names give, down to the first that tells the rows apart."""
    named: Parts = {}
    for column in columns:
        part = meaning(column.name)
        if "month" in named and column.name.lower() == "mm":
            part = "minute"
        if part in RANGES and _holds(column, part):
            named.setdefault(part, column)
    parts, finer = {}, ["year"]
    while found := [part for part in finer if part in named]:
        part = "month" if "month" in found else found[-1]
        parts[part], finer = named[part], _FINER.get(part, [])
        if len(parts) >= at_least and not duplicates(combined(parts)):
            break
    return parts


def _by_place(columns: list[Column]) -> Parts:
    """A year, and after it ever finer parts for as long as rows share a time."""
    if not _holds(columns[0], "year"):
        return {}
    parts, last = {"year": columns[0]}, "year"
    one_year = np.ptp(present(_numbers(columns[0]))) == 0
    for column in columns[1:]:
        finer = [part for part in _FINER.get(last, []) if _holds(column, part)]
        # Only the turn of a year shows that low numbers are quarters or weeks.
        finer = [part for part in finer if not one_year or part not in ("quarter", "week")]
        if not finer or not repeats(combined(parts)):
            break
        parts[last := finer[0]] = column
    return parts


def _holds(column: Column, part: str) -> bool:
    numbers = present(_numbers(column))
    return share(fits(full_years(numbers) if part == "year" else numbers, part)) >= 0.98


def _numbers(column: Column) -> Floats:
    """The numbers of a column, or of the months or quarters that it names."""
    if column.kind != "text":
        return np.asarray(column.cells if column.kind == "number" else [], np.float64)
    distinct = column.cells.dictionary_encode()
    words = [plain(word).rstrip(".") for word in distinct.dictionary[:100].to_pylist()]
    numbers = np.array([*(_NUMBERED.get(word, np.nan) for word in words), np.nan])
    return numbers.take(np.asarray(distinct.indices), mode="clip")
