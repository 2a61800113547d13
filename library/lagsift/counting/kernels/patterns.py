"""Match patterns: for a pair of rows, one bit for each term, set where the pair matches.

A match is one subtraction and one comparison of ranks, on narrow lanes. The partners' ranks are
gathered a tile at a time, and each row is compared with its own stretch of the tile.
"""

from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Ints
from lagsift.base.jit import inline, kernel
from lagsift.base.kernels.simd import Lanes, aligned, lane_count, load, store
from lagsift.counting.kernels.matches import Matches, Ranks

Narrow = NDArray[Any]
"""Of uint16 where ranks and patterns fit, else of uint32."""

ONE_KIND = np.empty(0, np.int64)
"""In place of the kinds of rows that are all of kind 0."""

TILE = 512
_VISITS_FOR_A_ROW = 64  # What it costs to set one up.


class Stencil(NamedTuple):
    """The cells that make a pattern, and where the patterns of each kind of row are counted."""

    cells: Ints
    """Their distances from the row."""
    finer: int
    """How many cells, from the first, are compared at a finer epsilon than the rest."""
    bits: Narrow
    """Kinds by cells, padded to fours: what a match adds to the pattern."""
    bases: Ints
    """The bins of kind k lie from `bases[k]` up to `bases[k + 1]`."""


class Pairs(NamedTuple):
    """Row i is paired with `partners[start[i]:stop[i]]`. Neither bound falls as i grows."""

    rows: Ints
    partners: Ints
    start: Ints
    stop: Ints
    kinds: Ints = ONE_KIND
    """Of each row."""

    def total(self) -> int:
        return int(np.sum(self.stop - self.start))

    def split(self, count: int) -> list["Pairs"]:
        """Runs of the rows with about equal work. Each has only a run of the partners."""
        if count == 1 or not self.rows.size:
            return [self] * count
        work = np.cumsum(self.stop - self.start + _VISITS_FOR_A_ROW)
        bounds = work.searchsorted(np.arange(count + 1) * work[-1] // count, "right")
        return [
            Pairs(self.rows[run], self.partners, self.start[run], self.stop[run], self.kinds[run])
            for run in starmap(slice, pairwise(bounds))
        ]


def new_histogram(stencil: Stencil) -> Ranks:
    """Increments of one bin wait for each other, so a small histogram is kept in four copies."""
    bins = int(stencil.bases[-1])
    return np.zeros((4 if bins <= 2**16 else 1, bins + 80), dtype=np.uint32)


@kernel
def add_patterns(
    histogram: Ranks, matches: Matches, finer: Matches, stencil: Stencil, pairs: Pairs
) -> None:
    """Count how many of the pairs show each pattern."""
    copies = len(histogram)
    a, b, c, d = histogram[0], histogram[1 % copies], histogram[2 % copies], histogram[-1]
    intervals, tile, patterns = workspace(matches, finer, stencil, pairs.rows)
    for first in range(pairs.start[0], pairs.stop[-1], TILE):
        for i in range(*load_tile(tile, matches.rank, stencil.cells, pairs, first)):
            begin, end = max(pairs.start[i] - first, 0), min(pairs.stop[i] - first, TILE)
            kind = np.uint64(pairs.kinds[i] if pairs.kinds.size else 0)
            _match(tile, intervals, np.uint64(i), stencil.bits, kind, begin, end, patterns)
            base, fours = np.uint64(stencil.bases[kind]), (end - begin) >> 2
            for four in range(fours):
                # Unsigned indices spare the test for negative ones.
                j = np.uint64(begin + 4 * four)
                a[base + patterns[j]] += 1
                b[base + patterns[j + np.uint64(1)]] += 1
                c[base + patterns[j + np.uint64(2)]] += 1
                d[base + patterns[j + np.uint64(3)]] += 1
            for rest in range(np.uint64(begin + 4 * fours), np.uint64(end)):
                a[base + patterns[rest]] += 1


@kernel
def superset_sums(histogram: Ranks, base: int, bits: int) -> Ints:
    """From the pairs with exactly each pattern, to the pairs with at least its bits.

    This is the fast zeta transform (Yates, 1937).
    """
    sums = np.zeros(1 << bits, np.int64)
    for copy in histogram:
        for pattern in range(np.uint64(sums.size)):
            sums[pattern] += copy[np.uint64(base) + pattern]
    for first in range(0, sums.size - 3, 4):
        # The two lowest bits, whose runs are too short for the vector loop below.
        sums[first + 2] += sums[first + 3]
        sums[first] += sums[first + 1] + sums[first + 2]
        sums[first + 1] += sums[first + 3]
    bit = 4 if sums.size >= 4 else 1
    while bit < sums.size:
        for first in range(0, sums.size, 2 * bit):
            for j in range(np.uint64(first), np.uint64(first + bit)):
                sums[j] += sums[j + np.uint64(bit)]
        bit *= 2
    return sums


@kernel
def workspace(
    matches: Matches, finer: Matches, stencil: Stencil, rows: Ints
) -> tuple[Narrow, Narrow, Narrow]:
    """Rows by cells by (start, width) of the ranks that match; a tile; and its patterns."""
    cells, like = stencil.cells, stencil.bits
    time, close = np.uint64(len(matches.ends)), matches.close
    # With the top bits flipped, a signed comparison does for an unsigned one, which AVX2 lacks.
    flip, last = 1 << (8 * like.itemsize - 1), np.uint64(matches.rank.size - 1)
    intervals = np.empty((rows.size, like.shape[1], 2), like.dtype)
    for ends, first, end in (
        (finer.ends, 0, stencil.finer),
        (matches.ends, stencil.finer, cells.size),
    ):
        for i in range(rows.size):
            for t in range(np.uint64(first), np.uint64(end)):
                cell = min(np.uint64(rows[i] + cells[t]), last)
                if cell < time:
                    low, high = ends[cell, 0], ends[cell, 1]
                else:
                    low, high = close[cell - time, 0], close[cell - time, 1]
                intervals[i, t, 0], intervals[i, t, 1] = low ^ flip, (high - low) ^ flip
    return intervals, aligned(like.shape[1] * TILE, like), aligned(TILE, like)


@kernel
def load_tile(tile: Narrow, rank: Ranks, cells: Ints, pairs: Pairs, first: int) -> tuple[int, int]:
    """Gather the ranks of the partners from `first` on; return the range of rows that meet them."""
    begin = int(np.searchsorted(pairs.stop, first, side="right"))
    end = int(np.searchsorted(pairs.start, first + TILE))
    if begin < end:
        low, high = max(pairs.start[begin] - first, 0), min(pairs.stop[end - 1] - first, TILE)
        partners, last = pairs.partners[first:], np.uint64(rank.size - 1)
        for t in range(cells.size):
            line, cell = np.uint64(t * TILE), cells[t]
            for j in range(np.uint64(low), np.uint64(high)):
                # A cell that the row's kind does not read may lie outside the series.
                tile[line + j] = rank[min(np.uint64(partners[j] + cell), last)]
    return begin, end


@inline
def _match(
    tile: Narrow,
    intervals: Narrow,
    i: np.uint64,
    bits: Narrow,
    kind: np.uint64,
    begin: int,
    end: int,
    patterns: Narrow,
) -> None:
    """Row i against the partners from `begin` up to `end` in a tile, four cells at a time."""
    width = lane_count(tile)
    for four in range(0, bits.shape[1], 4):
        a, b, c, d = np.uint64(four), np.uint64(four + 1), np.uint64(four + 2), np.uint64(four + 3)
        tests = (
            (four, intervals[i, a, 0], intervals[i, a, 1], bits[kind, a]),
            (four + 1, intervals[i, b, 0], intervals[i, b, 1], bits[kind, b]),
            (four + 2, intervals[i, c, 0], intervals[i, c, 1], bits[kind, c]),
            (four + 3, intervals[i, d, 0], intervals[i, d, 1], bits[kind, d]),
        )
        kept, j = -(four > 0), begin & -width
        while j < end:
            pattern: Lanes = load(patterns, j) & kept
            for line, low, size, bit in tests:
                pattern = pattern + (load(tile, line * TILE + j) - low < size) * bit
            store(patterns, j, pattern)
            j += width
