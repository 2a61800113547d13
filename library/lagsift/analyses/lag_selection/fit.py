"""A flexible model of the target's mean and spread, given a set of terms."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lagsift.analyses.lag_selection.products import plainest_products
from lagsift.analyses.lag_selection.sample import Sample, wandering
from lagsift.base.arrays import Floats, Ints
from lagsift.series.rows import Term
from lagsift.stats.blocks import BLOCKS, block_variance

EXACT = 1e-5
"""An error below this many spreads is rounding."""

_PRODUCTS_FOR_EACH_TERM = 24
_MOST_PRODUCTS = 100
_ROWS_FOR_EACH_PRODUCT = 10
_TWIN_TERMS = 6  # In more dimensions, the search is slow and the nearest row is not near.
_RIDGE = 1e-11
# These are in mean absolute errors.
_HUBER = 2.5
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
    """Huber's regression on products of the terms' curves, weighted by a fitted spread.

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
        self.trusted = np.all([self.usable, *(sample.term(t).whole for t in terms)], axis=0)
        """Without the rows with a clipped term: others would tell what the clipping hid."""
        wanted = 0 if linear else min(_PRODUCTS_FOR_EACH_TERM * len(terms), _MOST_PRODUCTS)
        count = max(min(wanted, self.size // _ROWS_FOR_EACH_PRODUCT), 1 + len(terms))
        products = plainest_products(len(terms), count)
        self.complexity = np.array([product.complexity for product in products])
        room = np.empty((len(products) + 1, self.usable.size))
        self.design = room[:-1]
        """Products by rows, times each row's weight, which is the first of them."""
        self.design[0] = self.usable
        curves = [sample.term(term).curves for term in terms]
        for row, (*_, parent, term, degree) in zip(self.design[1:], products[1:], strict=True):
            np.multiply(self.design[parent], curves[term][degree - 1], out=row)

        self._factorise()
        residuals = self._robust(self.unexplained(sample.future * self.usable), steps=3)
        error = self._typical(residuals)
        self.exact = error <= EXACT
        spread = None if linear or self.exact else self._relative_spread(residuals / error)
        if spread is not None:
            self.design /= spread
            # The weights would hide a term that acts only where the spread is wide. As one more
            # plain product, the spread gives that term a probe.
            room[-1] = spread * self.usable
            self.design, self.complexity = room, np.append(self.complexity, 2)
            self._factorise()
            residuals = self._robust(residuals / spread, steps=2)
            error = self._typical(residuals)
        self._standardised = residuals / error

        optimism = self._parameters / (2 * self.size)
        scales = np.where(self.usable, error if spread is None else error * spread, np.nan)
        sizes = np.abs(self._standardised)
        self.score = Score(np.log(scales) + sizes + optimism, scales * sizes * (1 + optimism))

    @cached_property
    def responses(self) -> Floats:
        """What is left to explain of the mean, and of the spread: bounded, with unit variance."""
        sizes = np.minimum(np.abs(self._standardised), _FAR)
        centred = (sizes - sizes.sum() / self.size) * self.usable
        left = self.unexplained(np.array([self._standardised.clip(-_HUBER, _HUBER), centred]))
        variances = np.sum(left**2, axis=1, keepdims=True) / max(self.size - self._parameters, 1)
        responses: Floats = left / np.sqrt(variances + EXACT**2)
        return responses

    @cached_property
    def persistence(self) -> Floats:
        """Each response's spectral peak: the most that its persistence can inflate a variance."""
        peaks: Floats = np.abs(np.fft.rfft(self.responses)).max(axis=1) ** 2 / self.size
        return peaks

    @cached_property
    def wandering(self) -> float:
        """Near 1 if any term drifts like a random walk, and near 0 if they all soon return."""
        if not self.terms:
            return 0.0
        values = np.array([self.sample.term(term).values for term in self.terms])
        centred = values - np.mean(values, axis=1, keepdims=True, where=self.usable)
        return float(wandering(centred * self.usable).max())

    @cached_property
    def twin_responses(self) -> Floats:
        """The responses of each row's nearest neighbour."""
        twins = self.sample.twins(tuple(self.terms[:_TWIN_TERMS]))
        return np.zeros_like(self.responses) if twins is None else self.responses[:, twins]

    @cached_property
    def misfit(self) -> Floats:
        """The share of each response that twins have in common, which a finer model would fit."""
        misfit: Floats = np.sum(self.responses * self.twin_responses, axis=1) / self.size
        return misfit

    def unexplained(self, signals: Floats, lacking: Ints | None = None) -> Floats:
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
            residuals = residuals - clipped + self.unexplained(clipped)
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
