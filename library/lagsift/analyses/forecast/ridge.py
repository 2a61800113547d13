"""Ridge regression from sums of products, with the penalty that the data make most likely."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lagsift.analyses.forecast.past import FOLDS, Lesson
from lagsift.base.arrays import Floats, Ints

_PENALTIES = np.logspace(-13, 1, 57)[:, None]  # For each row; the least is just above rounding.
_ROUNDING = 1e-14
_CHUNK_ROWS = 2000


class Moments(NamedTuple):
    """Of features X and outputs Y. Each may have a leading axis of folds."""

    gram: Floats
    """X'X."""
    cross: Floats
    """X'Y."""
    squares: Floats
    """The diagonal of Y'Y."""


class Fit(NamedTuple):
    cost: float
    """Minus twice the logarithm of the marginal likelihood."""
    penalty: float
    coefficients: Floats


def moments_of(features: Floats, outputs: Floats) -> Moments:
    return Moments(features.T @ features, features.T @ outputs, np.sum(outputs**2, axis=0))


def fold_moments(lesson: Lesson, design: Callable[[slice], tuple[Floats, Floats]]) -> Moments:
    """`design` gives the features and the outputs of some of the lesson's rows."""

    def summed(fold: tuple[int, int]) -> Moments:
        edges = [*range(*fold, _CHUNK_ROWS), fold[1]]
        parts = [moments_of(*design(slice(*rows))) for rows in list(pairwise(edges)) or [fold]]
        return Moments(*(np.sum(part, axis=0) for part in zip(*parts, strict=True)))

    folds = lesson.parallel_map(summed, list(pairwise(_fold_edges(lesson.past.folds)))[:FOLDS])
    return Moments(*map(np.array, zip(*folds, strict=True)))


def best_fit(moments: Moments, rows: int, steps: Ints) -> Fit:
    """Errors `steps` ahead overlap, so that many rows count as one."""
    sizes, directions = np.linalg.eigh(moments.gram)
    sizes, shares = sizes.clip(0), directions.T @ moments.cross
    penalties = _PENALTIES * max(rows, sizes[-1] / 1000)
    left = moments.squares - 1 / (sizes + penalties) @ shares**2
    misfit = np.log(np.maximum(left, _ROUNDING * (np.abs(moments.squares) + _ROUNDING)))
    costs = np.mean(rows / steps * misfit, axis=1) + np.log1p(sizes / penalties).sum(axis=1)
    penalty = penalties[costs.argmin(), 0]
    return Fit(costs.min(), penalty, directions @ (shares / (sizes[:, None] + penalty)))


def cross_fit(folds: Moments, rows: int, steps: Ints) -> Fit:
    """The coefficients gain an axis of folds: without each fold, and last with them all."""
    whole = Moments(*(part.sum(axis=0) for part in folds))
    fit = best_fit(whole, rows, steps)
    ridged = whole.gram + fit.penalty * (1 - 1 / FOLDS) * np.eye(len(whole.gram))
    without = np.linalg.solve(ridged - folds.gram, whole.cross - folds.cross)
    return fit._replace(coefficients=np.concatenate([without, [fit.coefficients]]))


def by_fold(features: Floats, coefficients: Floats, folds: Ints) -> Floats:
    """Each row's prediction from the coefficients of its fold."""
    runs = np.split(features, _fold_edges(folds)[1:])
    return np.concatenate([run @ own for run, own in zip(runs, coefficients, strict=True)])


def _fold_edges(folds: Ints) -> Ints:
    return folds.searchsorted(np.arange(FOLDS + 1))
