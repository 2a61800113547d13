"""The scale of a column: its median, its winsorised standard deviation, and its rounding step."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lagsift.base.arrays import Floats

# Three times the 95th percentile of the deviations is six standard deviations of a Gaussian.
_FAR = 3.0
_TYPICAL = 0.95


@dataclass(frozen=True)
class Scale:
    centre: float
    """The median."""
    spread: float
    """The standard deviation after clipping far outliers; 0 for a constant or empty column."""
    reach: float
    """How far from the centre a value becomes a far outlier."""

    @classmethod
    def of(cls, column: Floats) -> Self:
        present = column[~np.isnan(column)]
        centre = float(np.median(present)) if present.size else 0.0
        deviations = present - centre
        # Leaving out the values at the centre keeps a spread for mostly constant data.
        moved = np.abs(deviations[deviations != 0])
        if not moved.size:
            return cls(centre, 0.0, 0.0)
        reach = _FAR * float(np.quantile(moved, _TYPICAL, method="lower"))
        return cls(centre, reach * float(np.std(deviations.clip(-reach, reach) / reach)), reach)

    def clipped(self, column: Floats) -> Floats:
        """Standardised, with far outliers pulled in, for sums that no one row may dominate."""
        clipped: Floats = (column - self.centre).clip(-self.reach, self.reach)
        return clipped / self.spread


def rounding_step(column: Floats, spread: float) -> float | None:
    """The step of the lattice on which nearly all values lie, if there is one."""
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    # Levels that differ only by floating-point noise, like 0.1 + 0.2 and 0.3, are one level.
    firsts = np.flatnonzero(np.diff(levels, prepend=-np.inf) > 1e-6 * spread)
    gaps = np.diff(levels[firsts])
    if not gaps.size:
        return None
    # A gap counts for as much as its rarer side, so that a few stray values decide nothing.
    counts = np.add.reduceat(counts, firsts)
    weights = np.minimum(counts[:-1], counts[1:])
    multiples = gaps / np.quantile(gaps, 0.1, weights=weights, method="inverted_cdf")
    whole = np.rint(multiples)
    fits = (whole >= 1) & (np.abs(multiples - whole) < 0.02)
    if weights[fits].sum() < 0.9 * weights.sum():
        return None
    return float(np.mean(gaps[fits & (whole == 1)]))
