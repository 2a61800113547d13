"""Additive outliers and level shifts (Tsay, 1988), judged at each step from the past alone.

Both are measured against the series' own tail, not a Gaussian's. So a peak of a kind that has come
several times stays, for the models to predict, and so do the bursts of a chaotic series.
"""

import numpy as np

from lagsift.analyses.forecast.kernels.filters import departures, follow_level
from lagsift.base.arrays import Floats

# For Gaussian noise, an outlier lies 6 to 9 standard deviations out, and a shift is of 4 or more.
_BEYOND_THE_TAIL = 2.5
_BEYOND_USUAL_RUNS = 5.0
_BEYOND_WANDERING, _LONG_LAG = 2.2, 200
_FEWEST_VALUES = 20


def level_shifts(values: Floats, known: int) -> Floats:
    """Each step's sum of the shifts so far; NaN at an outlier. The first `known` set the limits."""
    changes = np.diff(values[:known])
    changes = np.sort(changes[~np.isnan(changes)])
    if changes.size < _FEWEST_VALUES:
        return np.zeros(values.size)
    trim = max(changes.size // 50, 3)
    drift = changes[trim:-trim].mean()
    moves = departures(values, drift)
    seen = moves[:known][~np.isnan(moves[:known])]
    runs = np.array([seen[:-2], seen[1:-1], seen[2:]])
    sizes, lasting = np.sort(np.abs(seen)), np.sort(np.maximum(runs.min(0), -runs.max(0)))
    level = values - drift * np.arange(values.size)
    present = level[:known][~np.isnan(level[:known])]
    lag = min(present.size // 8, _LONG_LAG)
    wandering = _BEYOND_WANDERING * np.quantile(np.abs(present[lag:] - present[:-lag]), 0.75)
    shift = max(
        _BEYOND_USUAL_RUNS * lasting[-max(seen.size // 20, 4)], sizes[-trim - 4] / 2, wandering
    )
    # Where most values repeat, as in intermittent demand, the rest are all that there is to see.
    outlier = _BEYOND_THE_TAIL * sizes[-max(seen.size // 500, 4)] if np.median(sizes) else np.inf
    return follow_level(moves, level, shift, max(outlier, wandering))
