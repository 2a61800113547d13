"""A cost model of the estimates, in seconds of one of the fastest cores, fitted to timings."""

import math

import numpy as np

from lagsift.base.arrays import Floats

_RANK = 4


def query_seconds(
    rows: int, dimension: int, neighbors: int, reach: int, intrinsic: float = math.inf
) -> float:
    """Both terms of one row among `rows`. Noise fills every dimension; an attractor, fewer."""
    compared = min(rows, 16 * math.sqrt(neighbors) * 1.45 ** min(dimension, intrinsic) * rows**0.2)
    search = compared * (dimension + neighbors / 4 + 7) / 60
    counting = (dimension + 1) * (10 + min(rows, 2 * reach) / 25)
    return 1e-9 * (search + counting)


def tree_seconds(rows: int, dimension: int) -> float:
    return 1e-4 + 1e-9 * rows * (2 * math.log2(rows) + 8 * (dimension + 1))


def intrinsic_dimension(points: Floats) -> float:
    """Of a few hundred points, terms by rows, by maximum likelihood (Levina & Bickel, 2004)."""
    distances = np.zeros((points.shape[1],) * 2)
    for term in points:
        np.maximum(distances, np.abs(term - term[:, None]), out=distances)
    nearest = np.sort(distances)[:, 1 : _RANK + 1]
    nearest = nearest[nearest[:, 0] > 0]
    spacing = np.sum(np.log(nearest[:, -1:]) - np.log(nearest[:, :-1]))
    return float(nearest[:, :-1].size / spacing) if spacing else math.inf
