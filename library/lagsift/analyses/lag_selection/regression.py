"""Series regression of the target's mean and spread on a set of terms.

The mean is Huber's (1964) M-estimate, by his method of modified residuals. The spread is a
regression of the absolute residuals (Glejser, 1969) with hard thresholding (Donoho & Johnstone,
1994), and weights a second fit. Models are compared by a Laplace likelihood with Akaike's penalty.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lagsift.analyses.lag_selection.hyperbolic_cross import hyperbolic_cross
from lagsift.analyses.lag_selection.sample import Sample, drift_share
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.series.rows import Term
from lagsift.stats.blocks import BLOCKS, block_variance

EXACT = 1e-5
"""An error below this many spreads is rounding."""

_PRODUCTS_FOR_EACH_TERM = 24
_MOST_PRODUCTS = 100
_ROWS_FOR_EACH_PRODUCT = 10
_NEIGHBOUR_TERMS = 6  # In more dimensions, the search is slow and the nearest row is not near.
_RIDGE = 1e-11
# These are in mean absolute errors.
_HUBER = 2.5  # Two standard deviations of a Gaussian, which keeps 99% efficiency.
_FAR = 4.0
_VERY_FAR = 10.0
_LEAST_SPREAD = 0.25


class Comparison(NamedTuple):
    """One model in place of another, on the rows that they share."""

    lost: float
    """In nats."""
    error: float
    """The standard error of `lost`."""
    ratio: float
    """Of their mean absolute errors."""


class Score(NamedTuple):
    """How well a model does at each row of the sample; NaN where it lacks a term."""

    losses: Floats
    """Minus the log density of a Laplace distribution, with the optimism of fitting added back."""
    errors: Floats
    """Absolute, with the same allowance."""

    def against(self, better: "Score") -> Comparison:
        lost = (self.losses - better.losses).reshape(BLOCKS, -1)
        shared = ~np.isnan(lost)
        mean = np.mean(lost, where=shared)
        sums = np.sum(lost - mean, axis=1, where=shared)
        error = math.sqrt(block_variance(sums, ddof=1)) / shared.sum()
        own, other = np.mean([self.errors, better.errors], axis=1, where=shared.ravel()).clip(EXACT)
        return Comparison(float(mean), float(error), float(own / other))


class Fit:
    """Huber's regression on products of the terms' basis functions, weighted by a fitted spread.

    It keeps to the rows that also have the terms `beside`, so that it can be compared with their
    fit. A `linear` fit has only the terms themselves, and one spread.
    """

    def __init__(
        self,
        sample: Sample,
        terms: Sequence[Term],
        beside: Sequence[Term] = (),
        linear: bool = False,
    ) -> None:
        self.sample, self.terms = sample, list(terms)
        self.usable = sample.has([*terms, *beside])
        self.size = int(np.count_nonzero(self.usable))
        self.unclipped = np.all([self.usable, *(sample.term(t).unclipped for t in terms)], axis=0)
        """Without the rows with a clipped term: others would tell what the clipping hid."""
        wanted = 0 if linear else min(_PRODUCTS_FOR_EACH_TERM * len(terms), _MOST_PRODUCTS)
        count = max(min(wanted, self.size // _ROWS_FOR_EACH_PRODUCT), 1 + len(terms))
        products = hyperbolic_cross(len(terms), count)
        self.complexity = np.array([product.complexity for product in products])
        room = np.empty((len(products) + 1, self.usable.size))
        self.design = room[:-1]
        """Products by rows, times each row's weight, which is the first of them."""
        self.design[0] = self.usable
        basis = [sample.term(term).basis for term in terms]
        for row, (*_, parent, term, degree) in zip(self.design[1:], products[1:], strict=True):
            np.multiply(self.design[parent], basis[term][degree - 1], out=row)

        self._factorise()
        residuals = self._robust(self.residualise(sample.future * self.usable), steps=3)
        error = self._typical(residuals)
        self.exact = error <= EXACT
        spread = None if linear or self.exact else self._relative_spread(residuals / error)
        if spread is not None:
            self.design /= spread
            # The weights would hide a term that acts only where the spread is wide. As one more
            # simple product, the spread gives that term a test function.
            room[-1] = spread * self.usable
            self.design, self.complexity = room, np.append(self.complexity, 2)
            self._factorise()
            residuals = self._robust(residuals / spread, steps=2)
            error = self._typical(residuals)
        self._standardised = residuals / error

        # Rows at the same time count for less, so a fit follows their noise more closely.
        effects = sample.clusters.design_effects(self._standardised, self.design[1:3])
        optimism = self._parameters * effects.max(initial=1) / (2 * self.size)
        scales = np.where(self.usable, error if spread is None else error * spread, np.nan)
        sizes = np.abs(self._standardised)
        self.score = Score(np.log(scales) + sizes + optimism, scales * sizes * (1 + optimism))

    @cached_property
    def residuals(self) -> Floats:
        """What is left to explain of the mean, and of the spread: bounded, with unit variance."""
        sizes = np.minimum(np.abs(self._standardised), _FAR)
        centred = (sizes - sizes.sum() / self.size) * self.usable
        left = self.residualise(np.array([self._standardised.clip(-_HUBER, _HUBER), centred]))
        variances = np.sum(left**2, axis=1, keepdims=True) / max(self.size - self._parameters, 1)
        scaled: Floats = left / np.sqrt(variances + EXACT**2)
        return scaled

    @cached_property
    def far_off(self) -> Bools:
        """The rows that the fit misses by far."""
        return np.abs(self._standardised) > _FAR

    @cached_property
    def spectral_peaks(self) -> Floats:
        """Each residual's spectral peak: the most that autocorrelation can inflate a variance."""
        peaks: Floats = np.abs(np.fft.rfft(self.residuals)).max(axis=1) ** 2 / self.size
        return peaks

    @cached_property
    def drift_share(self) -> float:
        """Near 1 if any term drifts like a random walk, and near 0 if they all soon return."""
        if not self.terms:
            return 0.0
        values = np.array([self.sample.term(term).values for term in self.terms])
        centred = values - np.mean(values, axis=1, keepdims=True, where=self.usable)
        return float(drift_share(centred * self.usable).max())

    @cached_property
    def neighbour_residuals(self) -> Floats:
        """The residuals of each row's nearest neighbour."""
        neighbours = self.sample.neighbours(tuple(self.terms[:_NEIGHBOUR_TERMS]))
        return (
            np.zeros_like(self.residuals) if neighbours is None else self.residuals[:, neighbours]
        )

    @cached_property
    def lack_of_fit(self) -> Floats:
        """The share of each residual that nearest neighbours have in common.

        A finer model would fit it, as in the near-neighbour test of Daniel & Wood (1971).
        """
        lack_of_fit: Floats = np.sum(self.residuals * self.neighbour_residuals, axis=1) / self.size
        return lack_of_fit

    def residualise(self, signals: Floats, lacking: Ints | None = None) -> Floats:
        """Least squares residuals. The signals are 0 at the rows `lacking`, which are left out."""
        whiten = self._whiten
        if lacking is not None and lacking.size:
            left_out = self.design[:, lacking]
            whiten = _whitening(self._gram - left_out @ left_out.T)
        explained = signals @ self.design.T @ whiten.T @ whiten @ self.design
        if lacking is not None:
            explained[..., lacking] = 0.0
        residuals: Floats = np.subtract(signals, explained, out=explained)
        return residuals

    def _factorise(self) -> None:
        self._gram = self.design @ self.design.T
        ridge = _RIDGE * (self._gram.diagonal() + self.size)
        self._gram += np.diag(ridge)
        self._whiten = _whitening(self._gram)
        self._parameters = float(ridge.size - np.sum(self._whiten**2 @ ridge))

    def _typical(self, residuals: Floats) -> float:
        return max(float(np.abs(residuals).sum()) / self.size, EXACT)

    def _robust(self, residuals: Floats, steps: int) -> Floats:
        for _ in range(steps):
            bound = _HUBER * self._typical(residuals)
            clipped = residuals.clip(-bound, bound)
            residuals = residuals - clipped + self.residualise(clipped)
        return residuals

    def _relative_spread(self, standardised: Floats) -> Floats | None:
        """From the components of the absolute residuals that stand out of their noise, if any."""
        excess = (np.minimum(np.abs(standardised), _VERY_FAR) - 1) * self.usable
        components = self._whiten @ (self.design @ excess)
        noise = excess @ excess / self.size
        clear = components**2 > noise * (6 + 2 * math.log(components.size))
        if not clear[1:].any():
            return None
        spread: Floats = 1 + (components * clear) @ self._whiten @ self.design
        return np.maximum(spread, _LEAST_SPREAD)


def _whitening(gram: Floats) -> Floats:
    """The matrix that makes the products orthonormal, each to those before it."""
    whitening: Floats = lapack.dtrtri(np.linalg.cholesky(gram), lower=True)[0]
    return whitening
