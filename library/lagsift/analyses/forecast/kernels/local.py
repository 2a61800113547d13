"""Constant and linear fits to the nearest neighbours."""

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import inline, kernel

RIDGE = 1e-6
"""On a local slope, as a share of the neighbours' mean square distance along one axis."""
LEAST_RIDGE = 1e-12


@kernel
def local_fits(
    points: Floats, futures: Floats, queries: Floats, neighbours: Ints, sizes: Ints
) -> Floats:
    """Sizes by queries by steps: a weighted plane through the first `size` neighbours.

    Points without axes give the neighbours' mean. The sizes ascend, so they share their sums.
    """
    axes, steps = points.shape[1], futures.shape[1]
    fits = np.zeros((sizes.size, len(queries), steps))
    design, solution = np.empty((neighbours.shape[1], axes + 1)), np.empty(axes + 1)
    gram, factor = np.empty((axes + 1, axes + 1)), np.empty((axes + 1, axes + 1))
    for query in range(len(queries)):
        _weighted_design(points, queries[query], neighbours[query], design)
        gram.fill(0.0)
        for level in range(sizes.size):
            for rank in range(sizes[level - 1] if level else 0, sizes[level]):
                for i in range(axes + 1):
                    for j in range(i + 1):
                        gram[i, j] += design[rank, i] * design[rank, j]
            _solve_for_constant(gram, factor, solution)
            for rank in range(sizes[level]):
                share = 0.0
                for axis in range(axes + 1):
                    share += design[rank, axis] * solution[axis]
                share *= design[rank, axes]
                for step in range(steps):
                    fits[level, query, step] += share * futures[neighbours[query, rank], step]
    return fits


@inline
def _weighted_design(points: Floats, query: Floats, neighbours: Ints, design: Floats) -> None:
    """Each neighbour's shift from the query, then 1, over 1 + 2 (its distance / RMS distance)²."""
    axes, total = points.shape[1], LEAST_RIDGE
    for rank in range(neighbours.size):
        square = 0.0
        for axis in range(axes):
            design[rank, axis] = points[neighbours[rank], axis] - query[axis]
            square += design[rank, axis] ** 2
        design[rank, axes], total = square, total + square
    for rank in range(neighbours.size):
        design[rank, axes] = weight = total / (total + 2 * neighbours.size * design[rank, axes])
        for axis in range(axes):
            design[rank, axis] *= weight


@inline
def _solve_for_constant(gram: Floats, factor: Floats, solution: Floats) -> None:
    """The last column of the inverse of `gram`, with a ridge on the others, by LDL' factors."""
    axes, ridge = len(gram) - 1, LEAST_RIDGE
    for axis in range(axes):
        ridge += RIDGE * gram[axis, axis] / axes
    # L is kept below the diagonal of `factor`, and DL' on and above it.
    for i in range(axes + 1):
        for j in range(i + 1):
            rest = gram[i, j] + (ridge if i == j < axes else 0.0)
            for k in range(j):
                rest -= factor[k, i] * factor[j, k]
            factor[j, i] = rest
            if j < i:
                factor[i, j] = rest / factor[j, j]
    solution[axes] = 1 / factor[axes, axes]
    for i in range(axes - 1, -1, -1):
        solution[i] = 0.0
        for k in range(i + 1, axes + 1):
            solution[i] -= factor[k, i] * solution[k]
