"""Moments from their parts: year, month, day and the rest."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Bools, Floats
from lagsift.reading.order import present

Moments = NDArray[np.datetime64]
"""In microseconds, with NaT where there is none."""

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
SECONDS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_PACKED = re.compile(r"(1[6-9]|2[0-2])\d\d(\.\d\d?|(\d\d){1,5})|1?\d\.[12]\d{0,3}")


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
        days = np.busday_offset(days + 3, 0, roll="backward", weekmask="Mon")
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


def unpacked(numbers: Floats) -> Moments | None:
    """The dates that numbers spell, as 20240301, 202403, 2024.03 or 03.2024 do."""
    head = present(numbers[:20])
    if not head.size or not all(_PACKED.fullmatch(f"{number:.15g}") for number in head):
        return None
    first = head[0]
    if first < 13:
        numbers = np.round(numbers % 1 * 1e6, 4) + numbers // 1
    elif first < 10_000:
        numbers = np.round(numbers * 100, 4)
    digits = len(f"{np.nanmax(numbers):.0f}")
    names = ["month", "day", "hour", "minute", "second"][: max(digits - 4, 0) // 2]
    parts, year = {}, numbers
    for name in reversed(names):
        year, parts[name] = np.divmod(year, 100)
    if not names or not 1600 <= np.nanmin(year) <= np.nanmax(year) <= 2200:
        return None
    moments = from_parts({"year": year, **parts})
    # Numbers that stay inside one year, such as 2000.01 and 2000.02, may well be only numbers.
    telling = first > 1e7 or np.nanmin(year) < np.nanmax(year)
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
