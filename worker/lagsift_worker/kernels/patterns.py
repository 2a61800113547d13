"""Match patterns: for a pair of rows, one bit for each term, set where the pair matches.

Values are replaced by ranks and epsilon by an interval of ranks around each value, so that a match
is one unsigned subtraction and comparison on narrow lanes. A row is compared with a tile of
partners at a time, in loops that the compiler turns into vector code.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift_core.arrays import Floats, Ints
from lagsift_worker.kernels.jit import inline, kernel

Ranks = NDArray[np.uint32]
Lanes = NDArray[Any]
"""Of uint16 where ranks and patterns fit, else of uint32."""

_TILE = 256
_CACHE_LINE = 64


class Matches(NamedTuple):
    """The cells a and b of one column match when `low[a] <= rank[b] < low[a] + width[a]`."""

    rank: Ranks
    low: Ranks
    width: Ranks


class Pairs(NamedTuple):
    """Row i is paired with `partners[start[i]:stop[i]]`. Neither bound falls as i grows."""

    rows: Ints
    partners: Ints
    start: Ints
    stop: Ints

    def total(self) -> int:
        return int(np.sum(self.stop - self.start))

    def share(self, number: int, count: int) -> "Pairs":
        """A run of the rows, which in turn meets only a run of the partners."""
        run = slice(number * self.rows.size // count, (number + 1) * self.rows.size // count)
        return Pairs(self.rows[run], self.partners, self.start[run], self.stop[run])


@kernel
def match_intervals(ordered: Floats, order: Ints, epsilon: float, low: Ranks, width: Ranks) -> None:
    """For the value at each step `order[r]`, the ranks of the values less than epsilon away."""
    # One merge of the values with themselves finds both ends: the first rank to reach a value is
    # that value's lowest match. Writing at every step, right or not yet, avoids a branch.
    lowest, ends = np.empty((2, ordered.size), np.uint32)
    rank = end = np.uint64(0)
    while end < ordered.size:
        lowest[end], ends[rank] = rank, end
        reached = np.uint64((ordered[end] - ordered[rank] < epsilon) | (end == rank))
        end, rank = end + reached, rank + np.uint64(1) - reached
    ends[rank:] = ordered.size
    for place, step in enumerate(order):
        low[step], width[step] = lowest[place], ends[place] - lowest[place]


@kernel
def matching_runs(
    matches: Matches, cells: Ints, keys: Ints, others: Ints, later_only: bool
) -> tuple[Ints, Ints]:
    """For each cell, the run of `others` that match it. Keys ascend; each is a base plus a rank."""
    start, stop = np.empty_like(keys), np.empty_like(keys)
    first = end = 0
    for i in range(keys.size):
        cell = np.uint64(cells[i])
        lowest = keys[i] - matches.rank[cell] + matches.low[cell]
        first = start[i] = i + 1 if later_only else _advance(others, first, lowest)
        end = stop[i] = _advance(others, max(end, first), lowest + matches.width[cell])
    return start, stop


@inline
def _advance(keys: Ints, place: int, bound: int) -> int:
    """The first place from here on whose key is at least `bound`."""
    for stride in 1024, 32, 1:
        while place + stride <= keys.size and keys[np.uint64(place + stride - 1)] < bound:
            place += stride
    return place


@kernel
def pattern_histogram(matches: Matches, stencil: Ints, pairs: Pairs, lane: Lanes) -> Ints:
    """How many pairs show each pattern. Bit t compares the cells at `stencil[t]` from each row."""
    bins = 1 << stencil.size
    # Increments of one bin wait for each other, so small histograms are kept in four copies.
    copies = np.zeros((4 if stencil.size <= 16 else 1, bins + 80), dtype=np.uint32)
    a, b, c, d = copies[0], copies[1 % len(copies)], copies[2 % len(copies)], copies[-1]
    low, width, tile, patterns = _workspace(matches, stencil, pairs.rows, lane)
    for first in range(pairs.start[0], pairs.stop[-1], _TILE):
        for i in range(*_load_tile(tile, matches.rank, stencil, pairs, first)):
            _match(tile, low, width, i, patterns)
            begin, end = max(pairs.start[i] - first, 0), min(pairs.stop[i] - first, _TILE)
            fours = (end - begin) >> 2
            for four in range(fours):
                # Unsigned indices spare the test for negative ones.
                j = np.uint64(begin + 4 * four)
                a[patterns[j]] += 1
                b[patterns[j + np.uint64(1)]] += 1
                c[patterns[j + np.uint64(2)]] += 1
                d[patterns[j + np.uint64(3)]] += 1
            for rest in range(begin + 4 * fours, end):
                a[patterns[rest]] += 1
    histogram = np.zeros(bins, dtype=np.int64)
    for copy in copies:
        for pattern in range(bins):
            histogram[pattern] += copy[pattern]
    return histogram


@kernel
def matching_partners(
    matches: Matches, stencil: Ints, pairs: Pairs, lane: Lanes, leading: int
) -> Ints:
    """For each row, the partners that match in the `leading` terms, and those that match in all.

    The last cell of the stencil is time, in which they must not match.
    """
    counts = np.zeros((2, pairs.rows.size), dtype=np.int64)
    narrow = lane.dtype.type
    time_bit = 1 << (stencil.size - 1)
    full_match, mask = narrow(time_bit - 1), narrow(time_bit + (1 << leading) - 1)
    low, width, tile, patterns = _workspace(matches, stencil, pairs.rows, lane)
    place = np.arange(_TILE).astype(lane.dtype)
    for first in range(pairs.start[0], pairs.stop[-1], _TILE):
        for i in range(*_load_tile(tile, matches.rank, stencil, pairs, first)):
            _match(tile, low, width, i, patterns)
            begin = narrow(max(pairs.start[i] - first, 0))
            size = narrow(min(pairs.stop[i] - first, _TILE) - begin)
            in_leading = in_all = narrow(0)
            for j in range(_TILE):
                inside = narrow(place[j] - begin) < size
                misses = narrow(patterns[j] ^ full_match)
                in_leading = narrow(in_leading + (inside & (narrow(misses & mask) == 0)))
                in_all = narrow(in_all + (inside & (misses == 0)))
            counts[0, i] += in_leading
            counts[1, i] += in_all
    return counts


@kernel
def superset_sums(histogram: Ints) -> None:
    """In place: from pairs with exactly each pattern to pairs with at least its bits."""
    for first in range(0, histogram.size - 3, 4):
        # The two lowest bits, whose runs are too short for the vector loop below.
        histogram[first + 2] += histogram[first + 3]
        histogram[first] += histogram[first + 1] + histogram[first + 2]
        histogram[first + 1] += histogram[first + 3]
    bit = 4 if histogram.size >= 4 else 1
    while bit < histogram.size:
        for first in range(0, histogram.size, 2 * bit):
            for j in range(np.uint64(first), np.uint64(first + bit)):
                histogram[j] += histogram[j + np.uint64(bit)]
        bit *= 2


@kernel
def _workspace(
    matches: Matches, stencil: Ints, rows: Ints, lane: Lanes
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The rows' intervals, a tile and its patterns.

    Terms lie in fours. The spare ones have width 0 and never match.
    """
    terms = (stencil.size + 3) // 4 * 4
    low = np.zeros((rows.size, terms), dtype=lane.dtype)
    width = np.zeros((rows.size, terms), dtype=lane.dtype)
    for i in range(rows.size):
        for t in range(stencil.size):
            cell = np.uint64(rows[i] + stencil[t])
            low[i, t], width[i, t] = matches.low[cell], matches.width[cell]
    # Vector loads that straddle cache lines take twice as long.
    size = (terms + 1) * _TILE
    memory = np.zeros(size + _CACHE_LINE, dtype=lane.dtype)
    skip = (_CACHE_LINE - np.int64(memory.ctypes.data) % _CACHE_LINE) // lane.itemsize
    block = memory[skip : skip + size].reshape(terms + 1, _TILE)
    return low, width, block[:terms], block[terms]


@kernel
def _load_tile(
    tile: Lanes, rank: Ranks, stencil: Ints, pairs: Pairs, first: int
) -> tuple[int, int]:
    """Gather the ranks of the partners from `first` on; return the range of rows that meet them."""
    begin = int(np.searchsorted(pairs.stop, first, side="right"))
    end = int(np.searchsorted(pairs.start, first + _TILE))
    if begin < end:
        partners = pairs.partners[first : first + _TILE]
        for t in range(stencil.size):
            for j in range(partners.size):
                tile[t, j] = rank[np.uint64(partners[j] + stencil[t])]
    return begin, end


@inline
def _match(tile: Lanes, low: Lanes, width: Lanes, i: int, patterns: Lanes) -> None:
    """Row i against a tile. Every step is cast back, or Numba would widen the lanes to 64 bits."""
    narrow = patterns.dtype.type
    for j in range(_TILE):
        patterns[j] = 0
    for four in range(len(tile) // 4):
        a = np.uint64(4 * four)
        b, c, d = a + np.uint64(1), a + np.uint64(2), a + np.uint64(3)
        low_a, low_b, low_c, low_d = low[i, a], low[i, b], low[i, c], low[i, d]
        width_a, width_b, width_c, width_d = width[i, a], width[i, b], width[i, c], width[i, d]
        # Adding a bit that the compiler cannot foresee becomes one masked instruction.
        bit_a, bit_b, bit_c, bit_d = narrow(1 << a), narrow(1 << b), narrow(1 << c), narrow(1 << d)
        for j in range(_TILE):
            bits = patterns[j]
            bits = narrow(bits + bit_a) if narrow(tile[a, j] - low_a) < width_a else bits
            bits = narrow(bits + bit_b) if narrow(tile[b, j] - low_b) < width_b else bits
            bits = narrow(bits + bit_c) if narrow(tile[c, j] - low_c) < width_c else bits
            bits = narrow(bits + bit_d) if narrow(tile[d, j] - low_d) < width_d else bits
            patterns[j] = bits
