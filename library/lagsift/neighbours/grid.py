"""Quantises columns to the integers that the neighbour search takes.

Ties are broken by seeded noise, as Kraskov, Stögbauer & Grassberger (2004) advise. Integers take
the room of float32, but their distances are exact and they resolve far finer.
"""

from collections.abc import Sequence

import numpy as np

from lagsift.base.arrays import Floats
from lagsift.base.parallel import checkpoint
from lagsift.neighbours.kernels.tree import EXTENT, Grid
from lagsift.stats.sorting import ascending_steps

_FAR_GAP = 100  # In spreads.


def on_grid(columns: Sequence[Floats], spreads: Sequence[float], seed: int) -> Grid:
    """Columns by steps, scaled to one spread and stretched over the grid; 0 where missing."""
    noise = np.random.default_rng(seed).uniform(-0.5, 0.5, (len(columns), columns[0].size))
    scaled = np.zeros_like(noise)
    for index, (column, spread) in enumerate(zip(columns, spreads, strict=True)):
        steps = ascending_steps(column)
        gaps = _narrowed(np.diff(column[steps]), spread)
        checkpoint()
        values = np.append(0.0, np.cumsum(gaps)) + _noise_widths(gaps) * noise[index, steps]
        scaled[index, steps] = values - values.min()
    scaled *= (EXTENT - 1) / scaled.max()
    return scaled.astype(np.int32)


def _narrowed(gaps: Floats, spread: float) -> Floats:
    """The gaps between sorted values, in spreads, so that an outlier does not take up the grid.

    A gap wider than all the others together can shrink almost to their sum, and no two distances
    change order. Several far gaps share that room; only the outliers' own neighbours can change.
    """
    ordinary = gaps[gaps < min(gaps.max(), _FAR_GAP * spread)]
    widest = max(ordinary.sum() / (gaps.size - ordinary.size), ordinary.max(initial=0)) + 8 * spread
    narrowed: Floats = np.minimum(gaps, widest) / spread
    return narrowed


def _noise_widths(gaps: Floats) -> Floats:
    """For each of the sorted values that lie `gaps` apart, how far to scatter it: 0 unless tied.

    Equal values stay nearer to each other than to the next level, so that rounded data loses
    nothing. A large pile among continuous values, like the zeros of rainfall, has no such room,
    and takes what it needs to be told apart on the grid.
    """
    is_step = gaps > gaps.sum() / EXTENT
    counts = np.diff(np.flatnonzero(np.concatenate([[True], is_step, [True]])))
    room = np.concatenate([[1.0], np.minimum(gaps[is_step], 1.0), [1.0]])
    widths, tied = np.zeros(counts.size), np.flatnonzero(counts > 1)
    narrowest = 0.01 * counts[tied] / counts.sum()
    widths[tied] = np.maximum(np.minimum(room[tied], room[tied + 1]) / 4, narrowest)
    return np.repeat(widths, counts)
