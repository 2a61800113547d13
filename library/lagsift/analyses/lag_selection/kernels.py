"""Sixteen signals, summed over the bins of many terms at once."""

import numpy as np

from lagsift.analyses.lag_selection.basis import BINS, Bins
from lagsift.base.arrays import Ints
from lagsift.base.jit import kernel
from lagsift.base.kernels.simd import WIDTH, load, store
from lagsift.neighbours.kernels.tree import Grid

_TILE = 8  # Terms whose sums stay in the nearest cache together.


@kernel
def bin_sums(bins: Bins, offsets: Ints, rows: Ints, reach: Ints, signals: Grid) -> Grid:
    """Offsets by bins by signals: the sums over the rows whose term lies in each bin.

    `signals` is rows by WIDTH, and a row has no term further back than its `reach`.
    """
    sums = np.zeros((offsets.size, BINS + 1, WIDTH), np.int32)
    for first in range(0, offsets.size, _TILE):
        for row in range(rows.size):
            signal, step, oldest = load(signals, row * WIDTH), rows[row], -reach[row]
            for term in range(np.uint64(first), np.uint64(min(first + _TILE, offsets.size))):
                if offsets[term] >= oldest:
                    own = bins[np.uint64(step + offsets[term])]
                    place = (np.int64(term) * (BINS + 1) + own) * WIDTH
                    store(sums, place, load(sums, place) + signal)
    return sums[:, :BINS]
