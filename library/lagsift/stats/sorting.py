"""Sorting a column that has gaps, and may be too long to sort between two checkpoints."""

from itertools import pairwise

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import checkpoint

_RUN = 2**21


def ascending_steps(column: Floats) -> Ints:
    """The steps that have a value, from the least value to the greatest.

    A long column is split at sampled quantiles, and each part sorted on its own (a sample sort).
    """
    sample = column[:: column.size // 1000 + 1]
    sample = np.sort(sample[~np.isnan(sample)])
    parts = column.size // _RUN + 1 if sample.size else 1
    bounds = [-np.inf, *sample[np.arange(1, parts) * sample.size // parts], np.inf]
    order = []
    for low, high in pairwise(bounds):
        checkpoint()
        steps = np.flatnonzero((low < column) & (column <= high))
        order.append(steps[np.argsort(column[steps])])
    return np.concatenate(order)
