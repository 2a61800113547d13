"""Neighbours from the full table of distances."""

import numpy as np


def distances(queries, library, eligible):
    """Maximum-norm distances between points given as rows; infinite where not `eligible`."""
    table = np.zeros((len(queries), len(library)))
    for asked, known in zip(queries.T, library.T, strict=True):
        table = np.maximum(table, np.abs(asked[:, None] - known[None, :]))
    return np.where(eligible, table, np.inf)


def radius(table, neighbors):
    """Each query's distance to its last neighbour."""
    return np.sort(table, axis=1)[:, neighbors - 1]


def count_within(table, radii):
    return np.sum(table < radii[:, None], axis=1)
