"""Columns less their seasons and trends.

What is found in one column is taken out of all that show a trace of it. It is first sought in the
mean of the groups at each time, and then in each long group on its own.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from lagsift.analyses._confounders.baselines import standardised, without_baselines
from lagsift.analyses._confounders.components import Component, Season, Trend, fitted
from lagsift.analyses._confounders.detection import find_seasons, find_trend, shown
from lagsift.analyses._confounders.schema import Confounders
from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.series import Series
from lagsift.stats.clusters import common_times

_LEVEL = 0.01  # For all the columns together. To take out too much costs only a little power.
_FAINT = 0.2  # A column loses what was found in any, if it shows it at this level.
_FEWEST_TIMES = 20
_LONG_GROUP = 60
_LEAST_SPREAD = 0.2  # Of the mean spread.
_NOTHING_LEFT = 5e-3  # In spreads. The fit of a season or a trend is no more exact than this.
# These bound the work.
_MOST_TREND_FUNCTIONS = 200
_MOST_GROUPS = 200  # That are examined one by one.


class Anomalies(NamedTuple):
    series: Series
    levelled: Series
    """With only the baselines taken out."""
    found: Confounders
    parameters: int
    """How many were fitted to each column for seasons and trends."""


def only(series: Series, names: Iterable[str]) -> Series:
    names = tuple(names)
    return replace(
        series,
        names=names,
        values=np.array([*map(series.column, names)]),
        categories={},
        category_codes={},
    )


def anomalies(series: Series, parallel_map: ParallelMap, spreads: bool = False) -> Anomalies:
    """A column that is nothing but season and trend becomes 0.

    With `spreads`, what they do to a column's spread is taken out too.
    """
    levelled = without_baselines(series)
    times, bounds = common_times(series), series.group_bounds.tolist()
    values = np.array([*map(standardised, (levelled or series).values)])
    take_out = partial(_take_out, spreads=spreads, parallel_map=parallel_map)
    found = take_out(values, times, _LEVEL)
    if 1 < len(bounds) - 1 <= _MOST_GROUPS:
        for first, end in pairwise(bounds):
            if end - first >= _LONG_GROUP:
                own = values[:, first:end]
                found += take_out(own, np.arange(end - first), _LEVEL / len(bounds))
    if not found:
        return Anomalies(
            levelled or series, levelled or series, Confounders(baselines=bool(levelled)), 0
        )
    # Seasons and trends can hide baselines.
    left = replace(series, values=values)
    levelled_now = without_baselines(left)
    confounders = Confounders(
        baselines=bool(levelled or levelled_now),
        seasons=_distinct([part.period for part in found if isinstance(part, Season)]),
        trend=any(isinstance(part, Trend) for part in found),
    )
    return Anomalies(
        levelled_now or left,
        levelled or series,
        confounders,
        sum(part.parameters for part in found),
    )


def _take_out(
    columns: Floats, times: Ints, level: float, spreads: bool, parallel_map: ParallelMap
) -> list[Component]:
    """Changes the columns in place, and says what it took out."""
    span, level = int(times.max()) + 1, level / len(columns)
    found: list[Component]
    if span < _FEWEST_TIMES:
        # Too few to tell a season from a trend: each time gets its own mean, if those differ.
        means: list[Component] = [Season(span, None)]
        differ = span > 1 and any(_varies_with(column, times, means, level) for column in columns)
        own, found = [means * differ] * len(columns), [Trend(span - 1)] * differ
    else:
        signals = [_mean_at_each_time(column, times) for column in columns]
        found = _find(signals, level, parallel_map)
        own = [
            [_undersmoothed(part, times.size) for part in shown(signal, found, _FAINT)]
            for signal in signals
        ]
    if found:
        columns[:] = [
            *parallel_map(lambda c: _without(columns[c], times, own[c], spreads), range(len(own)))
        ]
    return [_undersmoothed(part, times.size) for part in found]


def _find(signals: list[Floats], level: float, parallel_map: ParallelMap) -> list[Component]:
    seasons: list[Season] = []
    for signal in signals:
        (seasons,) = parallel_map(partial(find_seasons, known=seasons, level=level), [signal])
    if seasons:
        parts: list[Component] = [*seasons, Trend(2)]
        smoothers = [part.smoother(np.arange(signals[0].size)) for part in parts]
        signals = [signal - fitted(signal, smoothers)[:-1].sum(axis=0) for signal in signals]
    trends = sorted(trend for signal in signals if (trend := find_trend(signal, level)))
    return [*seasons, *trends[-1:]]


def _undersmoothed(part: Component, rows: int) -> Component:
    """What a fit leaves of a shared shape would pass for a link, so shapes get room to spare."""
    if isinstance(part, Trend):
        return Trend(min(math.isqrt(rows), _MOST_TREND_FUNCTIONS))
    if part.harmonics is None or (part.period % 1 == 0 and part.period**2 <= rows):
        return Season(part.period, None)
    return Season(part.period, min(2 * part.harmonics, int(part.period / 2)))


def _without(column: Floats, times: Ints, found: list[Component], spreads: bool) -> Floats:
    present = ~np.isnan(column)
    if not found or not present.any():
        return column
    values, smoothers = column[present], [part.smoother(times[present]) for part in found]
    parts = fitted(values, smoothers)
    left = values - values.mean() - parts.sum(axis=0)
    if len(found) > 1 and isinstance(found[-1], Trend):
        # A season may grow with the level: Tukey's (1949) one degree of freedom for non-additivity.
        product = parts[:-1].sum(axis=0) * parts[-1]
        product -= product.mean() + fitted(product, smoothers).sum(axis=0)
        left -= product * (product @ left) / (product @ product + 1e-12)
    sizes = np.abs(left)
    if sizes.mean() < _NOTHING_LEFT:
        left[:] = 0.0
    elif spreads and _varies_with(sizes, times[present], found, _LEVEL):
        left /= np.maximum(1 + fitted(sizes, smoothers).sum(axis=0) / sizes.mean(), _LEAST_SPREAD)
    anomaly = np.full_like(column, np.nan)
    anomaly[present] = left
    return anomaly


def _varies_with(column: Floats, times: Ints, found: list[Component], level: float) -> bool:
    present = ~np.isnan(column)
    values = column[present]
    if not values.size:
        return False
    explained = fitted(values, [part.smoother(times[present]) for part in found]).sum(axis=0)
    chance = chdtri(sum(part.parameters for part in found), level)
    return bool(explained @ explained > chance * values.var())


def _mean_at_each_time(column: Floats, times: Ints) -> Floats:
    """Gaps are bridged by straight lines."""
    present, span = ~np.isnan(column), times.max() + 1
    sums, counts = (np.bincount(times[present], own, span) for own in (column[present], None))
    if counts.all() or not counts.any():
        return np.divide(sums, np.maximum(counts, 1))
    known = np.flatnonzero(counts)
    return np.interp(np.arange(span), known, sums[known] / counts[known])


def _distinct(periods: list[float]) -> list[float]:
    """One season may have been found several times, a little differently."""
    kept: list[float] = []
    for period in sorted(periods, key=lambda period: (period % 1 > 0, -period)):
        ratios = np.array(kept) / period
        # A harmonic is not a season of its own, unless its period is whole, like a day's in a week.
        nearest = np.maximum(np.rint(ratios), 1) if period % 1 else 1
        if not np.any(np.abs(ratios / nearest - 1) < 0.02):
            kept.append(period)
    return sorted(kept)
