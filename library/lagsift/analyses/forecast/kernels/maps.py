"""Maps from lagged values to the next ones: reading their terms, and running them forwards."""

from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import inline, kernel


class Windows(NamedTuple):
    """What is known at each of some origins."""

    table: Floats
    """Columns by steps, without gaps. The target is the first."""
    origins: Ints
    starts: Ints
    """Where each origin's group begins. Terms before that repeat its first value."""
    recent: Floats
    """Origins by columns by lags. These take the place of the table's latest values."""


class Map(NamedTuple):
    """A linear function of the terms and the regressors, plus kernels around some centres."""

    terms: Ints
    """Terms by (column, offset)."""
    regressors: Floats
    """Steps by values that are known ahead. A forecast takes those of its first step."""
    projection: Floats
    """Axes by terms: into the space of the centres."""
    centres: Floats
    """Centres by axes."""
    coefficients: Floats
    """Folds by outputs by features: a constant, the terms, the regressors and the kernels."""
    limits: tuple[float, float]


@kernel
def gather(windows: Windows, terms: Ints, ahead: Floats) -> Floats:
    """Origins by terms. Offset 0 is the last of the forecasts `ahead`, or else the origin."""
    values = np.empty((windows.origins.size, len(terms)))
    for row in range(len(values)):
        _read(windows, row, terms, ahead[row], values[row])
    return values


@inline
def _read(windows: Windows, row: int, terms: Ints, ahead: Floats, values: Floats) -> None:
    table, origin, start = windows.table, windows.origins[row], windows.starts[row]
    for term in range(len(terms)):
        column, lag = np.uint64(terms[term, 0]), -terms[term, 1] - ahead.size
        if lag < 0:
            values[term] = ahead[np.uint64(-1 - lag)]
        elif lag < windows.recent.shape[2]:
            values[term] = windows.recent[row, column, lag]
        else:
            values[term] = table[column, np.uint64(max(origin - lag, start))]


@kernel
def run_map(windows: Windows, folds: Ints, fit: Map, horizon: int) -> Floats:
    """Origins by steps. The map's outputs are taken as the next values, until there are enough."""
    terms, regressors, projection, centres, coefficients, (low, high) = fit
    outputs, first_kernel = coefficients.shape[1], 1 + len(terms) + regressors.shape[1]
    paths, features = np.empty((folds.size, horizon + outputs)), np.ones(coefficients.shape[2])
    values, kernels, norms = features[1 : 1 + len(terms)], features[first_kernel:], _norms(centres)
    for row in range(folds.size):
        for done in range(0, horizon, outputs):
            _read(windows, row, terms, paths[row, :done], values)
            for place in range(regressors.shape[1]):
                features[1 + len(terms) + place] = regressors[
                    windows.origins[row] + done + 1, place
                ]
            if kernels.size:
                point = projection @ values
                np.dot(centres, point, kernels)
                _to_kernels(kernels, np.sum(point * point), norms)
            following = paths[row, done : done + outputs]
            np.dot(coefficients[folds[row]], features, following)
            for step in range(outputs):
                following[step] = min(max(following[step], low), high)
    return paths[:, :horizon]


@kernel
def rational_quadratic(points: Floats, centres: Floats) -> Floats:
    """Points by centres: (1 + d² / 16) ** -8, which is near a Gaussian and needs no exponential."""
    kernels, own, norms = points @ centres.T, _norms(points), _norms(centres)
    for row in range(len(points)):
        _to_kernels(kernels[row], own[row], norms)
    return kernels


@inline
def _to_kernels(products: Floats, own: float, norms: Floats) -> None:
    for place in range(products.size):
        base = 16 / (16 + max(own + norms[place] - 2 * products[place], 0.0))
        square = base * base
        products[place] = (square * square) * (square * square)


@kernel
def _norms(points: Floats) -> Floats:
    norms = np.zeros(len(points))
    for row in range(len(points)):
        for axis in range(points.shape[1]):
            norms[row] += points[row, axis] ** 2
    return norms


@kernel
def spread_out(points: Floats, waits: Floats, count: int) -> Ints:
    """Choose `count` of `points` (axes by rows), each the furthest from those before, for its wait.

    Equal waits give farthest-point sampling, and exponential ones much the seeding of k-means++.
    """
    size = points.shape[1]
    chosen, nearest, squares = np.zeros(count, np.int64), np.full(size, np.inf), np.empty(size)
    for turn in range(1, count):
        squares.fill(0.0)
        for axis in range(len(points)):
            centre = points[axis, chosen[turn - 1]]
            for row in range(size):
                squares[row] += (points[axis, row] - centre) ** 2
        most = 0.0
        for row in range(size):
            nearest[row] = min(nearest[row], squares[row])
            if nearest[row] > most * waits[row]:
                most, chosen[turn] = nearest[row] / waits[row], row
    return chosen
