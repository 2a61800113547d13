"""Prediction intervals from the validation's errors, scaled to each origin.

The bounds are quantiles of the errors over their expected sizes, as in normalised conformal
prediction (Papadopoulos et al., 2008). Where errors are few, the quantiles lean to Student's t.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri, stdtrit

from lagsift.analyses.forecast.combining.stacking import bands, stack
from lagsift.analyses.forecast.combining.validation import nearest_measured
from lagsift.base.arrays import Bools, Floats, Ints

_POWERS = np.linspace(0, 1, 5)
_ODDS_IN_LOGS = 8.0  # The prior log odds of a power of 1 against 0.
_PRIOR_ERRORS = 40  # How many errors Student's t is worth.
# A short series' errors are partly in sample, and say little of its trend. Chosen on M3.
_PARAMETERS, _DRIFT_DOUBT = 6.0, 1.5
# Folds lie between a model's data, and a forecast beyond them. Chosen on the Mauna Loa series.
_PARAMETERS_OF_LAGS, _FEWEST_INDEPENDENT = 14.0, 33
_LEAST_SHARE = 0.05  # Of the constant in the expected size, so that no interval closes up.
_RARE, _FAR = 0.995, 5.0
_TINY = 1e-300


class LevelScale:
    """The spread of errors as a power of the level: 0 for most series, and 1 for many that grow."""

    def __init__(self, values: Floats, forecasts: Floats, errors: Floats, in_logs: bool) -> None:
        """Forecasts that were made `in_logs` are likely to err in proportion."""
        positive, known = values[values > 0], ~np.isnan(errors)
        self._power, self._floor, self._unit = 0.0, 1.0, 1.0
        if positive.size and not (values < 0).any() and known.any():
            self._floor, self._unit = np.sort(positive)[positive.size // 20] / 2, positive.mean()
            logs = np.log(self._relative(forecasts[known]))
            sizes = np.exp(-_POWERS[:, None] * logs) @ np.abs(errors[known]) / self._unit + _TINY
            # The likelihood of Laplace errors, of which those of one origin count as one.
            fits = -len(errors) / 2 * (np.log(sizes) + _POWERS * logs.mean())
            fits += _ODDS_IN_LOGS * in_logs * _POWERS
            weights = np.exp(fits - fits.max())
            self._power = _POWERS @ weights / weights.sum()

    def at(self, forecasts: Floats) -> Floats:
        return self._relative(forecasts) ** self._power if self._power else np.ones(forecasts.shape)

    def _relative(self, forecasts: Floats) -> Floats:
        return np.maximum(forecasts, self._floor) / self._unit


class Intervals:
    """`predictors` are of the size of an error, as origins by predictors by steps."""

    def __init__(
        self, levels: Sequence[float], measured: Ints, growth: Floats, length: int
    ) -> None:
        """Errors are of the `measured` steps. At the others they grow as a smoother's would, which
        is by `growth` over the horizon. `length` is the series'.
        """
        self._measured, self._nearest = measured, nearest_measured(measured, growth.size)
        self._tails = (1 - np.array(levels) / 100) / 2
        self._growth, self._length = growth, length

    def fit(self, errors: Floats, rows: Floats, predictors: Floats, explained: Floats) -> Self:
        """`errors` are actual less forecast, as origins by steps. `rows` weighs the origins.

        `explained` is the share of the variance that models of lags explain at each step.
        """
        known = ~np.isnan(errors)
        errors, steps = np.where(known, errors, 0.0), errors.shape[1]
        weights, counts = rows[:, None] * known + _TINY, known.sum(axis=0)
        shares = weights / weights.sum(axis=0)
        self._means = isotonic_regression(np.sum(np.abs(errors) * shares, axis=0)).x + _TINY
        self._shares = np.ones((1, steps))
        if predictors.shape[1] > 1:
            self._fit_shares(np.abs(errors), known, rows, predictors)
        scores = errors / self._sizes(predictors)
        spreads = _robust_rms(scores, shares)
        scores /= spreads
        times = _correlation_times(scores)
        independent = counts / np.maximum(np.sqrt(self._measured + 1), times / 2)
        # As in Akaike's (1970) final prediction error, but counting only independent errors.
        each = ((times - 1) / counts.clip(1)).clip(0, 1 / _FEWEST_INDEPENDENT)
        spreads = spreads * np.sqrt(1 + _PARAMETERS_OF_LAGS * explained * each)
        shapes = np.empty((steps, 2, self._tails.size))
        for band in bands(steps):
            own = known[:, band]
            count = independent[band].sum() / own.shape[1]
            shapes[band] = self._quantiles(scores[:, band][own], weights[:, band][own], count)
        logs = np.log(shapes * spreads[:, None, None] + _TINY).reshape(steps, -1).T
        widths = np.exp([isotonic_regression(own, weights=counts + 1.0).x for own in logs]).T
        self._widths = self._extended(widths).reshape(-1, 2, self._tails.size)
        self._spreads = self._extended(spreads[:, None])[:, 0]
        return self

    def predict(self, predictors: Floats) -> tuple[Floats, Floats]:
        """Origins by steps: the errors' spread; and by levels by (lower, upper), the offsets of the
        bounds from the forecast. No interval narrows with the step.
        """
        sizes = self._sizes(predictors)[:, self._nearest]
        widths = np.maximum.accumulate(sizes[..., None, None] * self._widths, axis=1)
        return sizes * self._spreads, widths.swapaxes(2, 3) * [-1, 1]

    def _fit_shares(self, sizes: Floats, known: Bools, rows: Floats, predictors: Floats) -> None:
        sizes = np.minimum(sizes, np.sort(sizes, axis=0)[int(_RARE * (len(sizes) - 1))])
        relative = sizes / (np.sum(sizes, axis=0) / known.sum(axis=0).clip(1) + _TINY)
        means = predictors.mean(axis=0) + _TINY
        misses = predictors / means - np.where(known, relative, np.nan)[:, None]
        self._shares = (
            stack(
                misses,
                rows,
                np.eye(predictors.shape[1])[0],
                20.0 * known.sum(axis=0) / np.arange(1, known.shape[1] + 1),
            )
            / means
        )
        self._shares[0] += _LEAST_SHARE

    def _sizes(self, predictors: Floats) -> Floats:
        """Relative to each step's mean error. No interval narrows, so neither may these."""
        expected = np.sum(predictors * self._shares, axis=1) * self._means
        sizes: Floats = np.maximum.accumulate(expected, axis=1) / self._means
        return sizes

    def _quantiles(self, scores: Floats, weights: Floats, count: float) -> Floats:
        """How far below and above 0 each level reaches."""
        student = -stdtrit(max(count, 3), self._tails)
        if not scores.size:
            return np.array([student, student])
        order = scores.argsort()
        places = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
        # A tail too thin for the sample is stretched as a Gaussian's is.
        thinnest = ndtri(min(1 / (count + 1), 0.25))
        stretch = np.maximum(ndtri(self._tails) / thinnest, 1)
        tails = np.maximum(self._tails, min(1 / (count + 1), 0.25))
        seen = np.interp([tails, 1 - tails], places, scores[order]) * [[-1], [1]] * stretch
        trust = count**2 / (count**2 + _PRIOR_ERRORS**2)
        reach: Floats = trust * seen.clip(0) + (1 - trust) * student
        return np.maximum.accumulate(reach, axis=1)

    def _extended(self, widths: Floats) -> Floats:
        """Over the whole horizon, and with what a short series leaves in doubt."""
        growth, length = self._growth, self._length
        steps = self._nearest
        doubt = np.sqrt(1 + (_PARAMETERS + _DRIFT_DOUBT * growth**2) / length)
        extended: Floats = (
            widths[steps]
            * (doubt * growth / growth.take(self._measured[steps], mode="clip"))[:, None]
        )
        return extended


def _robust_rms(scores: Floats, shares: Floats) -> Floats:
    """By steps, with the few that are far larger than the rest pulled in."""
    sizes = np.abs(scores)
    unit = np.sum(sizes * shares, axis=0) + _TINY
    unit = np.sum(np.minimum(sizes, _FAR * unit) * shares, axis=0) + _TINY
    rms: Floats = unit * np.sqrt(np.sum(np.minimum(sizes / unit, _FAR) ** 2 * shares, axis=0))
    return rms + _TINY


def _correlation_times(scores: Floats) -> Floats:
    """By steps: how many successive origins' errors are worth one, were they an AR(1) process."""
    scores = scores.clip(-_FAR, _FAR)
    correlations = np.sum(scores[1:] * scores[:-1], axis=0) / (np.sum(scores**2, axis=0) + _TINY)
    times: Floats = (1 + correlations) / np.maximum(1 - correlations, 1 / len(scores))
    return times


def half_widths(errors: Floats, levels: Sequence[float]) -> Floats:
    """Origins by steps by levels, from errors that are origins by samples by steps."""
    shares = np.array(levels) / 100
    seen = np.minimum(shares, 1 - 2 / (errors.shape[1] + 2))
    quantiles = np.quantile(np.abs(errors), seen, axis=1, method="weibull")
    widths: Floats = np.moveaxis(quantiles, 0, -1) * ndtri((1 + shares) / 2) / ndtri((1 + seen) / 2)
    return widths
