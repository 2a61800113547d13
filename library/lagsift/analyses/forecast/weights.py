"""The blend of several predictions that has the least squared error."""

import numpy as np

from lagsift.base.arrays import Floats

_RARE = 0.998
_TINY = 1e-12


def blend_weights(errors: Floats, doubts: Floats | float = 0.0) -> Floats:
    """Members by steps, from errors that are rows by members by steps; NaN where unknown.

    The weights of a step are not negative and sum to 1. No one row can decide them. All
    members but the first have their squared error raised by the share in `doubts`.
    """
    errors = np.nan_to_num(errors)
    sizes = np.abs(errors).min(axis=1, keepdims=True) + _TINY
    errors *= np.minimum(np.quantile(sizes, _RARE, axis=0, method="lower") / sizes, 1)
    grams = errors.T @ errors.transpose(2, 0, 1)
    others = np.arange(1, errors.shape[1])
    grams[:, others, others] *= 1 + np.reshape(doubts, (-1, 1))
    return np.column_stack([_least_on_simplex(gram) for gram in grams])


def _least_on_simplex(gram: Floats) -> Floats:
    """Lawson and Hanson's active sets, with each member in units of its own error."""
    merits = (gram.diagonal() + _TINY**2) ** -0.5
    gram = gram * merits * merits[:, None]
    np.fill_diagonal(gram, 1 + 1e-9)
    merits /= merits.max()
    weights = np.zeros_like(merits)
    for _ in range(3 * merits.size):
        gains = np.where(weights > 0, 0, merits - gram @ weights)
        if gains.max() < 1e-9:
            break
        used = weights > 0
        used[gains.argmax()] = True
        while True:
            wanted = np.zeros_like(weights)
            wanted[used] = np.linalg.solve(gram[used][:, used], merits[used])
            if not (blocked := np.flatnonzero(wanted < 0)).size:
                break
            reach = weights[blocked] / (weights - wanted)[blocked]
            weights += reach.min() * (wanted - weights)
            used[blocked[reach.argmin()]] = False
        weights = wanted
    shares: Floats = weights * merits / (weights @ merits)
    return shares
