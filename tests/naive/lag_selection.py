"""The sums behind lag selection, one row at a time."""

from itertools import product

import numpy as np


def bin_sums(bins, offsets, rows, reach, signals, bin_count):
    sums = np.zeros((len(offsets), bin_count, signals.shape[1]), dtype=np.int64)
    for (term, offset), (index, row) in product(enumerate(offsets), enumerate(rows)):
        if -offset <= reach[index] and bins[row + offset] < bin_count:
            sums[term, bins[row + offset]] += signals[index]
    return sums


def residuals(design, signal, kept):
    """Least squares on the rows that are kept; 0 on the others."""
    left = np.zeros_like(signal)
    weights = np.linalg.lstsq(design[:, kept].T, signal[kept], rcond=None)[0]
    left[kept] = signal[kept] - weights @ design[:, kept]
    return left


def neighbour_distances(points, steps, theiler):
    """From each point to the nearest one that is over `theiler` steps away, in the maximum norm."""
    return np.array(
        [
            np.abs(points - point)[np.abs(steps - step) > theiler].max(axis=1).min()
            for point, step in zip(points, steps, strict=True)
        ]
    )


def products_up_to(terms, complexity):
    """Every choice of a degree for each term, with the product of (degree + 1) at most this."""
    choices = product(range(complexity), repeat=terms)
    return {degrees for degrees in choices if np.prod(np.add(degrees, 1)) <= complexity}
