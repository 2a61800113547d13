"""Exponential smoothing with a damped trend and a season, and the Theta method.

The parameters are not optimised. A grid of them is run, and averaged by likelihood (Bayesian model
averaging), which is steadier on short series. Theta is simple smoothing with half the slope of the
series' line as its drift (Hyndman & Billah, 2003).
"""

from collections.abc import Sequence
from itertools import product
from typing import Literal

import numpy as np

from lagsift.analyses.forecast.kernels.filters import moving_mean, smooth
from lagsift.analyses.forecast.windows import UNLIMITED, Origins, Table
from lagsift.base.arrays import Floats, Ints

Drift = Literal["none", "half", "full"]

# Each value with the logarithm of its prior weight, which was chosen on M3.
_ALPHAS = {0.005: 0, 0.02: 0, 0.07: 0.5, 0.15: 0.3, 0.3: 0, 0.5: -0.6, 0.75: -0.8, 1.0: 0.6}
_TRENDS = {(0, 0): 1.3, (0.05, 0.95): -1, (0.2, 0.85): -0.7, (0.6, 0.6): 1, (0.5, 0.97): -0.8}
"""Beta as a share of alpha, and the damping."""
_GAMMAS = {0.0: 0, 0.07: -1, 0.2: 0, 0.5: 0}
"""As a share of 1 - alpha."""
_GRID = np.array(
    [
        (alpha, beta * alpha, gamma * (1 - alpha), damping, gamma, first + second + third)
        for (alpha, first), ((beta, damping), second), (gamma, third) in product(
            _ALPHAS.items(), _TRENDS.items(), _GAMMAS.items()
        )
    ]
).T
_RETAINED = 1 - np.array([*_ALPHAS])
_STEPS_OF_A_LINE = 20  # A level that remembers so far back is taken to follow a line. From M3.
# The errors' local scale is the mean change over so many steps, plus a share of the whole mean.
_NEARBY_STEPS, _LEAST_SCALE = 13, 0.3
_USUAL_KURTOSIS = 4.0
_NEGLIGIBLE = 0.003  # Of the largest weight.
_FIRST_VALUES = 200
_LONGEST = 8000


class Smoothing:
    """Fitted smoothers of a table that has had its fixed season taken out."""

    reach = UNLIMITED

    def __init__(self, table: Table, parameters: Floats, period: int) -> None:
        self._start = max(table.known - _LONGEST, 0)
        self._values, self._parameters, self._period = (
            table.values[self._start :],
            parameters,
            period,
        )
        self.alpha = float(parameters[0] @ parameters[6])

    def predict(self, origins: Origins, horizon: int) -> Floats:
        """The origins must ascend."""
        steps, early = origins.steps - self._start, origins.steps.searchsorted(self._start)
        values, paths = (
            self._values[: max(steps[-1] + 1, 0)],
            np.full((steps.size, horizon), np.nan),
        )
        _, paths[early:] = smooth(
            values, self._parameters, self._period, values[:0], steps[early:], horizon
        )
        return paths


def fit_smoothing(
    table: Table, drifts: Sequence[Drift], period: int, trend: bool = True
) -> list[Smoothing]:
    """One for each drift. Changes to a season of `period` are followed, and so is a `trend`."""
    values = table.values[max(table.known - _LONGEST, 0) : table.known]
    steps = np.flatnonzero(~np.isnan(values))
    grid = _GRID[:, ((_GRID[4] == 0) | (period > 1)) & ((_GRID[1] == 0) | trend)]
    slopes = _slopes(steps, values[steps])
    drift = np.array([slopes[own] for own in drifts])
    first = steps[:_FIRST_VALUES]
    fading = _RETAINED[:, None] ** np.arange(first.size)
    levels = (fading @ values[first] - drift * (fading @ (first + 1))) / fading.sum(axis=1)
    parameters = np.empty((7, len(drifts), grid.shape[1]))
    parameters[:4] = grid[:4, None]
    parameters[4:6] = np.repeat([drift, levels], grid.shape[1] // len(_ALPHAS), axis=2)

    rows, count = _weights_of_errors(steps, values)
    squares, _ = smooth(values, parameters.reshape(7, -1), period, rows, steps[:0], 0)
    fits = grid[5] - count / 2 * np.log(squares.reshape(len(drifts), -1) + 1e-20)
    weights = np.exp(fits - fits.max(axis=1, keepdims=True))
    weights *= weights > _NEGLIGIBLE
    parameters[6] = weights / weights.sum(axis=1, keepdims=True)
    kept = (own.compress(own[6] > 0, axis=1) for own in parameters.swapaxes(0, 1))
    return [Smoothing(table, own, period) for own in kept]


def _slopes(steps: Ints, values: Floats) -> dict[Drift, Floats]:
    """Each drift's, for each alpha."""
    none = np.zeros(len(_ALPHAS))
    if steps.size < 3:
        return {"none": none, "half": none, "full": none}
    centred = steps - steps.sum() / steps.size
    line = centred @ values / (centred @ centred)
    changes = (values[1:] - values[:-1]) / (steps[1:] - steps[:-1])
    middle = _median(changes)
    reach = 2 * _median(np.abs(changes - middle))
    mean = changes.clip(middle - reach, middle + reach).sum() / changes.size
    # A random walk's drift is its mean change. A level that hardly moves follows the line.
    return {
        "none": none,
        "half": none + line / 2,
        "full": mean + (line - mean) * _RETAINED**_STEPS_OF_A_LINE,
    }


def _median(values: Floats) -> float:
    """Several times as quick as NumPy's on a short series."""
    ordered = np.sort(values)
    return float(ordered[values.size // 2] + ordered[(values.size - 1) // 2]) / 2


def _weights_of_errors(steps: Ints, values: Floats) -> tuple[Floats, float]:
    """Each step's, and how many errors they are worth. So no few large changes decide the fit."""
    rows = np.zeros(values.size)
    if steps.size < 2:
        return rows, 0.0
    changes = np.diff(values[steps])
    sizes = np.abs(changes - _median(changes)) + 1e-30
    recency = 0.5 ** (1 - steps[1:] / values.size)  # The oldest count half.
    weights = recency / (moving_mean(sizes, _NEARBY_STEPS) / sizes.mean() + _LEAST_SCALE) ** 2
    rows[steps[1:]] = weights = weights * recency.sum() / weights.sum()
    worth = _USUAL_KURTOSIS * (weights @ sizes**2) ** 2 / (weights @ sizes**4)
    return rows, float(min(recency.sum(), worth))
