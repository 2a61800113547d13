"""Puts each row at its step: in time order, with duplicates merged and absent times as gaps."""

from dataclasses import replace

import numpy as np

from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.errors import Refused
from lagsift.reading.groups import Groups, grouped
from lagsift.reading.order import FEW_DUPLICATES, Stamps
from lagsift.reading.steps import place_rows
from lagsift.reading.table import MAX_CELLS, MAX_MAGNITUDE, Reading, named, too_large
from lagsift.reading.times import Times
from lagsift.reading.units import stamp_text
from lagsift.series.timeline import Timeline


def on_timeline(
    values: Floats, times: Times, groups: Groups | None, reading: Reading
) -> tuple[Floats, Ints, list[str], Timeline]:
    wanted = groups.numbers >= 0 if groups else np.ones(values.shape[1], np.bool_)
    rows, bounds, labels = grouped(_timed(values, times, wanted, reading), groups)
    stamps, values = times.stamps[rows], values[:, rows]
    if not np.isin(np.flatnonzero(stamps[1:] < stamps[:-1]) + 1, bounds).all():
        order = np.lexsort((stamps, np.repeat(bounds[:-1], np.diff(bounds))))
        stamps, values = stamps[order], values[:, order]
        reading.note("reordered", "The rows are put in time order. See `row_order`.")
    places, timeline = place_rows(stamps, bounds, labels, reading)
    lengths = places[bounds[1:] - 1] + 1
    if not lengths.sum() * len(values) <= MAX_CELLS:
        row = np.argmax(np.diff(places, prepend=0))
        raise too_large(
            f"With its gaps (the longest ends at {stamp_text(stamps[row])}) the series has",
            int(np.fmin(lengths.sum() * len(values), 1e18)),
            MAX_CELLS,
            "cells",
            "Correct the times, choose a longer step with `resample`, or set `row_order=true`.",
        )
    group_bounds = np.cumsum([0, *lengths], dtype=np.int64)
    steps = places.astype(np.int64)
    if labels:
        steps += np.repeat(group_bounds[:-1], np.diff(bounds))
    values, steps = _merged(values, steps, stamps, reading)
    if absent := group_bounds[-1] - steps.size:
        step = int(np.argmax(steps != np.arange(steps.size)))
        group = int(np.searchsorted(group_bounds, step, side="right")) - 1
        first = timeline.time_at(group, step - int(group_bounds[group]))
        reading.note(
            "absent_times",
            f"Times without a row are gaps: {absent:,} of {group_bounds[-1]:,}, the first being "
            f"{first}. See `resample` and `row_order`.",
        )
        present, values = values, np.full((len(values), group_bounds[-1]), np.nan)
        values[:, steps] = present
    return values, group_bounds, labels, replace(timeline, utc=times.utc)


def _timed(values: Floats, times: Times, wanted: Bools, reading: Reading) -> Bools:
    """The wanted rows that have a time. A few others with values, such as totals, may be lost."""
    stamps = times.stamps
    if stamps.dtype.kind == "M":
        timed = (stamps >= np.datetime64("0001")) & (stamps < np.datetime64("10000"))
    else:
        timed = np.abs(stamps) <= MAX_MAGNITUDE
    rows = np.flatnonzero(wanted & ~timed)
    lost = rows[~np.isnan(values[:, rows]).all(axis=0)]
    kept: Bools = wanted & timed
    if lost.size or not kept.any():
        row = lost[0] if lost.size else 0
        cause = (
            f"Rows without a readable time in {named(times.columns)}: {lost.size:,}, such as data "
            f"row {row + 1}, {str(times.columns[0].cells[row])[:40]!r}"
        )
        if lost.size > max(1, 0.02 * wanted.sum()) or not kept.any():
            raise Refused(
                "unreadable_time",
                f"{cause}. Correct them, give their spelling in `dayfirst` or `date_format`, or "
                "take each row as one step with `row_order=true`.",
            )
        reading.note("rows_without_time", f"{cause}. They are left out. See `row_order`.")
    return kept


def _merged(values: Floats, steps: Ints, stamps: Stamps, reading: Reading) -> tuple[Floats, Ints]:
    """One row for each step that has any."""
    options = reading.options
    repeats = np.flatnonzero(steps[1:] == steps[:-1])
    if not repeats.size:
        return values, steps
    cause = (
        f"Rows that repeat a time: {repeats.size:,}, the first at {stamp_text(stamps[repeats[0]])}"
    )
    if not options.duplicates and not options.resample:
        if repeats.size > max(1, FEW_DUPLICATES * steps.size):
            raise Refused(
                "duplicate_times",
                f"{cause}. If the file holds several runs, name the column that tells them apart "
                "in `group`; if the time is spread over several columns, list them in `time`. Or "
                "average such rows with `duplicates=mean`, or take each row as one step with "
                "`row_order=true`.",
            )
        reading.note("duplicate_times", f"{cause}. They are averaged. See `duplicates`.")
    import pandas as pd

    by_step = pd.DataFrame(values.T, copy=False).groupby(steps, sort=False)
    how = options.duplicates or "mean"
    merged = by_step.sum(min_count=1) if how == "sum" else by_step.agg(how)
    return merged.to_numpy().T, np.delete(steps, repeats)
