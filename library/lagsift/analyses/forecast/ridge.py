"""Bayesian ridge regression from sums of products (MacKay, 1992), fitted without each fold too."""

from collections.abc import Callable
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from lagsift.analyses.forecast.windows import FOLDS
from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import ParallelMap

_PENALTIES = np.logspace(-14, 1, 46)[:, None]  # For each row; the least is just above rounding.
_ROUNDING = 1e-15
_RELEVANCE_TURNS = 8
_CHUNK_ROWS = 2000


class Moments(NamedTuple):
    """Of features X and outputs Y. Each may have a leading axis of folds."""

    gram: Floats
    """X'X."""
    cross: Floats
    """X'Y."""
    squares: Floats
    """The diagonal of Y'Y."""

    @classmethod
    def of(cls, features: Floats, outputs: Floats) -> "Moments":
        return cls(
            features.T @ features, features.T @ outputs, np.einsum("ij,ij->j", outputs, outputs)
        )

    def total(self) -> "Moments":
        return Moments(*(part.sum(axis=0) for part in self))

    def scaled(self, spreads: Floats) -> "Moments":
        """For features that are multiplied by the prior spreads of their coefficients."""
        column = spreads[:, None]
        return Moments(self.gram * column * spreads, self.cross * column, self.squares)


class Fit(NamedTuple):
    cost: float
    """Minus twice the logarithm of the marginal likelihood."""
    penalty: float
    coefficients: Floats
    """Features by outputs."""
    freedom: float
    """The effective number of parameters."""


def fold_moments(
    folds: Ints, design: Callable[[slice], tuple[Floats, Floats]], parallel_map: ParallelMap
) -> Moments:
    """`design` gives the features and the outputs of some of the rows, whose `folds` ascend."""
    edges = folds.searchsorted(np.arange(FOLDS + 1))

    def by_fold(first: int) -> list[Moments]:
        features, outputs = design(slice(first, first + _CHUNK_ROWS))
        runs = starmap(slice, pairwise((edges - first).clip(0).tolist()))
        return [Moments.of(features[run], outputs[run]) for run in runs]

    firsts = range(0, max(folds.size, 1), _CHUNK_ROWS)
    chunks = parallel_map(by_fold, firsts) if len(firsts) > 1 else map(by_fold, firsts)
    sums = Moments(*map(np.array, zip(*next(chunks), strict=True)))
    for chunk in chunks:
        for fold, moments in enumerate(chunk):
            for total, part in zip(sums, moments, strict=True):
                total[fold] += part
    return sums


def best_fit(moments: Moments, rows: float) -> Fit:
    """With the likeliest penalty. Output k lies k steps ahead, so k of its errors count as one."""
    sizes, directions = np.linalg.eigh(moments.gram)
    sizes, shares = sizes.clip(0), directions.T @ moments.cross
    penalties = _PENALTIES * max(rows, 1, sizes[-1] / 100)
    left = moments.squares - 1 / (sizes + penalties) @ shares**2
    misfit = np.log(np.maximum(left, _ROUNDING * (np.abs(moments.squares) + _ROUNDING)))
    counts = rows / np.arange(1, left.shape[1] + 1)
    costs = np.mean(counts * misfit, axis=1) + np.log1p(sizes / penalties).sum(axis=1)
    penalty = penalties[costs.argmin(), 0]
    coefficients = directions @ (shares / (sizes[:, None] + penalty))
    return Fit(costs.min(), penalty, coefficients, (sizes / (sizes + penalty)).sum())


def cross_fit(folds: Moments, penalty: float) -> Floats:
    """Folds by features by outputs: without each fold, and last with them all."""
    whole = folds.total()
    ridged = whole.gram + penalty * np.eye(len(whole.gram))
    systems = [*zip(ridged - folds.gram, whole.cross - folds.cross, strict=True)]
    return np.array([_solved(*system) for system in [*systems, (ridged, whole.cross)]])


def relevances(moments: Moments, rows: float, blocks: Ints) -> tuple[Floats, Floats]:
    """Automatic relevance determination, for one output and blocks of features.

    Returns each feature's prior spread, for a penalty of 1, and each block's gain in chi-squared.
    """
    spreads = np.full(blocks.size, best_fit(moments, rows).penalty ** -0.5)
    for _ in range(_RELEVANCE_TURNS):
        gram, cross, squares = moments.scaled(spreads)
        covariance = np.linalg.inv(gram + np.eye(blocks.size) * (1 + 1e-13 * gram.diagonal()))
        means = covariance @ cross[:, 0]
        noise = max(squares[0] - means @ cross[:, 0], 1e-12 * squares[0] + _ROUNDING) / rows
        used = np.bincount(blocks, 1 - covariance.diagonal()).clip(1e-9)
        ratios = np.bincount(blocks, means**2) / (noise * used)
        spreads = spreads * np.sqrt(ratios.clip(1e-3, 1e3))[blocks]
    return spreads, np.bincount(blocks, means**2 / covariance.diagonal()) / noise


def _solved(gram: Floats, cross: Floats) -> Floats:
    # Rounding can leave a matrix with the least penalty short of positive definite.
    _, solution, failed = lapack.dposv(gram.T, cross)
    return np.asarray(np.linalg.lstsq(gram, cross)[0] if failed else solution)
