"""Which columns are the time, and the time of each row."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from lagsift.errors import Refused
from lagsift.reading.calendar import Moments, after, from_epoch, unpacked
from lagsift.reading.counters import find_counter, note_kept
from lagsift.reading.dates import read_clocks, read_dates
from lagsift.reading.order import Stamps, is_ordered, present, repeats, share
from lagsift.reading.parts import clock_parts, combined, find_parts, stated_parts
from lagsift.reading.table import Column, Reading, chosen, named
from lagsift.reading.words import TIME_MEANINGS, meaning

_YEAR = np.timedelta64(31_556_952, "s")


@dataclass(frozen=True)
class Times:
    columns: list[Column]
    stamps: Stamps
    utc: bool = False


def find_times(columns: list[Column], reading: Reading) -> Times | None:
    option = reading.options.time
    stated = chosen(columns, "time", option) if option else [c for c in columns if c.role == "time"]
    if not columns or not len(columns[0].cells):
        return Times(stated, np.empty(0))
    if stated or option:
        return _from_stated(stated, reading) if stated else None
    free = [column for column in columns if column.role in (None, "index")]
    times = _from_dates(free, reading) or _from_calendar(free) or _from_clock(free)
    # A lone column of numbers is the values, whatever its name.
    if not times and free and sum(column.kind == "number" for column in columns) > 1:
        counter = find_counter(free, reading)
        times = Times([counter], _stamps(counter)) if counter else None
    if not times:
        _require_no_unread_time(free, reading)
        return None
    echoes = [column for column in free if column not in times.columns and _echoes(column, times)]
    times = replace(times, columns=[*times.columns, *echoes])
    reading.note("time", f"The time is taken from {named(times.columns)}. See `time`.")
    return times


def _from_stated(columns: list[Column], reading: Reading) -> Times:
    first, *others = columns
    times = None
    if first.kind == "number" and not others and not reading.options.date_format:
        times = Times(columns, _stamps(first))
    elif "year" in (parts := stated_parts(columns)) and len(parts) > 1:
        times = _with_time_of_day(list(parts.values()), combined(parts), columns, stated=True)
    times = times or _from_dates(columns, reading, stated=True) or _from_clock(columns)
    if not times or len(times.columns) < len(columns):
        raise _unread_time(columns)
    return times


def _from_dates(columns: list[Column], reading: Reading, stated: bool = False) -> Times | None:
    dated = [column for column in columns if column.kind == "date"]
    if not stated and len(columns) > 2 and all(column.kind != "clock" for column in columns):
        # One date all the way down, such as that of the last update, is a label.
        dated = [c for c in dated if meaning(c.name) or not c.named or c.distinct() > 1]
    if reading.options.date_format and not dated:
        dated = [c for c in columns if stated or meaning(c.name) in TIME_MEANINGS][:1]
    if dated:
        column = max(dated, key=lambda c: (c.role == "index", len(dated) > 1 and c.distinct()))
        moments, ahead = read_dates(column, reading)
        # Days and months follow the local clock, whose offset changes in summer. Hours follow UTC.
        if ahead is not None and np.unique(_times_of_day(moments)).size > 1:
            return Times([column], after(moments, -ahead), utc=True)
        return _with_time_of_day([column], moments, columns, stated)
    for column in columns[:4]:
        packed = unpacked(column.cells) if column.kind == "number" else None
        if packed is not None and (meaning(column.name) in TIME_MEANINGS or is_ordered(packed)):
            return _with_time_of_day([column], packed, columns, stated)
    return None


def _times_of_day(moments: Moments) -> Stamps:
    sample = present(moments[:1000])
    return np.asarray(sample - sample.astype("M8[D]"), np.int64)


def _with_time_of_day(
    used: list[Column], days: Moments, columns: list[Column], stated: bool
) -> Times:
    """Other columns give the time of day only if it is needed: they may be sunrise, say."""
    if _times_of_day(days).any() or not (stated or repeats(days)):
        return Times(used, days)
    for column in columns:
        if column.kind == "clock":
            seconds, ahead = read_clocks(column.cells)
            moments = after(days, seconds - (0 if ahead is None else ahead))
            return Times([*used, column], moments, utc=ahead is not None)
    parts = clock_parts([column for column in columns if column not in used], stated)
    return Times([*used, *parts], after(days, sum(parts.values(), np.zeros(1))))


def _from_calendar(columns: list[Column]) -> Times | None:
    if not (parts := find_parts(columns)):
        return None
    others = columns if list(parts)[-1] == "day" else []
    return _with_time_of_day(list(parts.values()), combined(parts), others, stated=False)


def _from_clock(columns: list[Column]) -> Times | None:
    """Times of day without a date, as seconds. Each jump of over half a day crosses midnight."""
    for column in columns:
        if column.kind == "clock":
            seconds = read_clocks(column.cells)[0]
            known = ~np.isnan(seconds)
            jumps = np.diff(seconds[known], prepend=seconds[known][:1])
            seconds[known] -= 86_400 * np.cumsum(np.sign(jumps) * (np.abs(jumps) > 43_200))
            if is_ordered(seconds) or len(columns) == 1 or meaning(column.name) == "time":
                return Times([column], seconds)
    return None


def _stamps(column: Column) -> Stamps:
    moments = unpacked(column.cells)
    if moments is None and meaning(column.name) == "date":
        moments = from_epoch(column.cells)
    return np.asarray(column.cells if moments is None else moments)


def _echoes(column: Column, times: Times) -> bool:
    """Does it only say the time again, as a row number or a year such as 1958.208 does?"""
    if column.kind != "number":
        return False
    numbers, stamps = column.cells[:1000], times.stamps[:1000]
    if meaning(column.name) in ("row", "counter"):
        return share(np.diff(numbers) == 1) > 0.9
    years = 1970 + (stamps - np.datetime64(0, "us")) / _YEAR if stamps.dtype.kind == "M" else np.nan
    return share(np.abs(numbers - years) < 0.1) > 0.9 and np.unique(numbers).size > 1


def _require_no_unread_time(columns: list[Column], reading: Reading) -> None:
    """Rows are not taken in order, unremarked, past a column that claims to be the time."""
    for column in columns:
        if meaning(column.name) not in ("date", "time") or len(columns) < 2:
            continue
        if column.kind == "text" and pc.match_substring_regex(column.cells[:10], r"\d").true_count:
            raise _unread_time([column])
        if column.kind == "number":
            note_kept(column, "does not run in order", reading)


def _unread_time(columns: list[Column]) -> Refused:
    return Refused(
        "unreadable_time",
        f"No time can be made of {named(columns)}, which starts {str(columns[0].cells[0])[:40]!r}. "
        "Give its spelling in `date_format`, name other columns in `time`, or set `time=none` to "
        "take the rows in order.",
    )
