"""Stacked regression (Breiman, 1996): the weighted mean of forecasts with the least error.

The weights are shrunk towards a prior, by more the fewer independent errors there are.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from lagsift.base.arrays import Floats

_PRIOR_ERRORS = 20.0  # How many errors the prior is worth. Chosen on M3 and the long series.
_HUBER = 1.5  # In mean absolute errors.
_ENOUGH_FOR_TWO_TURNS = 150
_TINY = 1e-24


def bands(steps: int) -> list[slice]:
    """Steps that share their weights: the first few stand alone, and then ever more go together."""
    edges = [edge for edge in (0, 1, 2, 3, 4, 6, 9, 14, 24, 40, 70, 150, 400) if edge < steps]
    return [slice(*pair) for pair in pairwise([*edges, steps])]


def stack(errors: Floats, rows: Floats, prior: Floats, counts: Floats) -> Floats:
    """Members by steps, from errors that are origins by members by steps and NaN where unknown.

    `rows` weighs the origins, and `counts` has how many independent errors each step has. The
    weights of a step are not negative, and sum to 1. A member with no error there has none.
    """
    reaching = ~np.asarray(np.isnan(errors).all(axis=0))
    usable = ~np.asarray((np.isnan(errors) & reaching).any(axis=1))
    errors = np.where(usable[:, None] & reaching, errors, 0.0).transpose(2, 0, 1)
    sizes = np.where(reaching.T, np.abs(errors).sum(axis=1), np.inf)
    weights: Floats = (sizes == sizes.min(axis=1, keepdims=True)).T / 1.0
    weights /= weights.sum(axis=0)
    ends = np.flatnonzero(np.diff(reaching).any(axis=0)) + 1
    edges = sorted({*(band.start for band in bands(len(errors))), *ends.tolist(), len(errors)})
    for _ in range(1 + (len(rows) > _ENOUGH_FOR_TWO_TURNS)):
        # Huber's loss, by reweighting, so that no few origins decide.
        misses = np.abs(errors @ weights.T[..., None])
        bound = (
            _HUBER * misses.sum(axis=1, keepdims=True) / usable.sum(axis=0).clip(1)[:, None, None]
        )
        weighted = errors * (rows[:, None] * np.minimum((bound + _TINY) / (misses + _TINY), 1))
        grams = weighted.transpose(0, 2, 1) @ errors
        least = np.where(reaching.T, grams.diagonal(axis1=1, axis2=2), np.inf).min(axis=1)
        grams /= least[:, None, None] + _TINY
        weights = np.zeros(reaching.shape)
        for first, end in pairwise(edges):
            if (own := np.flatnonzero(reaching[:, first])).size:
                gram = grams[first:end].sum(axis=0)[own][:, own] / (end - first)
                shrinkage = _PRIOR_ERRORS / (counts[first:end].sum() / (end - first) + 1e-3)
                weights[own, first:end] = _on_simplex(gram, prior[own], shrinkage)[:, None]
    return weights


def _on_simplex(gram: Floats, prior: Floats, shrinkage: float) -> Floats:
    prior, identity = (prior + 1e-9) / (prior + 1e-9).sum(), np.eye(prior.size)
    # As the weights sum to 1, their distance from the prior is a quadratic form too.
    away = identity - prior[:, None]
    form = gram + shrinkage * away.T @ away
    scales = (form.diagonal() + _TINY) ** -0.5
    root, _ = lapack.dpotrf(form * scales * scales[:, None] + 1e-9 * identity)
    system, sides = np.concatenate([root, [scales / scales.max()]]), np.zeros(prior.size + 1)
    sides[-1] = 1.0
    shares, _ = nnls(system, sides)
    weights: Floats = shares * scales / (shares @ scales)
    return weights
