"""Sixteen responses, summed over the cells of many terms at once."""

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Ints
from lagsift.base.jit import kernel
from lagsift.base.kernels.simd import WIDTH, load, store
from lagsift.neighbours.kernels.tree import Grid

CELLS = 64
"""A column's values fall in cells 0 to `CELLS` - 1. Its gaps are marked `CELLS`."""

Cells = NDArray[np.uint8]

_TILE = 8  # Terms whose sums stay in the nearest cache together.


@kernel
def cell_sums(cells: Cells, offsets: Ints, rows: Ints, reach: Ints, responses: Grid) -> Grid:
    """Offsets by cells by responses: the sums over the rows whose term lies in each cell.

    `responses` is rows by WIDTH, and a row has no term further back than its `reach`.
    """
    sums = np.zeros((offsets.size, CELLS + 1, WIDTH), np.int32)
    for first in range(0, offsets.size, _TILE):
        for row in range(rows.size):
            response, step, oldest = load(responses, row * WIDTH), rows[row], -reach[row]
            for term in range(np.uint64(first), np.uint64(min(first + _TILE, offsets.size))):
                if offsets[term] >= oldest:
                    cell = cells[np.uint64(step + offsets[term])]
                    place = (np.int64(term) * (CELLS + 1) + cell) * WIDTH
                    store(sums, place, load(sums, place) + response)
    return sums[:, :CELLS]
