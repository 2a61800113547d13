"""Additive outliers and level shifts (Tsay, 1988).

Both are measured against the series' own tail, not a Gaussian's. So a peak of a kind that has come
several times stays, for the models to predict, and so do the bursts of a chaotic series.
"""

from typing import NamedTuple

import numpy as np

from lagsift.analyses.forecast.kernels.level import PROBATION, Limits, departures, follow_level
from lagsift.base.arrays import Floats, Ints

# For Gaussian noise, a jump is of 4 standard deviations or more, and an outlier of 6 to 9.
_JUMP, _OUTLIER = 2.2, 2.5  # Times the 90th percentile of departures, and one in the far tail.
_SHIFT = 2.2  # Times the upper quartile of the changes over one window.
_OF_A_JUMP = 0.8  # The least shift. A median of several values is surer than one value.
_LONGEST_WINDOW = 200
_FEWEST_VALUES = 20
_ORDER, _FITTED_ROWS = 3, 2000


class Interventions(NamedTuple):
    shifts: Floats
    """At each step, the sum of the level shifts so far."""
    outliers: Ints

    def latest_shift(self, known: int) -> int | None:
        """The first step at the present level."""
        moves = np.flatnonzero(np.diff(self.shifts[:known]))
        return int(moves[-1]) + 1 if moves.size else None


def find_interventions(values: Floats, known: int) -> Interventions:
    """No step from `known` on affects an earlier one."""
    steps = np.flatnonzero(~np.isnan(values))
    count = int(steps.searchsorted(known))
    if count < _FEWEST_VALUES:
        return Interventions(np.zeros(values.size), steps[:0])
    changes = np.sort(np.diff(values[steps[:count]]) / np.diff(steps[:count]))
    trim = max(count // 50, 3)
    level = values[steps] - changes[trim:-trim].mean() * steps
    window = min(count // 8, _LONGEST_WINDOW)
    innovations, limits = _innovations(level, count), _limits(level[:count], window)
    found = follow_level(level, innovations, count, max(window, PROBATION), limits)
    kept = ~np.isnan(found)
    latest = steps[kept].searchsorted(np.arange(values.size), "right") - 1
    return Interventions(found[kept][latest.clip(0)], steps[~kept])


def _innovations(level: Floats, known: int) -> Floats:
    """Of an autoregression of the changes, which no earlier shift biases."""
    changes = np.concatenate([np.zeros(_ORDER + 1), level[1:] - level[:-1]])
    rows = changes[np.arange(max(known - _FITTED_ROWS, 0), known)[:, None] + np.arange(_ORDER + 1)]
    weights = np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
    return np.correlate(changes, np.append(-weights, 1))


def _limits(level: Floats, lag: int) -> Limits:
    sizes = np.sort(np.abs(departures(level)))
    wandering = _SHIFT * np.sort(np.abs(level[lag:] - level[:-lag]))[(level.size - lag) * 3 // 4]
    jump = _JUMP * sizes[-max(sizes.size // 10, 5)]
    # Where most values repeat, as in intermittent demand, the rest are all that there is to see.
    outlier = _OUTLIER * sizes[-max(sizes.size // 500, 4)] if sizes[sizes.size // 2] else np.inf
    return Limits(jump, max(wandering, _OF_A_JUMP * jump), max(outlier, wandering))
