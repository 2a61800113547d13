"""Exponential smoothing with a damped trend and a season, and the Theta method.

The parameters are not optimised. A grid of them is run, and averaged by likelihood (Bayesian model
averaging), which is steadier on short series. Theta is simple smoothing with half the slope of the
series' line as its drift (Hyndman & Billah, 2003).
"""

from itertools import product
from typing import Literal, Self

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
_STEPS_OF_A_LINE = 20  # A level that remembers so far back is taken to follow a line. From M3.
# The errors' local scale is the mean change over so many steps, plus a share of the whole mean.
_NEARBY_STEPS, _LEAST_SCALE = 13, 0.3
_USUAL_KURTOSIS = 4.0
_NEGLIGIBLE = 0.003  # Of the largest weight.
_FIRST_VALUES = 200
_LONGEST = 8000


class Smoothing:
    """The table has had its fixed season taken out. Changes to one of `period` are followed."""

    reach = UNLIMITED

    def __init__(self, drift: Drift, period: int, trend: bool = True) -> None:
        """Without a `trend`, only the drift moves the level."""
        self._drift, self._period, self._trend = drift, period, trend

    def fit(self, table: Table) -> Self:
        self._start = max(table.known - _LONGEST, 0)
        self._values = table.values[self._start :]
        known = table.values[self._start : table.known]
        steps = np.flatnonzero(~np.isnan(known))
        grid = _GRID if self._period > 1 else _GRID[:, _GRID[4] == 0]
        grid = grid if self._trend else grid[:, grid[1] == 0]
        drift = self._drifts(steps, known[steps])
        first = steps[:_FIRST_VALUES]
        fading = (1 - np.array([*_ALPHAS]))[:, None] ** np.arange(first.size)
        levels = np.sum(
            fading * (known[first] - drift[:, None] * (first + 1)), axis=1
        ) / fading.sum(axis=1)
        parameters = np.vstack([grid[:4], np.ones((3, grid.shape[1]))])
        parameters[4:6] = np.repeat([drift, levels], grid.shape[1] // levels.size, axis=1)

        rows, count = _weights_of_errors(steps, known)
        squares, _ = smooth(known, parameters, self._period, rows, steps[:0], 0)
        fits = grid[5] - count / 2 * np.log(squares + 1e-20)
        weights = np.exp(fits - fits.max())
        kept = weights > _NEGLIGIBLE
        self._parameters = np.ascontiguousarray(parameters[:, kept])
        self._parameters[6] = weights[kept] / weights[kept].sum()
        self.alpha = float(self._parameters[0] @ self._parameters[6])
        return self

    def predict(self, origins: Origins, horizon: int) -> Floats:
        steps, back = np.unique(origins.steps - self._start, return_inverse=True)
        paths, late = np.full((steps.size, horizon), np.nan), steps >= 0
        values = self._values[: steps.max(initial=0) + 1]
        _, paths[late] = smooth(
            values, self._parameters, self._period, np.empty(0), steps[late], horizon
        )
        return paths[back]

    def _drifts(self, steps: Ints, values: Floats) -> Floats:
        """One for each alpha."""
        if self._drift == "none" or steps.size < 3:
            return np.zeros(len(_ALPHAS))
        centred = steps - steps.mean()
        slope = float(centred @ values / (centred @ centred))
        if self._drift == "half":
            return np.full(len(_ALPHAS), slope / 2)
        changes = np.diff(values) / np.diff(steps)
        middle = np.median(changes)
        reach = 2 * np.median(np.abs(changes - middle))
        mean = changes.clip(middle - reach, middle + reach).mean()
        # A random walk's drift is its mean change. A level that hardly moves follows the line.
        drifts: Floats = mean + (slope - mean) * (1 - np.array([*_ALPHAS])) ** _STEPS_OF_A_LINE
        return drifts


def _weights_of_errors(steps: Ints, values: Floats) -> tuple[Floats, float]:
    """Each step's, and how many errors they are worth. So no few large changes decide the fit."""
    rows = np.zeros(values.size)
    if steps.size < 2:
        return rows, 0.0
    changes = np.diff(values[steps])
    sizes = np.abs(changes - np.sort(changes)[changes.size // 2]) + 1e-30
    recency = 0.5 ** (1 - steps[1:] / values.size)  # The oldest count half.
    weights = recency / (moving_mean(sizes, _NEARBY_STEPS) / sizes.mean() + _LEAST_SCALE) ** 2
    rows[steps[1:]] = weights = weights * recency.sum() / weights.sum()
    worth = _USUAL_KURTOSIS * (weights @ sizes**2) ** 2 / (weights @ sizes**4)
    return rows, float(min(recency.sum(), worth))
