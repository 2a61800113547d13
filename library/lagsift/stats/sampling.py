"""Stratified sampling, with one seeded draw from each stratum."""

import numpy as np

from lagsift.base.arrays import Ints


def one_from_each_stratum(count: int, wanted: int, seed: int | list[int]) -> Ints:
    """`wanted` of the numbers below `count`, ascending; all of them if there are no more."""
    if wanted >= count:
        return np.arange(count)
    strata = np.arange(wanted + 1) * count // wanted
    return np.random.default_rng(seed).integers(strata[:-1], strata[1:])
