"""Intervals from out-of-sample errors, scaled to how hard each origin is to forecast from."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lagsift.analyses.forecast.gaps import Gaps
from lagsift.analyses.forecast.local import Library
from lagsift.analyses.forecast.past import FOLDS, Lesson, Past, lags_of
from lagsift.analyses.forecast.weights import blend_weights
from lagsift.base.arrays import Floats
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term

_NEIGHBOURS = 64  # Each was fitted with the origin on trial, so few would flatter it.
_MEMORY = 0.9 ** np.arange(30)
_RARE = 0.995
_LEAST_SHARE = 0.02  # Of the constant gauge, so that no interval closes up.
_FEWEST_ERRORS = 5
_GAUSSIAN = NormalDist()
_MEAN_MISS = (2 / np.pi) ** 0.5  # Of a unit Gaussian.
_TINY = 1e-12


class Intervals:
    """The size of an error is gauged three ways, which are blended: as constant, by the errors of
    the origin's analogues, and by the latest misses of an autoregression. The bounds are quantiles
    of the errors over their gauged sizes.
    """

    def __init__(
        self,
        trial: Past,
        errors: Floats,
        terms: Sequence[Term],
        gaps: Gaps,
        lesson: Lesson,
    ) -> None:
        """`errors` is the trial's origins by steps: actual less forecast, or NaN."""
        counts = np.count_nonzero(~np.isnan(errors), axis=0)
        errors = errors[:, : max(np.cumprod(counts >= _FEWEST_ERRORS).sum(), 1)]
        self._gaps = gaps
        self._library = Library(trial, terms, lesson) if terms else None
        sizes = np.abs(errors) + _TINY
        sizes = np.minimum(sizes, np.nanquantile(sizes, _RARE, axis=0, method="lower"))
        typical = np.nanmean(sizes, axis=0)
        self._sizes = np.nan_to_num(sizes / typical, nan=1.0)

        gauges = trial.mapped(self._gauges, lesson.parallel_map)
        means = gauges.mean(axis=0)
        self._weights = blend_weights(gauges / means - (sizes / typical)[:, None]) / means
        self._weights[0] += _LEAST_SHARE
        scores = errors / np.sum(gauges * self._weights, axis=1)
        # Errors that persist in time are fewer than they seem, and understate their own spread.
        persistence = trial.between_folds(np.nan_to_num(scores)) - (FOLDS - 1) / len(trial)
        self._scores = scores * (1 + persistence.clip(0) / 2)

    def around(
        self, past: Past, levels: list[float], growth: Floats, parallel_map: ParallelMap
    ) -> Floats:
        """Origins by steps by levels by (lower, upper), from the forecast.

        Past the last step whose errors are known, the bounds move out in proportion to `growth`.
        """
        sizes = np.sum(past.mapped(self._gauges, parallel_map) * self._weights, axis=1)
        bounds = np.array([_bounds(scores, _tails(levels)) for scores in self._scores.T])
        steps = np.minimum(np.arange(growth.size), len(bounds) - 1)
        sizes = sizes[:, steps] * growth / growth[steps]
        offsets: Floats = sizes[..., None, None] * bounds[steps]
        return offsets

    def _gauges(self, past: Past) -> Floats:
        """Origins by gauges by steps."""
        coefficients, error = self._gaps.fillers[past.latest.column]
        constant, weights = coefficients[0], coefficients[1:]
        lags = lags_of(past.latest.column, _MEMORY.size + weights.size)
        values = past.values(lags)
        expected = constant + sliding_window_view(values[:, 1:], weights.size, axis=1) @ weights
        misses = np.abs(values[:, : _MEMORY.size] - expected) + _TINY
        # A filled value is the autoregression's own, and would pass for a perfect hit.
        misses[self._gaps.missing(past, lags[: _MEMORY.size])] = _MEAN_MISS * error + _TINY
        gauges = [np.ones((1, self._sizes.shape[1])), (misses @ _MEMORY)[:, None]]
        if library := self._library:
            neighbours = library.neighbours(
                past, min(_NEIGHBOURS, 1 + library.most_neighbours // 4)
            )
            gauges.append(self._sizes[neighbours].mean(axis=1))
        return np.stack(np.broadcast_arrays(*gauges), axis=1)


def widened(offsets: Floats, levels: list[float], losses: Floats) -> Floats:
    """For a further Gaussian error, whose RMS sizes are origins by steps."""
    further = losses[..., None] * [_GAUSSIAN.inv_cdf(tail) for tail in _tails(levels)]
    wider: Floats = np.hypot(offsets, further[..., None]) * [-1, 1]
    return wider


def _tails(levels: list[float]) -> Floats:
    return np.array([(1 - level / 100) / 2 for level in levels])


def _bounds(scores: Floats, tails: Floats) -> Floats:
    """Levels by (lower, upper). A tail too thin for the sample is stretched as a Gaussian's is."""
    scores = scores[~np.isnan(scores)]
    quantile, thinnest = _GAUSSIAN.inv_cdf, 1 / (max(scores.size, _FEWEST_ERRORS) + 1)
    stretch = np.maximum([quantile(tail) / quantile(thinnest) for tail in tails], 1)
    lower, upper = np.quantile(scores, [tails, 1 - tails], method="weibull") * stretch
    return np.column_stack([np.minimum(lower, 0), np.maximum(upper, 0)])
