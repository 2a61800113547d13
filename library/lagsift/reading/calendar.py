"""Moments from their parts, such as year, month and day, and how a column of times runs."""

import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Bools, Floats
from lagsift.series.time_words import SECONDS

Moments = NDArray[np.datetime64]
"""In microseconds, with NaT where there is none."""
Stamps: TypeAlias = NDArray[Any]
"""Floats or moments, with NaN or NaT where there is none."""

FEW_DUPLICATES = 0.1
"""The share of rows that may repeat a time, as a change of clocks makes some do."""
NO_MOMENT = np.datetime64("NaT", "us")
RANGES = {
    "year": (1, 9999),
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (1, 53),
    "day": (1, 366),
    "hour": (0, 24),
    "minute": (0, 59),
    "second": (0, 60),
}
_PACKED = re.compile(r"(1[6-9]|2[0-2])\d\d(\.\d\d?|(\d\d){1,5})|1?\d\.[12]\d{0,3}")


def present(stamps: Stamps) -> Stamps:
    gaps = np.isnan(stamps)
    return stamps[~gaps] if gaps.any() else stamps


def share(marks: Bools) -> float:
    return int(np.count_nonzero(marks)) / max(marks.size, 1)


def duplicates(stamps: Stamps) -> float:
    """The share that repeat an earlier one."""
    if (stamps[1:] > stamps[:-1]).all():
        return 0.0
    ordered = np.sort(present(stamps).view(np.int64), kind="stable")
    return share(ordered[1:] == ordered[:-1])


def is_ordered(stamps: Stamps) -> bool:
    """Nearly every move is in one direction, as with a time that restarts now and then."""
    known = present(stamps)
    rises, falls = share(known[1:] > known[:-1]), share(known[1:] < known[:-1])
    return max(rises, falls) > 5 * min(rises, falls)


def is_ramp(numbers: Floats, shortest: int = 5) -> bool:
    """Nearly every move is the same."""
    moves = np.diff(present(numbers))
    usual = np.median(moves) if moves.size >= shortest - 1 else 0
    return bool(usual) and share(np.abs(moves - usual) <= 0.3 * abs(usual)) >= 0.8


def is_years(numbers: Floats) -> bool:
    """Whole years, which seldom move by more than one."""
    if not (numbers[:100] >= 1000).any():
        return False
    years = present(numbers)
    whole = ((years >= 1000) & (years <= 2200) & (years % 1 == 0)).all()
    return bool(whole) and share(np.abs(np.diff(years)) <= 1) >= 0.9


def fits(numbers: Floats, part: str) -> Bools:
    low, high = RANGES[part]
    whole = (numbers == np.floor(numbers)) | (part == "second")
    fitting: Bools = whole & (low <= numbers) & (numbers <= high)
    return fitting


def from_parts(parts: Mapping[str, Floats]) -> Moments:
    """`day` counts within the month or the ISO week if there is one, and else within the year."""
    valid = np.all([fits(numbers, part) for part, numbers in parts.items()], axis=0)
    counts = {
        part: np.where(valid, numbers - RANGES[part][0], 0) for part, numbers in parts.items()
    }
    months = 12 * (counts["year"] - 1969) + counts.get("month", 3 * counts.get("quarter", 0))
    first = months.astype(np.int64).astype("M8[M]")
    days = first.astype("M8[D]")
    if "week" in parts:
        # A 53rd week that ISO 8601 lacks shows epidemiological weeks, which start on Sunday.
        monday = np.busday_offset(days + 3, 0, roll="backward", weekmask="Mon")
        iso = ((monday + 7 * counts["week"].astype(np.int64) + 3).astype("M8[Y]") <= first).all()
        days = monday if iso else np.busday_offset(days + 3, 0, roll="backward", weekmask="Sun")
    elif "day" in parts:
        period = "M8[M]" if "month" in parts else "M8[Y]"
        valid &= (days + counts["day"].astype(np.int64)).astype(period) == first.astype(period)
    seconds = sum(counts.get(part, np.zeros(1)) * size for part, size in SECONDS.items())
    return np.where(valid, after(days, np.asarray(seconds)), NO_MOMENT)


def after(moments: Moments, seconds: Floats) -> Moments:
    return np.asarray(moments + np.rint(seconds * 1e6).astype("m8[us]"))


def full_years(years: Floats) -> Floats:
    """Two-digit years, in the centuries that keep them closest together and end by 2040."""
    short = np.unique(years[years < 100].clip(0))
    if not short.size:
        return years
    latest = short[np.argmax(np.diff(short, append=short[0] + 100))]
    century = 2000 if latest <= 40 else 1900
    return np.where(years < 100, years + century - 100 * (years > latest), years)


def unpacked(numbers: Floats, weekly: bool = False) -> Moments | None:
    """The dates that numbers spell, as 20240301, 202403, 2024.03 or 03.2024 do."""
    head = present(numbers[:20])
    if not head.size or not all(_PACKED.fullmatch(f"{number:.15g}") for number in head):
        return None
    if head[0] < 13:
        numbers = np.round(numbers % 1 * 1e6, 4) + numbers // 1
    elif head[0] < 10_000:
        numbers = np.round(numbers * 100, 4)
    count = max(len(f"{np.nanmax(numbers):.0f}") - 4, 0) // 2
    names = ["month", "day", "hour", "minute", "second"][:count]
    if count == 1 and head[0] > 10_000 and (weekly or 52 <= np.nanmax(numbers % 100) <= 53):
        names = ["week"]
    parts, year = {}, numbers
    for name in reversed(names):
        year, parts[name] = np.divmod(year, 100)
    if not names or not 1600 <= np.nanmin(year) <= np.nanmax(year) <= 2200:
        return None
    moments = from_parts({"year": year, **parts})
    # Numbers that stay inside one year, such as 2000.01 and 2000.02, may well be only numbers.
    telling = weekly or head[0] > 1e7 or np.nanmin(year) < np.nanmax(year)
    return moments if telling and np.array_equal(np.isnat(moments), np.isnan(numbers)) else None


def from_epoch(numbers: Floats) -> Moments | None:
    """Unix times of 1973 to 2096 in seconds or finer, or a spreadsheet's count of days."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if 10_000 <= low <= high < 80_000:
        return after(np.array("1899-12-30", "M8[us]"), np.round(numbers * 86_400))
    for scale in (1, 1e3, 1e6, 1e9):
        if 1e8 <= low / scale <= high / scale < 4e9:
            return after(np.array(0, "M8[us]"), numbers / scale)
    return None
