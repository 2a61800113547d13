"""Columns as the neighbour search takes them: integers, with their ties broken.

Integers take the room of float32, but their distances are exact, and some thirty times as fine.
"""

from collections.abc import Sequence

import numpy as np

from lagsift_core.arrays import Floats
from lagsift_worker.kernels.tree import EXTENT, Grid

# In spreads. Closing a gap to this keeps an outlier further off than all the rest, which is all
# that a neighbour search asks of it, and leaves the rest most of the grid.
_WIDEST_GAP = 128.0


def on_grid(columns: Sequence[Floats], spreads: Sequence[float], seed: int) -> Grid:
    """Columns by steps, scaled to one spread and stretched over the grid. A gap becomes 0."""
    noise = np.random.default_rng(seed).uniform(-0.5, 0.5, (len(columns), columns[0].size))
    scaled = np.zeros_like(noise)
    for index, (column, spread) in enumerate(zip(columns, spreads, strict=True)):
        steps = np.flatnonzero(~np.isnan(column))
        steps = steps[np.argsort(column[steps])]
        gaps = np.minimum(np.diff(column[steps]), _WIDEST_GAP * spread) / spread
        values = np.append(0.0, np.cumsum(gaps)) + _noise_widths(gaps) * noise[index, steps]
        scaled[index, steps] = values - values.min()
    scaled *= (EXTENT - 1) / scaled.max()
    return scaled.astype(np.int32)


def _noise_widths(gaps: Floats) -> Floats:
    """For each of the sorted values that lie `gaps` apart, how far to scatter it: 0 unless tied.

    Equal values stay nearer to each other than to the next level, so that rounded data loses
    nothing. A large pile among continuous values, like the zeros of rainfall, has no such room,
    and takes what it needs to be told apart on the grid.
    """
    is_step = gaps > gaps.sum() / EXTENT
    counts = np.diff(np.flatnonzero(np.concatenate([[True], is_step, [True]])))
    room = np.concatenate([[1.0], np.minimum(gaps[is_step], 1.0), [1.0]])
    widths = np.maximum(np.minimum(room[:-1], room[1:]) / 4, 0.01 * counts / counts.sum())
    return np.repeat(np.where(counts > 1, widths, 0.0), counts)
