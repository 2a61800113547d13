"""The unit that times are counted in, and how times and lengths of time are written."""

import re

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.errors import Refused
from lagsift.reading.calendar import Moments
from lagsift.reading.order import Stamps, usual_gap
from lagsift.reading.table import Reading
from lagsift.series.schema import TimeUnit

_SIZES: dict[str, tuple[TimeUnit, float]] = {
    "ms": ("second", 0.001), "s": ("second", 1), "sec": ("second", 1), "second": ("second", 1),
    "min": ("second", 60), "minute": ("second", 60), "h": ("second", 3600),
    "hour": ("second", 3600), "d": ("day", 1), "day": ("day", 1), "w": ("day", 7),
    "week": ("day", 7), "month": ("month", 1), "quarter": ("month", 3), "year": ("month", 12),
}  # fmt: skip
_DAY = 86_400_000_000
_SHORT_MONTH = np.timedelta64(25, "D")


def stamp_text(stamp: np.generic) -> str:
    if isinstance(stamp, np.datetime64):
        return str(np.datetime_as_string(stamp, "auto"))
    return f"{stamp:.15g}"


def resampling(option: str, dated: bool) -> tuple[TimeUnit, float]:
    match = re.fullmatch(
        r"([0-9]{1,12}(?:\.[0-9]{1,20})?(?:e[-+]?[0-9]{1,2})?)?\s*(ms|s|[a-z]*?)s?", option.lower()
    )
    if match and (match[2] in _SIZES if dated else match[1] and not match[2]):
        unit, size = _SIZES.get(match[2], ("number", 1))
        size *= float(match[1] or 1)
        if size > 0 and (unit in ("number", "second") or size % 1 == 0):
            return unit, size
    example = "a duration such as `15min`, `1h`, `1day` or `3months`" if dated else "a number"
    raise Refused("invalid_option", f"For these times, set `resample` to {example}, above zero.")


def natural_unit(stamps: Stamps) -> TimeUnit:
    if stamps.dtype.kind != "M":
        return "number"
    if (np.diff(stamps[:100]).view(np.int64) % _DAY).any() and np.ptp(stamps[:100]) < _SHORT_MONTH:
        return "second"
    gaps = np.abs(np.diff(stamps))
    gaps = gaps[gaps > np.timedelta64(0)]
    if gaps.size and gaps.min() >= _SHORT_MONTH:
        # Monthly values keep to one part of the month, as four-weekly ones do not.
        days = day_of_month(stamps)
        if np.ptp(days) <= 5 and (gaps.size < 2 or (gaps != np.timedelta64(28, "D")).any()):
            return "month"
    return "second" if (gaps.view(np.int64) % _DAY).any() else "day"


def day_of_month(moments: Moments) -> Ints:
    return np.asarray(moments.astype("M8[D]") - moments.astype("M8[M]"), np.int64) + 1


def skips_weekends(moments: Moments, reading: Reading) -> bool:
    days = np.unique(moments.astype("M8[D]"))
    weekend = days[~np.is_busday(days)]
    if reading.options.business_days and weekend.size:
        raise Refused(
            "irregular_time", f"{weekend[0]} is on a weekend. Remove it, or unset `business_days`."
        )
    if reading.options.business_days is not None:
        return reading.options.business_days
    gaps = np.busday_count(days[:-1], days[1:])
    if weekend.size or (gaps == np.diff(days).astype(np.int64)).all() or usual_gap(gaps) > 1:
        return False
    reading.note(
        "business_days",
        "No date is on a weekend, so Monday is one step after Friday. See `business_days`.",
    )
    return True


def counted(stamps: Stamps, unit: TimeUnit) -> Floats:
    match unit:
        case "number":
            return stamps
        case "second":
            return stamps.view(np.int64) / 1e6
        case "business_day":
            return np.busday_count("1970-01-01", stamps.astype("M8[D]")).astype(np.float64)
    return stamps.astype("M8[D]" if unit == "day" else "M8[M]").astype(np.float64)


def span(size: float, unit: TimeUnit, space: str = " ") -> str:
    """A length of time as `resample` takes it."""
    name = {"number": "", "second": "s", "month": "month"}.get(unit, "day")
    if unit == "second" and size % 60 == 0:
        size, name = (size / 3600, "h") if size % 3600 == 0 else (size / 60, "min")
    plural = "s" if size != 1 and len(name) > 1 and name != "min" else ""
    return f"{size:.6g}{space}{name}{plural}".strip()
