"""One regression for many series, of the next changes on the latest ones.

It is the global model of Montero-Manso & Hyndman (2021), with two departures. Each row is scaled
by its own past, and the coefficients vary with three statistics of that past, as in a
varying-coefficient model (Hastie & Tibshirani, 1993). So noisy and smooth series can share it.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lagsift.analyses.forecast.tasks import evenly
from lagsift.analyses.forecast.windows import linearly_filled, padded
from lagsift.base.arrays import Floats, Ints

# All of these were chosen on M3.
_PENALTY = 100.0
_FAR_CHANGE, _FAR_DEVIATION, _FAR_ERROR = 4, 3, 3  # Times their usual sizes.
_REWEIGHTINGS = 5

_MOST_ROWS, _FEWEST_SERIES = 20_000, 200
_TINY = 1e-300


class GlobalRegression:
    def __init__(self, lags: int, steps: int) -> None:
        """It takes so many changes, and is fitted directly to so many steps."""
        self._lags, self._steps = lags, steps

    def fit(self, series: Sequence[Floats]) -> Self:
        """Most of them must be longer than `steps` and half the `lags`."""
        length = sum(values.size for values in series) // len(series)
        some = evenly(len(series), max(2 * _MOST_ROWS // length, _FEWEST_SERIES))
        series = [linearly_filled(series[place]) for place in some.tolist()]
        self._period = _likeliest_period(series, self._lags)
        first, ahead = max(self._lags // 2, 1), np.arange(1, self._steps + 1)
        share = _MOST_ROWS / sum(max(values.size - self._steps - first, 0) for values in series)
        features, changes = [], []
        for values in series:
            origins = np.arange(first, values.size - self._steps)
            origins = origins[evenly(origins.size, int(share * origins.size) + 1)]
            own, scales = self._features(values, origins)
            features.append(own)
            changes.append((values[origins[:, None] + ahead] - values[origins, None]) / scales)
        self._coefficients = _robust_ridge(np.vstack(features), np.vstack(changes))
        return self

    def predict(self, values: Floats, origins: Ints, horizon: int) -> Floats:
        """Origins by steps, and NaN past those that were fitted. Each origin must have a value."""
        features, scales = self._features(linearly_filled(values), origins)
        return padded(values[origins, None] + scales * (features @ self._coefficients), horizon)

    def _features(self, values: Floats, origins: Ints) -> tuple[Floats, Floats]:
        """Origins by features, and their scales. They rest on nothing after the origin."""
        changes = np.diff(values, prepend=values[0])
        deviations = changes - _running_mean(changes)
        usual = _running_mean(np.abs(deviations))
        deviations = deviations.clip(-_FAR_DEVIATION * usual, _FAR_DEVIATION * usual)
        latest = changes[np.maximum(origins[:, None] - np.arange(self._lags), 0)]
        recent = np.abs(latest).sum(axis=1) / origins.clip(1, self._lags)
        scales = (recent + _running_mean(np.abs(changes))[origins])[:, None] / 2 + _TINY

        counts = origins + 1
        to_the_mean = (np.cumsum(values - values[0])[origins] / counts) - (values - values[0])[
            origins
        ]
        slow = [to_the_mean / np.sqrt(counts), _running_mean(changes)[origins]]
        terms = np.hstack([latest, 2 * np.column_stack(slow)]).clip(
            -_FAR_CHANGE * scales, _FAR_CHANGE * scales
        )
        terms = np.hstack([np.ones_like(scales), terms / scales])
        statistics = [
            np.ones(values.size),
            *(_running_autocorrelation(deviations, lag) for lag in (1, self._period)),
            np.abs(_running_mean(np.sign(changes))),
        ]
        return np.hstack([terms * own[origins, None] for own in statistics]), scales


def _running_mean(changes: Floats) -> Floats:
    """The first, which is 0, does not count."""
    means: Floats = np.cumsum(changes) / np.arange(changes.size).clip(1)
    return means


def _running_autocorrelation(values: Floats, lag: int) -> Floats:
    products = np.append(np.zeros(lag), values[lag:] * values[:-lag])[: values.size]
    correlations: Floats = np.cumsum(products) / (np.cumsum(values**2) + _TINY)
    return correlations


def _likeliest_period(series: Sequence[Floats], longest: int) -> int:
    signs = np.concatenate([np.sign(np.diff(values)) for values in series])
    return max(range(2, longest + 1), key=lambda lag: signs[lag:] @ signs[:-lag], default=2)


def _robust_ridge(features: Floats, outputs: Floats) -> Floats:
    """Near least absolute deviations, by iterative reweighting of whole rows."""
    fitted, ridge = np.zeros_like(outputs), _PENALTY * np.eye(features.shape[1])
    outputs = outputs.clip(-1e6, 1e6)  # After a constant stretch, the scale is 0.
    for _ in range(_REWEIGHTINGS):
        errors = outputs - fitted
        usual = np.median(np.abs(errors), axis=0) + 1e-9
        sizes = np.abs(errors / usual).mean(axis=1, keepdims=True)
        weights, far = 1 / sizes.clip(0.5), _FAR_ERROR * usual * sizes.clip(1)
        weighted = features * (weights / weights.mean())
        cross = weighted.T @ (fitted + errors.clip(-far, far))
        coefficients: Floats = np.linalg.solve(weighted.T @ features + ridge, cross)
        fitted = features @ coefficients
    return coefficients
