"""A Gaussian process on a few hundred centres, as features for a plain ridge regression."""

import numpy as np

from lagsift.analyses.forecast.kernels.fits import spread_out
from lagsift.base.arrays import Floats

_PLACING_ROWS = 6000
_JITTER = 1e-7
_LEAST_EXPONENT = -200  # Denormal numbers, which far points would give, are very slow.


class Bumps:
    """Gaussians of unit width around `centres`, once points are multiplied by `metric`."""

    def __init__(self, metric: Floats, centres: Floats) -> None:
        self.metric, self.centres = metric, centres
        self._lifted_centres = self._lifted(centres)[:, [*range(len(metric)), -1, -2]].T
        gram = self.at(centres) + _JITTER * np.eye(len(centres))
        self.mixing = np.linalg.inv(np.linalg.cholesky(gram)).T
        """Mixed by it, the bumps have independent weights under the process's prior."""

    def at(self, points: Floats) -> Floats:
        """Points by centres."""
        bumps: Floats = self._lifted(points) @ self._lifted_centres
        return np.exp(bumps.clip(_LEAST_EXPONENT, 0, out=bumps), out=bumps)

    def features(self, points: Floats) -> Floats:
        """The mixed bumps, then the points themselves, then a constant."""
        return np.hstack([self.at(points) @ self.mixing, points, np.ones((len(points), 1))])

    def gradient_spread(self, points: Floats, coefficients: Floats) -> Floats:
        """The covariance of the gradients of a fit to the features, with the steepest tempered."""
        bumps, spread = self.at(points), np.zeros_like(self.metric)
        for heights in (self.mixing @ coefficients[: len(self.centres)]).T:
            pulls = bumps @ (heights[:, None] * self.centres) - (bumps @ heights)[:, None] * points
            gradients = (pulls - pulls.mean(axis=0)) @ self.metric @ self.metric.T
            gradients /= np.sqrt(np.linalg.norm(gradients, axis=1, keepdims=True) + 1e-100)
            spread += gradients.T @ gradients
        return spread

    def _lifted(self, points: Floats) -> Floats:
        """With two more axes, so that one product gives minus half the squared distances."""
        places = points @ self.metric
        halves = -np.einsum("ij,ij->i", places, places) / 2
        return np.column_stack([places, halves, np.ones(len(points))])


def place_centres(
    points: Floats, metric: Floats, needs: Floats, count: int, random: np.random.Generator
) -> Floats:
    """Some of the points: well apart, and closer together where the need is greater."""
    rows = random.permutation(len(points))[:_PLACING_ROWS]
    waits = np.sqrt(random.exponential(size=rows.size) / (needs[rows] + needs.mean() / 10))
    centres: Floats = points[rows[spread_out(metric.T @ points[rows].T, waits, count)]]
    return centres
