"""Finds the unit and the step of the times, and the place of each row on that regular grid."""

import re

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.errors import Refused
from lagsift.reading.calendar import Moments, Stamps
from lagsift.reading.table import Reading, listed
from lagsift.series.schema import TimeUnit
from lagsift.series.timeline import Timeline

_JITTER = 0.3
"""How far a time may lie from its place on the grid, in steps."""
_LONGEST_STRIDE = 20
"""So many long and equal gaps in a row are a change of step, and not missing rows."""
_FIRST_MONDAY = 4
_DAY = np.timedelta64(1, "D")
_SIZES: dict[str, tuple[TimeUnit, float]] = {
    "ms": ("second", 0.001), "s": ("second", 1), "sec": ("second", 1), "second": ("second", 1),
    "min": ("second", 60), "minute": ("second", 60), "h": ("second", 3600),
    "hour": ("second", 3600), "d": ("day", 1), "day": ("day", 1), "w": ("day", 7),
    "week": ("day", 7), "month": ("month", 1), "quarter": ("month", 3), "year": ("month", 12),
}  # fmt: skip
_BY_ROW = "take each row as one step with `row_order=true`"


def place_rows(
    stamps: Stamps, bounds: Ints, labels: list[str], reading: Reading
) -> tuple[Floats, Timeline]:
    """Each row's whole number of steps from the start of its group. The rows come sorted."""
    option = reading.options.resample
    unit, size = resampling(option, stamps) if option else (natural_unit(stamps), 0)
    if unit == "day" and size <= 1 and _skips_weekends(stamps, reading):
        unit = "business_day"
    counts = in_units(stamps, unit)
    starts = counts[bounds[:-1]]
    if size and unit != "number":  # Hours start on the hour, and weeks on Monday.
        starts -= (starts - _FIRST_MONDAY * (unit == "day" and size % 7 == 0)) % size
    elapsed = counts - (np.repeat(starts, np.diff(bounds)) if labels else starts)
    if size:
        return np.floor(elapsed / size + 1e-6), Timeline(unit, size, tuple(starts.tolist()))
    gaps = np.ediff1d(counts, to_begin=0)
    gaps[bounds[:-1]] = 0
    if len(labels) > 1:
        _require_one_step(gaps, bounds, unit, labels)
    step = _step(gaps, unit, np.abs(counts[[0, -1]]).max(), len(starts))
    places = np.rint(np.divide(elapsed, step, out=elapsed))  # New arrays cost more than sums do.
    elapsed -= places
    _require_regular(stamps, gaps, np.abs(elapsed, out=elapsed), step, unit, reading)
    day = 1
    if unit == "month":
        days, ends = _day_of_month(stamps), (_day_of_month(np.add(stamps, _DAY)) == 1).all()
        day = 31 if ends else int(days.max() if days.max() > 28 else np.median(days))
    return places, Timeline(unit, step, tuple(starts.tolist()), day)


def resampling(option: str, stamps: Stamps) -> tuple[TimeUnit, float]:
    dated, number = stamps.dtype.kind == "M", r"[0-9]{1,12}(?:\.[0-9]{1,20})?(?:e[-+]?[0-9]{1,2})?"
    match = re.fullmatch(rf"({number})?\s*+(ms|s|[a-z]*?)s?", option.lower())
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
    if (np.diff(stamps[:100]) % _DAY).any() and np.ptp(stamps[:100]) < 25 * _DAY:
        return "second"
    gaps = np.diff(stamps).view(np.int64) / 86_400e6
    gaps = gaps[gaps > 0]
    # Monthly values keep to one part of the month, as four-weekly ones do not.
    monthly = gaps.size and gaps.min() >= 25 and (gaps.size < 2 or (gaps != 28).any())
    if monthly and np.ptp(_day_of_month(stamps)) <= 5:
        return "month"
    return "second" if (gaps != np.floor(gaps)).any() else "day"


def in_units(stamps: Stamps, unit: TimeUnit) -> Floats:
    if unit in ("number", "second"):
        return stamps if unit == "number" else stamps.view(np.int64) / 1e6
    if unit == "business_day":
        return np.busday_count("1970-01-01", stamps.astype("M8[D]")).astype(np.float64)
    return stamps.astype("M8[D]" if unit == "day" else "M8[M]").astype(np.float64)


def usual_gap(gaps: Floats | Ints) -> float:
    """The median of the gaps that are not 0."""
    gaps = gaps[gaps > 0]
    if not gaps.size or np.ptp(gaps) == 0:
        return float(gaps[0]) if gaps.size else 1
    return float(np.quantile(gaps, 0.5, method="lower"))


def stamp_text(stamp: np.generic) -> str:
    dated = isinstance(stamp, np.datetime64)
    return str(np.datetime_as_string(np.array(stamp), "auto")) if dated else f"{stamp:.15g}"


def _day_of_month(moments: Moments) -> Ints:
    return np.asarray(moments.astype("M8[D]") - moments.astype("M8[M]"), np.int64) + 1


def _skips_weekends(moments: Moments, reading: Reading) -> bool:
    stated, days = reading.options.business_days, moments.astype("M8[D]")
    weekend = days[~np.is_busday(days)]
    if stated and weekend.size:
        remedy = "Remove it, or unset `business_days`."
        raise Refused("irregular_time", f"{weekend[0]} is on a weekend. {remedy}")
    if stated is not None or weekend.size:
        return bool(stated)
    days = np.unique(days)
    gaps = np.busday_count(days[:-1], days[1:])
    if skips := bool((gaps * _DAY != np.diff(days)).any()) and usual_gap(gaps) == 1:
        rule = "No date is on a weekend, so Monday is one step after Friday."
        reading.note("business_days", rule, option="business_days")
    return skips


def _duration(size: float, unit: TimeUnit) -> str:
    """A length of time as `resample` takes it."""
    name = {"number": "", "second": "s", "month": "month"}.get(unit, "day")
    if unit == "second" and size % 60 == 0:
        size, name = (size / 3600, "h") if size % 3600 == 0 else (size / 60, "min")
    if name == "day" and size > 28 and abs(size / 30.44 - round(size / 30.44)) < 0.05 and size % 7:
        size, name = size / 30.44, "month"
    if name in ("day", "month"):
        return f"{round(size)}{name}{'s' * (round(size) != 1)}"
    return f"{size:.6g}{name}"


def _step(gaps: Floats, unit: TimeUnit, largest: float, groups: int) -> float:
    """The usual gap, refined over the whole span and written with no more digits than it needs."""
    usual = usual_gap(gaps)
    if unit not in ("number", "second") or not (total := gaps.sum()):
        return usual
    close = (gaps >= (1 - _JITTER) * usual) & (gaps <= (1 + _JITTER) * usual)
    near = gaps[1:] if close[1:].all() else gaps[close]
    count = np.rint(gaps / near.mean()).sum() if near.size < gaps.size - groups else near.size
    step = total / count
    doubt = min(np.ptp(near) + np.spacing(largest), 0.1 * step) * groups / count
    rounded = (float(f"{step:.{digits}g}") for digits in range(1, 15))
    return next((nice for nice in rounded if abs(nice - step) <= doubt), float(f"{step:.15g}"))


def _require_one_step(gaps: Floats, bounds: Ints, unit: TimeUnit, labels: list[str]) -> None:
    """A group has a step of its own if most of its gaps are near its least."""
    least = np.minimum.reduceat(np.where(gaps > 0, gaps, np.inf), bounds[:-1])
    near = (gaps > 0) & (gaps < 1.4 * np.repeat(least, np.diff(bounds)))
    counts = np.add.reduceat(near, bounds[:-1])
    even = np.flatnonzero(counts >= np.maximum(0.75 * np.diff(bounds), 3 + (len(labels) > 20) * 9))
    steps = np.add.reduceat(gaps * near, bounds[:-1])[even] / counts[even]
    if even.size and steps.max() > (1 + _JITTER) * steps.min():
        usual, coarsest = usual_gap(steps), _duration(steps.max(), unit)
        alike = np.abs(steps - usual) < _JITTER / 2 * usual
        most, others = ([labels[n] for n in even[some]] for some in (alike, ~alike))
        raise Refused(
            "mixed_steps",
            f"The groups have different steps: {_duration(usual, unit)} in {listed(most, 5)}, but "
            f"{_duration(steps[~alike][0], unit)} in {others[0]!r}. A lag would not mean the same "
            f"in each. Keep some with `only_groups={','.join(most[:9])}`, bring all to one step "
            f"with `resample={coarsest}`, or {_BY_ROW}.",
        )


def _require_regular(
    stamps: Stamps, gaps: Floats, errors: Floats, step: float, unit: TimeUnit, reading: Reading
) -> None:
    long = np.flatnonzero(gaps > 1.5 * step)
    long = long[np.abs(gaps[long] - gaps[long - 1]) < _JITTER * gaps[long]]
    run_starts, run_ends = long[:-_LONGEST_STRIDE], long[_LONGEST_STRIDE:]
    slowed = run_starts[run_ends - run_starts == _LONGEST_STRIDE]
    off = np.flatnonzero(~(errors <= _JITTER) | ((gaps > 0.01 * step) & (gaps < 0.5 * step)))
    # Dates such as 991231 or 2019365 count evenly, but leap at the end of a month or a year.
    leaps = np.flatnonzero(gaps > 40 * step) if unit == "number" else off[:0]
    if leaps.size and stamps.min() > 100 and ((stamps[leaps] % 100 <= 4) | (step == 100)).all():
        before, after = map(stamp_text, stamps[leaps[0] - 1 : leaps[0] + 1])
        spelling = {6: "%y%m%d", 7: "%Y%j"}.get(len(f"{stamps.max():.0f}"), "%y%m%d")
        raise Refused(
            "irregular_time",
            f"The time leaps from {before} to {after}. If these numbers spell dates, give their "
            f"spelling in `date_format`, as with `date_format={spelling}`. If the leap is a gap, "
            f"set `resample={step:.15g}`. Or {_BY_ROW}.",
        )
    if off.size or slowed.size:
        # A step fitted to uneven times fits few of them, so point at the first uneven gap.
        usual = usual_gap(gaps)
        uneven = np.flatnonzero(np.abs(gaps / usual - np.rint(gaps / usual)) > 0.01)
        row, grid = np.concatenate([slowed, uneven, off])[0], _duration(usual, unit)
        raise Refused(
            "irregular_time",
            f"The times are not evenly spaced: the usual step is {grid}, but "
            f"{stamp_text(stamps[row])} comes {_duration(gaps[row], unit)} after the time before "
            f"it. Average onto a grid, as with `resample={grid}`, or {_BY_ROW}. If the column is "
            "no time at all, set `time=none`.",
        )
    if errors.max() > 0.02:
        cause = (
            f"Times lie up to {errors.max():.0%} of a step off a spacing of {_duration(step, unit)}"
        )
        reading.note("jitter", f"{cause}, and are moved onto it. The option resample sets another.")
