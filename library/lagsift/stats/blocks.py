"""Variances of sums over rows that depend on each other, by the method of batch means.

Rows are cut into blocks of consecutive time, whose sums are nearly independent (Carlstein, 1986).
"""

import numpy as np

from lagsift.base.arrays import Floats

BLOCKS = 32


def block_variance(sums: Floats, *, ddof: int = 0, prewhiten: bool = False) -> Floats:
    """The variance of the total of centred sums by block, which lie along the first axis.

    `prewhiten` allows for what one block carries over to the next, as an AR(1) whose coefficient
    is lowered by its standard error (after Andrews & Monahan, 1992).
    """
    variance: Floats = np.sum(sums**2, axis=0)
    if prewhiten:
        correlation = np.sum(sums[1:] * sums[:-1], axis=0) / (variance + 1e-12)
        correlation = np.maximum(correlation - len(sums) ** -0.5, 0)
        variance = variance * (1 + correlation) / (1 - correlation)
    return variance * len(sums) / (len(sums) - ddof)
