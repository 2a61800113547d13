"""Which columns are the time, and the time of each row."""

import re
from dataclasses import dataclass, replace

import numpy as np

from lagsift.base.arrays import Floats
from lagsift.errors import Refused
from lagsift.reading import calendar
from lagsift.reading.calendar import (
    FEW_DUPLICATES,
    Moments,
    Stamps,
    after,
    duplicates,
    is_ordered,
    is_ramp,
    present,
    share,
)
from lagsift.reading.table import Column, Reading, listed, stated_columns
from lagsift.reading.words import MONTHS, TIME_MEANINGS, meaning, plain
from lagsift.series.time_words import SECONDS

_YEAR = np.timedelta64(31_556_952, "s")
_FINER = {"year": ["quarter", "month", "week", "day"], "month": ["day"]}
_NUMBERED = {
    **MONTHS,
    **{f"q{n}": n for n in range(1, 5)},
    **{f"m{n:02}": n for n in range(1, 13)},
    **{"djfmamjjasondj"[n - 1 : n + 2]: n for n in range(1, 13)},  # Running seasons, such as DJF.
}


@dataclass(frozen=True)
class Times:
    columns: list[Column]
    stamps: Stamps
    """Numbers, or moments as their own clock showed them."""
    ahead: Floats | None = None
    """That clock's seconds ahead of UTC, if the times say."""


def find_times(columns: list[Column], reading: Reading) -> Times | None:
    stated = stated_columns(columns, "time", reading.options.time)
    if not columns or not len(columns[0].cells):
        return Times(stated, np.empty(0))
    if stated or reading.options.time:
        return _from_stated(stated, reading) if stated else None
    free = [column for column in columns if column.role in (None, "index")]
    times = _from_dates(free, reading) or _from_calendar(free) or _from_clock(free)
    # A lone column of numbers is the values, whatever its name.
    if not times and free and sum(column.kind == "number" for column in columns) > 1:
        times = _from_counter(free, reading)
    if not times:
        _require_no_unread_time(free, reading)
        return None
    echoes = [column for column in free if column not in times.columns and _echoes(column, times)]
    reading.note("time", f"The time is taken from {listed(times.columns + echoes)}.", option="time")
    return replace(times, columns=times.columns + echoes)


def _from_stated(columns: list[Column], reading: Reading) -> Times:
    if [column.kind for column in columns] == ["number"] and not reading.options.date_format:
        return Times(columns, _stamps(columns[0]))
    times = _from_dates(columns, reading, True) or _from_calendar(columns, True)
    times = times or _from_clock(columns)
    if not times or len(times.columns) < len(columns):
        raise _unread_time(columns)
    return times


def _from_dates(columns: list[Column], reading: Reading, stated: bool = False) -> Times | None:
    spelling = reading.options.date_format
    dated = [column for column in columns if column.kind == "date"]
    if not stated and len(columns) > 2 and all(column.kind != "clock" for column in columns):
        # One date all the way down, such as that of the last update, is a label.
        dated = [c for c in dated if meaning(c.name) or not c.named or c.distinct() > 1]
    if spelling and not dated:
        dated = [c for c in columns if meaning(c.name) in TIME_MEANINGS][:1] or columns[:1]
    if dated:
        column = max(dated, key=lambda c: (c.role == "index", len(dated) > 1 and c.distinct()))
        times = Times([column], column.cells)
        if column.zone or column.kind != "date" or not isinstance(column.cells, np.ndarray):
            from lagsift.reading.dates import read_dates

            times = Times([column], *read_dates(column, reading))
        return _with_time_of_day(times, columns, stated)
    for column in (column for column in columns[:4] if column.kind == "number"):
        packed = calendar.unpacked(column.cells, meaning(column.name) == "week")
        if packed is not None and (meaning(column.name) in TIME_MEANINGS or is_ordered(packed)):
            return _with_time_of_day(Times([column], packed), columns, stated)
    return None


def _with_time_of_day(days: Times, columns: list[Column], stated: bool) -> Times:
    """Other columns give the time of day only if it is needed: they may be sunrise, say."""
    others = [column for column in columns if column not in days.columns]
    clocks = [column for column in others if column.kind == "clock"]
    called = any(meaning(column.name) == "time" for column in clocks) and duplicates(days.stamps)
    if times_of_day(days.stamps).any() or not (stated or called or _repeats(days.stamps)):
        return days
    for column in sorted(clocks, key=lambda column: meaning(column.name) != "time"):
        from lagsift.reading.dates import read_clocks

        seconds, ahead = read_clocks(column.cells)
        return Times([*days.columns, column], after(days.stamps, seconds), ahead)
    following = columns[max(map(columns.index, days.columns)) + 1 :]
    by_place = [column for column in following if stated or not column.named]
    for place, part in enumerate(["hour", "minute", "second"]):
        names = {"hour": ("hour", "time"), "minute": ("minute", "month")}.get(part, (part,))
        wanted = stated or _repeats(days.stamps)
        named = [c for c in others if meaning(c.name) in names and c not in days.columns]
        named = [c for c in named if meaning(c.name) != "month" or c.name.startswith("mm")]
        for column in named or by_place[place : place + wanted]:
            if (later := _seconds(_numbers(column), part)) is not None:
                days = Times([*days.columns, column], after(days.stamps, later), days.ahead)
                break
        else:
            break
    return days


def _seconds(numbers: Floats, part: str) -> Floats | None:
    """Of hours, minutes or seconds, or of a time of day written as 2330."""
    known = present(numbers)
    if known.size and calendar.fits(known, part).all():
        return numbers * SECONDS[part]
    packed = part == "hour" and 100 <= known.max(initial=0) <= 2400 and (known % 100 < 60).all()
    return numbers // 100 * 3600 + numbers % 100 * 60 if packed else None


def times_of_day(moments: Moments) -> Stamps:
    sample = present(moments[:: len(moments) // 997 + 1])
    return np.asarray(sample - sample.astype("M8[D]"), np.int64)


def _repeats(stamps: Stamps) -> bool:
    return duplicates(stamps) > FEW_DUPLICATES


def _from_calendar(columns: list[Column], stated: bool = False) -> Times | None:
    """A year and finer parts, known by their names, or else by their numbers and places."""
    named = {meaning(column.name): column for column in reversed(columns)}
    chains = [_chain(named["year"], named, stated)] if "year" in named else []
    for place, year in enumerate(columns[:4]):
        if any(len(chain) > 1 for chain in chains):
            break
        if stated or (year.kind == "number" and calendar.is_years(year.cells)):
            neighbours = columns[place + 1 :], columns[:place], columns[:place][::-1]
            placed = [_chain(year, others, stated) for others in neighbours]
            ordered = [chain for chain in placed if stated or is_ordered(_moments(chain))]
            chains.append(max(ordered, key=len, default={}))
    if not (parts := next((chain for chain in chains if len(chain) > 1), None)):
        return None
    times = Times(list(parts.values()), _moments(parts))
    return _with_time_of_day(times, columns, stated) if "day" in parts else times


def _chain(
    year: Column, others: list[Column] | dict[str | None, Column], stated: bool
) -> dict[str, Column]:
    """The year, and ever finer parts for as long as rows share a time."""
    parts, last = {"year": year}, "year"
    found: list[tuple[str, Column]]
    while _holds(year, "year") and (stated or duplicates(_moments(parts))):
        finer = _FINER.get(last, [])
        if isinstance(others, dict):
            order = [part for part in ("month", "day", "week", "quarter") if part in finer]
            found = [(part, others[part]) for part in order if part in others]
        else:  # Only the turn of a year shows that low numbers are quarters or weeks.
            finer = [part for part in finer if year.distinct() > 1 or part in ("month", "day")]
            following = others[len(parts) - 1 :][: stated or _repeats(_moments(parts))]
            found = [(part, column) for column in following for part in finer]
        if not (found := [(part, column) for part, column in found if _holds(column, part)]):
            break
        last, parts[found[0][0]] = found[0]
    return parts


def _moments(parts: dict[str, Column]) -> Moments:
    numbers = {part: _numbers(column) for part, column in parts.items()}
    return calendar.from_parts(numbers | {"year": calendar.full_years(numbers["year"])})


def _holds(column: Column, part: str) -> bool:
    numbers = present(_numbers(column))
    return share(calendar.fits(numbers + (part == "year") * (numbers == 0), part)) >= 0.98


def _numbers(column: Column) -> Floats:
    """The numbers of a column, or of the months or quarters that it names."""
    if column.kind != "text" or column.distinct() > 100:
        return column.cells if column.kind == "number" else np.full(len(column.cells), np.nan)
    places, words = column.factorized
    numbers = [_NUMBERED.get(plain(word).rstrip("."), np.nan) for word in words]
    return np.array([*numbers, np.nan])[places]


def _from_clock(columns: list[Column]) -> Times | None:
    """Times of day without a date, as seconds. Each jump of over half a day crosses midnight."""
    for column in (column for column in columns if column.kind == "clock"):
        from lagsift.reading.dates import read_clocks

        seconds = read_clocks(column.cells)[0]
        known = ~np.isnan(seconds)
        jumps = np.diff(seconds[known], prepend=seconds[known][:1])
        seconds[known] -= 86_400 * np.cumsum(np.sign(jumps) * (np.abs(jumps) > 43_200))
        if is_ordered(seconds) or len(columns) == 1 or meaning(column.name) == "time":
            return Times([column], seconds)
    return None


def _from_counter(columns: list[Column], reading: Reading) -> Times | None:
    """Numbers are the time if they are named and run as a time would, or if they are an index."""
    numeric = [column for column in columns if column.kind == "number"]
    found = [c for c in numeric if meaning(c.name) in TIME_MEANINGS and c.name != "index"]
    found = [c for c in found if is_ordered(c.cells) or _is_shuffled_ramp(c.cells)]
    indexes = [c for c in numeric if c.role == "index" and meaning(c.name) != "group"]
    if not found and indexes and _is_row_labels(indexes[-1]):
        return None
    found = found or indexes[-1:]
    if not found and len(numeric) > 2 and not (second := numeric[1]).named:
        # The time restarts in each run, and the run's number may stand before it.
        found = [second] if is_ramp(second.cells[:1000]) and _repeats(second.cells) else []
    if not found and (first := columns[0]) in numeric and is_ordered(first.cells):
        if (not first.named or meaning(first.name) in ("row", "counter")) and is_ramp(first.cells):
            found = [first]
        elif len(first.cells) >= 10 and share(np.diff(first.cells) > 0) > 0.95:
            _note_kept(first, "keeps rising", reading)
    found = [max(found, key=Column.distinct)] if len(found) > 1 else found
    return Times(found, _stamps(found[0])) if found else None


def _is_shuffled_ramp(numbers: Floats) -> bool:
    """Evenly spaced when sorted, with each about as common as any other."""
    levels, counts = np.unique(present(numbers), return_counts=True)
    return is_ramp(levels, shortest=3) and share(counts == np.median(counts)) >= 0.8


def _is_row_labels(index: Column) -> bool:
    """Sorting or reversing a frame leaves its row numbers out of order, and must not be undone."""
    cells, named = index.cells, index.named and index.name != "index"
    if named or calendar.is_years(cells) or calendar.unpacked(cells) is not None:
        return False
    return bool((np.diff(cells) < 0).any() and not (cells % 1).any() and not _repeats(cells))


def _stamps(column: Column) -> Stamps:
    moments = calendar.unpacked(column.cells, meaning(column.name) == "week")
    # The forecasting libraries' `ds` may be any counter, but is never a spreadsheet's day number.
    counter = column.name == "ds" and not (column.cells > 1e8).any()
    if moments is None and meaning(column.name) == "date" and not counter:
        moments = calendar.from_epoch(column.cells)
    return np.asarray(column.cells if moments is None else moments)


def _echoes(column: Column, times: Times) -> bool:
    """Does it only say the time again, as a row number or a year such as 1958.208 does?"""
    if column.kind != "number":
        return False
    numbers, stamps = column.cells[:1000], times.stamps[:1000]
    if meaning(column.name) in ("row", "counter"):
        return share(np.diff(numbers) == 1) > 0.9
    if stamps.dtype.kind != "M" or meaning(column.name) == "date":
        return meaning(column.name) == "date" and is_ordered(numbers)
    years = 1970 + (stamps - np.datetime64(0, "us")) / _YEAR
    return share(np.abs(numbers - years) < 0.1) > 0.9 and np.unique(numbers).size > 1


def _require_no_unread_time(columns: list[Column], reading: Reading) -> None:
    """Rows are not taken in order, unremarked, past a column that claims to be the time."""
    for column in columns:
        if meaning(column.name) in ("date", "time") and len(columns) > 1:
            if column.kind == "text" and re.search(r"\d", "".join(column.cells[:10].to_pylist())):
                raise _unread_time([column])
            if column.kind == "number" and present(column.cells).size:
                _note_kept(column, "does not run in order", reading)


def _note_kept(column: Column, doubt: str, reading: Reading) -> None:
    kept = "It is kept as a value, and each row is one step."
    remedy = "If it is the time, name it in the option time."
    reading.note("no_time", f"Column {column.name!r} {doubt}. {kept} {remedy}")


def _unread_time(columns: list[Column]) -> Refused:
    return Refused(
        "unreadable_time",
        f"No time can be made of {listed(columns)}, starting {str(columns[0].cells[0])[:40]!r}. "
        "Give its spelling in `date_format`, name other columns in `time`, or set `time=none` to "
        "take the rows in order.",
    )
