"""Counts of matches in nested sets of terms, which need no histogram and stay in vector lanes.

Each lane adds up the terms in which its partner misses. Masks joined by `&` would do as well, but
they compile to packing and to masked stores, which are slow without AVX-512.
"""

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.jit import inline, kernel
from lagsift.base.kernels.simd import aligned, lane_count, load, store, total
from lagsift.counting.kernels.matches import Matches
from lagsift.counting.kernels.patterns import TILE, Narrow, Pairs, Stencil, load_tile, workspace


@kernel
def nested_matches(matches: Matches, stencil: Stencil, pairs: Pairs, ends: Ints, rows: int) -> Ints:
    """Rows by sets by (partners that match in the set, those that match in the target too).

    Cell 0 is time, in which partners must not match. The target is the cells from 1 up to
    `ends[0]`, and set k those from there up to `ends[k + 1]`. With `rows` at 1, all are summed.
    """
    counts = np.zeros((rows, ends.size - 1, 2), np.int64)
    intervals, tile, given = workspace(matches, matches, stencil, pairs.rows)
    target, places, width = aligned(TILE, tile), aligned(TILE, tile), lane_count(tile)
    for place in range(TILE):
        places[place] = place
    for first in range(pairs.start[0], pairs.stop[-1], TILE):
        for row in range(*load_tile(tile, matches.rank, stencil.cells, pairs, first)):
            i, own = np.uint64(row), np.uint64(min(row, rows - 1))
            begin, end = max(pairs.start[i] - first, 0), min(pairs.stop[i] - first, TILE)
            j = aligned_begin = begin & -width
            now, window = intervals[i, 0, 0], intervals[i, 0, 1]
            low, size = intervals[i, 1, 0], intervals[i, 1, 1]
            while j < end:
                outside = (load(places, j) < begin) + (end - 1 < load(places, j))
                store(given, j, outside + (load(tile, j) - now < window))
                store(target, j, size - 1 < load(tile, TILE + j) - low)
                j += width
            _add_misses(target, tile, intervals, i, (2, ends[0]), aligned_begin, end)
            for k in range(ends.size - 1):
                _add_misses(given, tile, intervals, i, (ends[k], ends[k + 1]), aligned_begin, end)
                found, joint = _count(given, target, aligned_begin, end)
                if not found:
                    break
                counts[own, k, 0] += found
                counts[own, k, 1] += joint
    return counts


@inline
def _add_misses(
    misses: Narrow,
    tile: Narrow,
    intervals: Narrow,
    i: np.uint64,
    cells: tuple[int, int],
    begin: int,
    end: int,
) -> None:
    """Of row i in these cells, two at a time."""
    cell, stop = cells
    while cell < stop:
        other, j = min(cell + 1, stop - 1), begin
        a, b = np.uint64(cell), np.uint64(other)
        low, size = intervals[i, a, 0], intervals[i, a, 1]
        other_low, other_size = intervals[i, b, 0], intervals[i, b, 1]
        while j < end:
            one = size - 1 < load(tile, cell * TILE + j) - low
            two = other_size - 1 < load(tile, other * TILE + j) - other_low
            store(misses, j, load(misses, j) + one + two)
            j += lane_count(tile)
        cell += 2


@inline
def _count(given: Narrow, target: Narrow, j: int, end: int) -> tuple[int, int]:
    found = joint = load(given, 0) * 0
    while j < end:
        found = found + (load(given, j) == 0)
        joint = joint + (load(given, j) | load(target, j) == 0)
        j += lane_count(given)
    return total(found), total(joint)
