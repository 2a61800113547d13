"""Finds the step of the times, and the place of each row on that regular grid."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.errors import Refused
from lagsift.reading import units
from lagsift.reading.order import Stamps, usual_gap
from lagsift.reading.table import Reading, listed
from lagsift.reading.units import span, stamp_text
from lagsift.series.schema import TimeUnit
from lagsift.series.timeline import Timeline

_JITTER = 0.3
"""How far a time may lie from its place on the grid, in steps."""
_LONGEST_STRIDE = 20
"""So many long gaps in a row are a change of step, and not missing rows."""
_FIRST_MONDAY = 4


@dataclass(frozen=True)
class _Rows:
    """Rows in order of group, then time."""

    stamps: Stamps
    counts: Floats
    """The times, in the unit of the timeline."""
    bounds: Ints
    unit: TimeUnit

    @cached_property
    def gaps(self) -> Floats:
        """The time since the row before, which is 0 for the first row of a group."""
        gaps = np.ediff1d(self.counts, to_begin=0)
        gaps[self.bounds[:-1]] = 0
        return gaps

    def spread(self, by_group: Floats) -> Floats:
        return np.repeat(by_group, np.diff(self.bounds)) if by_group.size > 1 else by_group


def place_rows(
    stamps: Stamps, bounds: Ints, labels: list[str], reading: Reading
) -> tuple[Floats, Timeline]:
    """Each row's whole number of steps from the start of its group. The rows come sorted."""
    size = None
    if reading.options.resample:
        unit, size = units.resampling(reading.options.resample, stamps.dtype.kind == "M")
    else:
        unit = units.natural_unit(stamps)
    if unit == "day" and size in (None, 1) and units.skips_weekends(stamps, reading):
        unit = "business_day"
    rows = _Rows(stamps, units.counted(stamps, unit), bounds, unit)
    starts = rows.counts[bounds[:-1]]
    if size:
        if unit != "number":  # Hours start on the hour, and weeks on Monday.
            starts -= (starts - _FIRST_MONDAY * (unit == "day" and size % 7 == 0)) % size
        places = np.floor((rows.counts - rows.spread(starts)) / size + 1e-6)
        return places, Timeline(unit, size, tuple(starts.tolist()))
    step = _step(rows, labels)
    errors = rows.counts - rows.spread(starts)
    places = np.rint(np.divide(errors, step, out=errors))  # New arrays cost more than the sums do.
    errors -= places
    _require_regular(rows, np.abs(errors, out=errors), step, reading)
    if unit == "number":
        _require_plain_numbers(rows, step)
    timeline = Timeline(unit, step, tuple(starts.tolist()))
    if unit == "month":
        days = units.day_of_month(stamps)
        timeline = replace(timeline, day_of_month=31 if days.max() > 28 else int(np.median(days)))
    return places, timeline


def _step(rows: _Rows, labels: list[str]) -> float:
    """The usual gap, refined over the whole span and written with no more digits than it needs."""
    gaps = rows.gaps
    _require_one_step(np.split(gaps, rows.bounds[1:-1]), rows.unit, labels)
    gaps = gaps[1:] if gaps[1:].all() else gaps[gaps > 0]
    if not gaps.size:
        return 1
    usual = usual_gap(gaps)
    if rows.unit not in ("number", "second"):
        return usual
    close = (gaps >= (1 - _JITTER) * usual) & (gaps <= (1 + _JITTER) * usual)
    near = gaps if close.all() else gaps[close]
    count = np.rint(gaps / near.mean()).sum() if near.size < gaps.size else gaps.size
    step = gaps.sum() / count
    rounding = np.spacing(np.abs(rows.counts[[0, -1]]).max())
    doubt = min(np.ptp(near) + rounding, 0.1 * step) * (len(rows.bounds) - 1) / count
    rounded = (float(f"{step:.{digits}g}") for digits in range(1, 15))
    return next((nice for nice in rounded if abs(nice - step) <= doubt), float(f"{step:.15g}"))


def _require_one_step(gaps: list[Floats], unit: TimeUnit, labels: list[str]) -> None:
    by_step: dict[float, list[str]] = {}
    for label, own in zip(labels, gaps, strict=False):
        if np.count_nonzero(own) >= 3:
            step = usual_gap(own[own > 0])
            known = (other for other in list(by_step)[:10] if abs(step - other) < _JITTER * other)
            by_step.setdefault(next(known, step), []).append(label)
    if len(by_step) > 1:
        steps = [f"{span(step, unit)} in {listed(some, 5)}" for step, some in by_step.items()]
        alike = ",".join(max(by_step.values(), key=len)[:9])
        raise Refused(
            "mixed_steps",
            f"The groups have different steps: {'; '.join(steps[:5])}. A lag would not mean the "
            f"same in each. Keep some with `only_groups={alike}`, bring all to one step with "
            f"`resample={span(max(by_step), unit, '')}`, or take each row as one step with "
            "`row_order=true`.",
        )


def _require_regular(rows: _Rows, errors: Floats, step: float, reading: Reading) -> None:
    gaps = rows.gaps
    long = np.flatnonzero(gaps > 1.5 * step)
    run_starts, run_ends = long[:-_LONGEST_STRIDE], long[_LONGEST_STRIDE:]
    slowed = run_starts[run_ends - run_starts == _LONGEST_STRIDE]
    off = np.flatnonzero(~(errors <= _JITTER) | ((gaps > 0.01 * step) & (gaps < 0.5 * step)))
    if off.size or slowed.size:
        # A step fitted to uneven times fits few of them, so point at the first uneven gap.
        usual = usual_gap(gaps[gaps > 0])
        uneven = np.flatnonzero(np.abs(gaps / usual - np.rint(gaps / usual)) > 0.01)
        row = np.concatenate([slowed, uneven, off])[0]
        raise Refused(
            "irregular_time",
            f"The times are not evenly spaced: the usual step is {span(usual, rows.unit)}, but "
            f"{stamp_text(rows.stamps[row])} comes {span(gaps[row], rows.unit)} after the time "
            f"before it. Average onto a grid with `resample`, such as "
            f"`resample={span(usual, rows.unit, '')}`, or take each row as one step with "
            "`row_order=true`. If the column is no time at all, set `time=none`.",
        )
    if errors.max() > 0.02:
        reading.note(
            "jitter",
            f"Times lie up to {errors.max():.0%} of a step off an even spacing of "
            f"{span(step, rows.unit)}, and are moved onto it. See `resample` and `row_order`.",
        )


def _require_plain_numbers(rows: _Rows, step: float) -> None:
    """Dates such as 991231 or 2019365 count evenly, but leap at the end of a month or year."""
    leaps = np.flatnonzero(rows.gaps > 40 * step)
    carried = step == 1 and ((rows.counts[leaps] > 1000) & (rows.counts[leaps] % 100 <= 4)).all()
    if leaps.size and (carried or rows.gaps[leaps].sum() > 10 * step * rows.counts.size):
        before, after = map(stamp_text, rows.stamps[leaps[0] - 1 : leaps[0] + 1])
        raise Refused(
            "irregular_time",
            f"The time leaps from {before} to {after}. If these numbers spell dates, give their "
            "spelling in `date_format`, such as `%y%m%d`. If the leap is a gap, set "
            f"`resample={step:.15g}`. Or take each row as one step with `row_order=true`.",
        )
