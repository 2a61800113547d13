"""An orthonormal basis of functions of one column, for series regression (Efromovich, 1999)."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Floats

DEGREES = 12
BINS = 64
"""A column's values fall in bins 0 to `BINS` - 1. Its gaps are marked `BINS`."""

Bins = NDArray[np.uint8]

_SAMPLE = 20_000
_QUANTILES = np.linspace(0, 1, 33)


class Basis:
    """Orthonormal functions of a column, from the lowest degree to the highest.

    The first two span its value and its square, so linear and quadratic laws are fitted exactly.
    The rest are cosines of its position, which are bounded however heavy the tails.
    """

    def __init__(self, values: Floats, seed: int) -> None:
        self.values = values
        present = values[~np.isnan(values)]
        low, high = present.min(), present.max()
        if present.size > _SAMPLE:
            present = np.random.default_rng(seed).choice(present, _SAMPLE)
        quantiles = np.sort(present)[(_QUANTILES * (present.size - 1)).astype(np.int64)]
        quantiles[0], quantiles[-1] = low, high
        self._knots, level = np.unique(quantiles, return_inverse=True)
        ranks = np.bincount(level, _QUANTILES) / np.bincount(level)
        self._positions = (ranks + (self._knots - low) / (high - low or 1.0)) / 2
        raw = self._raw(present)
        self._mixing = _orthonormal(raw @ raw.T / present.size)[1:]

        bins = self._bins(present)
        counts = np.bincount(bins, minlength=BINS)
        middles = np.bincount(bins, present, BINS) / np.maximum(counts, 1)
        self.at_bins = self.at(middles) * (counts > 0)
        """The functions at the mean of each bin."""
        self.frequencies = counts / present.size

    def at(self, values: Floats) -> Floats:
        """Degrees, from 1, by values. A column with few levels has zeros for the higher ones."""
        basis: Floats = self._mixing @ self._raw(values)
        return basis

    def position(self, values: Floats) -> Floats:
        """From 0 to 1, half by rank and half by value: it resolves both the bulk and the tails."""
        position: Floats = np.interp(values, self._knots, self._positions)
        return position

    @cached_property
    def bins(self) -> Bins:
        return self._bins(self.values)

    def _bins(self, values: Floats) -> Bins:
        bins = np.minimum(self.position(values) * BINS, BINS - 1)
        return np.where(np.isnan(values), BINS, bins).astype(np.uint8)

    def _raw(self, values: Floats) -> Floats:
        raw = np.empty((DEGREES + 1, values.size))
        raw[2], raw[3] = 1.0, np.cos(np.pi * self.position(values))
        twice = 2 * raw[3]
        for row in range(4, DEGREES + 1):
            raw[row] = twice * raw[row - 1] - raw[row - 2]
        raw[0], raw[1], raw[2] = 1.0, values, values**2
        return raw


def _orthonormal(gram: Floats) -> Floats:
    """Gram-Schmidt, as a matrix. Functions that add nothing become zeros, and go last."""
    mixing, count = np.zeros_like(gram), 0
    for function in np.eye(len(gram)):
        rest = function - mixing @ gram @ function @ mixing
        if (square := rest @ gram @ rest) > 1e-7:
            mixing[count], count = rest / np.sqrt(square), count + 1
    return mixing
