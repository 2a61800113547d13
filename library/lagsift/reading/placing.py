"""Puts each row at its step: in time order, with duplicates merged and absent times as gaps."""

from dataclasses import replace

import numpy as np

from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.errors import Refused
from lagsift.reading.calendar import FEW_DUPLICATES, Stamps, after
from lagsift.reading.groups import Groups
from lagsift.reading.steps import (
    in_units,
    natural_unit,
    place_rows,
    resampling,
    stamp_text,
    usual_gap,
)
from lagsift.reading.table import MAX_CELLS, MAX_MAGNITUDE, Reading, listed, require_within
from lagsift.reading.times import Times, times_of_day
from lagsift.series.timeline import Timeline


def grouped(kept: Bools, groups: Groups | None) -> tuple[Ints | slice, Ints, list[str]]:
    """The kept rows in order of group, where each group starts among them, and its label."""
    if not groups:
        return slice(None) if kept.all() else np.flatnonzero(kept), np.array([0, kept.sum()]), []
    rows = np.flatnonzero(kept & (groups.numbers >= 0))
    rows = rows[np.argsort(groups.numbers[rows], kind="stable")]
    numbers = groups.numbers[rows]
    bounds = np.flatnonzero(np.diff(numbers, prepend=-1, append=-1))
    return rows, bounds, [groups.labels[number] for number in numbers[bounds[:-1]].tolist()]


def on_timeline(
    table: Floats,
    width: int,
    has_values: Bools,
    times: Times,
    groups: Groups | None,
    reading: Reading,
) -> tuple[Floats, Ints, list[str], Timeline]:
    """`table` holds `width` columns of values and then the codes of any categories."""
    stamps, utc, zone = _clock(times, reading)
    rows, bounds, labels = grouped(_timed(times, has_values, groups, reading), groups)
    stamps, table, has_values = stamps[rows], table[:, rows], has_values[rows]
    falls = np.flatnonzero(stamps[1:] < stamps[:-1]) + 1
    if falls.size and not np.isin(falls, bounds).all():
        order = np.lexsort((stamps, np.repeat(bounds[:-1], np.diff(bounds))))
        stamps, table, has_values = stamps[order], table[:, order], has_values[order]
        reading.note(
            "reordered",
            "The rows are put in time order. The option row_order keeps the order of the file.",
        )
    if not has_values.all():
        kept = np.flatnonzero(
            _rows_to_keep(stamps, has_values, bounds, len(table) > width, reading)
        )
        stamps, table, bounds = stamps[kept], table[:, kept], kept.searchsorted(bounds)
    places, timeline = place_rows(stamps, bounds, labels, reading)
    lengths = places[bounds[1:] - 1] + 1
    _require_few_gaps(stamps, places, bounds, lengths.sum(), len(table), reading)
    group_bounds = np.append(0, np.cumsum(lengths)).astype(np.int64)
    steps = places.astype(np.int64)
    if labels:
        steps += np.repeat(group_bounds[:-1], np.diff(bounds))
    table, steps = _merged(table, width, steps, stamps, reading)
    if absent := group_bounds[-1] - steps.size:
        step = int(np.argmax(steps != np.arange(steps.size)))
        group = int(np.searchsorted(group_bounds, step, side="right")) - 1
        first = timeline.time_at(group, step - int(group_bounds[group]))
        summed = bool(reading.options.resample) and reading.options.duplicates == "sum"
        reading.note(
            "absent_times",
            f"Times without a row are {'0' if summed else 'gaps'}: {absent:,} of "
            f"{group_bounds[-1]:,}, the first being {first}. "
            "For longer steps, set the option resample.",
        )
        present, table = table, np.full((len(table), group_bounds[-1]), np.nan)
        table[: width * summed] = 0
        table[:, steps] = present
    return table, group_bounds, labels, replace(timeline, utc=utc, zone=zone)


def _clock(times: Times, reading: Reading) -> tuple[Stamps, bool, str | None]:
    """Hours follow UTC. Days and months follow the local clock, whose offset changes in summer."""
    stamps, ahead, option = times.stamps, times.ahead, reading.options.resample
    if ahead is None:
        return stamps, False, None
    offset = round(np.nan_to_num(ahead[stamps.view(np.int64).argmax() % ahead.size]) / 60)
    fixed = f"{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
    zone = times.columns[0].zone or (fixed if offset else "UTC")
    if option:
        hourly = resampling(option, stamps)[0] == "second"
    else:
        hourly = np.unique(times_of_day(stamps)).size > 1
    return after(stamps, -ahead) if hourly else stamps, hourly, zone


def _timed(times: Times, has_values: Bools, groups: Groups | None, reading: Reading) -> Bools:
    """The wanted rows that have a time. A few others with values, such as totals, may be lost."""
    stamps = times.stamps
    wanted = groups.numbers >= 0 if groups else np.ones(stamps.size, np.bool_)
    if stamps.dtype.kind == "M":
        kept: Bools = wanted & (stamps >= np.datetime64("0001")) & (stamps < np.datetime64("10000"))
    else:
        kept = wanted & (np.abs(stamps) <= MAX_MAGNITUDE)
    if (lost := np.flatnonzero(wanted & has_values & ~kept)).size or not kept.any():
        row = lost[0] if lost.size else 0
        cause = (
            f"Rows without a readable time in {listed(times.columns)}: {lost.size:,}, such as data "
            f"row {row + 1}, {str(times.columns[0].cells[row])[:40]!r}."
        )
        if lost.size > max(1, 0.02 * wanted.sum()) or not kept.any():
            remedy = "Correct them, give their spelling in `date_format`, or set `row_order=true`."
            raise Refused("unreadable_time", f"{cause} {remedy}")
        reading.note(
            "rows_without_time", f"{cause} They are left out; the option row_order keeps them."
        )
    return kept


def _rows_to_keep(
    stamps: Stamps, has_values: Bools, bounds: Ints, labelled: bool, reading: Reading
) -> Bools:
    """A row without values is a gap if it lies one step from its neighbour, and else nothing.

    After a group's last value it counts only for its labels, which a forecast may need.
    """
    gaps = np.ediff1d(in_units(stamps, natural_unit(stamps)), to_begin=0)
    gaps[bounds[:-1]] = 0
    in_step = (np.abs(gaps / usual_gap(gaps) - 1) < 0.01) | bool(reading.options.resample)
    in_step[bounds[:-1]] = np.append(in_step, False)[bounds[:-1] + 1]
    rows = np.arange(has_values.size)
    lasts = np.maximum.reduceat(np.where(has_values, rows, -1), bounds[:-1])
    last = np.repeat(lasts, np.diff(bounds))
    return np.asarray(has_values | (last < 0) | (in_step & (labelled | (rows < last))))


def _require_few_gaps(
    stamps: Stamps, places: Floats, bounds: Ints, length: float, width: int, reading: Reading
) -> None:
    """A stray time must not turn a few rows into millions of steps."""
    spare = length - (100_000 if reading.options.resample else 1000)
    if spare <= 10 * places.size and length * width <= MAX_CELLS:
        return
    row = int(np.argmax(np.diff(places, prepend=0)))
    start, end = bounds[bounds.searchsorted(row, side="right") - 1 :][:2]
    stray = stamp_text(stamps[row - 1 if 0 < row - start < end - row else row])
    cause = f"The longest gap lies beside {stray}, and with its gaps the series has"
    remedy = "Correct the times, choose a longer step with `resample`, or set `row_order=true`."
    require_within(cause, int(np.fmin(length * width, 1e18)), MAX_CELLS, "cells", remedy)
    if spare > 100 * places.size or min(row - start, end - row) <= 1 + places.size / 100:
        steps = f"{length:,.0f} steps for {places.size:,} rows"
        raise Refused("irregular_time", f"{cause} {steps}, so it is nearly all gaps. {remedy}")


def _merged(
    table: Floats, width: int, steps: Ints, stamps: Stamps, reading: Reading
) -> tuple[Floats, Ints]:
    """One row for each step that has any. Among its categories, any label outranks a blank."""
    options, repeats = reading.options, np.flatnonzero(steps[1:] == steps[:-1])
    if not repeats.size:
        return table, steps
    cause = f"Rows that repeat a time: {repeats.size:,}, first at {stamp_text(stamps[repeats[0]])}."
    if not options.duplicates and not options.resample:
        if repeats.size > max(1, FEW_DUPLICATES * steps.size):
            raise Refused(
                "duplicate_times",
                f"{cause} If the file holds several runs, name the column that tells them apart "
                "in `group`; if the time is spread over several columns, list them in `time`. Or "
                "average such rows with `duplicates=mean`, or take each row as one step with "
                "`row_order=true`.",
            )
        reading.note("duplicate_times", f"{cause} They are averaged.", option="duplicates")
    starts, values = np.flatnonzero(np.diff(steps, prepend=-1)), table[:width]
    known = ~np.isnan(values)
    counts = np.add.reduceat(known, starts, axis=1)
    if options.duplicates in ("first", "last"):
        pick = np.fmin if options.duplicates == "first" else np.fmax
        rows = pick.reduceat(np.where(known, np.arange(steps.size), np.nan), starts, axis=1)
        merged = np.take_along_axis(values, np.nan_to_num(rows).astype(np.int64), axis=1)
    else:
        merged = np.add.reduceat(np.where(known, values, 0), starts, axis=1)
        merged /= 1 if options.duplicates == "sum" else counts
    codes = np.maximum.reduceat(table[width:], starts, axis=1)
    return np.vstack([np.where(counts, merged, np.nan), codes]), steps[starts]
