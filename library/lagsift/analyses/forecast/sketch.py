"""Learning which distances matter, with a network small enough to be fitted many times."""

import math

import numpy as np

from lagsift.analyses.forecast.bumps import Bumps, place_centres
from lagsift.analyses.forecast.ridge import best_fit, moments_of
from lagsift.base.arrays import Floats, Ints

_HUBER = 2.0
_TINY = 1e-12


class Sketch:
    """Some changes of metric are tried in turn, and kept if they make the data more likely.

    Most stretch the directions in which the fit's gradient varies, so that the others drop out.
    """

    def __init__(
        self,
        points: Floats,
        outputs: Floats,
        steps: Ints,
        guess: Floats,
        count: int,
        random: np.random.Generator,
    ) -> None:
        self._points, self._outputs, self._steps = points, outputs, steps
        plain, alike = np.eye(points.shape[1]), np.ones(len(points))
        self._start(plain, place_centres(points, plain, alike, count, random), alike[:, None])
        self._try(guess)
        self._try(matrix_power(self._gradient_spread(), 0.25))

        errors, metric = self.errors(points, outputs), self.bumps.metric
        centres = place_centres(points, metric, errors, count, random)
        self._start(metric, centres, huber_weights(errors))
        self._try(matrix_power(plain * self._gradient_spread(), 0.5))
        self._try(matrix_power(self._gradient_spread(), 0.5))
        self._try(self.bumps.metric, width=0.5)

    def errors(self, points: Floats, outputs: Floats) -> Floats:
        misses = self.bumps.features(points) @ self._coefficients - outputs
        errors: Floats = np.linalg.norm(misses, axis=1) + _TINY
        return errors

    def _start(self, metric: Floats, centres: Floats, weights: Floats) -> None:
        self._centres, self._weights, self._cost = centres, weights, math.inf
        self._try(metric)

    def _try(self, metric: Floats, width: float = 1.0) -> None:
        """`width` is that of a bump, over the points' RMS distance from their mean."""
        points, weights = self._points, self._weights
        size = np.linalg.norm(points @ metric) / math.sqrt(len(points))
        bumps = Bumps(metric / (width * size + _TINY), self._centres)
        moments = moments_of(bumps.features(points) * weights, self._outputs * weights)
        fit = best_fit(moments, len(points), self._steps)
        if fit.cost < self._cost:
            self.bumps, self._cost, self._coefficients = bumps, fit.cost, fit.coefficients

    def _gradient_spread(self) -> Floats:
        return self.bumps.gradient_spread(self._points, self._coefficients)


def huber_weights(errors: Floats) -> Floats:
    """Their square roots, as a column to multiply rows by."""
    weights: Floats = np.sqrt(np.minimum(_HUBER * np.sqrt(np.mean(errors**2)) / errors, 1))
    return weights[:, None]


def matrix_power(covariance: Floats, power: float, floor: float = 1e-8) -> Floats:
    """Once its eigenvalues are divided by the largest, and raised by `floor`."""
    sizes, directions = np.linalg.eigh(covariance)
    sizes = sizes.clip(0) / max(sizes[-1], 1e-100) + floor
    matrix: Floats = directions * sizes**power @ directions.T
    return matrix
