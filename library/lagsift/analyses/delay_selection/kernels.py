"""Mutual information of the delay vectors of one column.

It is the first estimator of Kraskov, Stögbauer & Grassberger (2004), with a Theiler window: psi(N)
becomes the mean of psi(1 + a row's eligible partners). Marginal counts are rank queries on bit
vectors (Jacobson, 1989).
"""

from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import inline, kernel
from lagsift.base.kernels.simd import WIDTH, load, total
from lagsift.neighbours.kernels.search import Search, radii
from lagsift.neighbours.kernels.tree import EXTENT, FAR, Grid, Tree

_LANE_NUMBERS = np.arange(WIDTH, dtype=np.int32)


class Column(NamedTuple):
    """A column, sorted once for every term of every delay vector."""

    values: Grid
    places: Grid
    """Where each step's value lies in `ascending`."""
    ascending: Grid
    """The values in order, padded with FAR."""
    buckets: Grid
    """How many values lie below each multiple of 2 ** `shift`."""
    shift: int
    harmonic: Floats
    """1 + 1/2 + ... + 1/n for each count n: psi(n + 1), up to a constant that cancels."""


class Vectors(NamedTuple):
    """Delay vectors. The last term is the target."""

    times: Grid
    """Each row's place among all the steps in order of time, ascending."""
    points: Grid
    """Terms by rows."""
    bitmaps: Ints
    """For each term, which places of the sorted column its rows take; and last, which times are
    rows. A word has 32 bits in its low half, and in its high half how many are set before them."""


def sort_column(values: Grid) -> Column:
    keys = np.sort(values.astype(np.int64) << 32 | np.arange(values.size))
    places = np.empty_like(values)
    places[keys & 0xFFFFFFFF] = np.arange(values.size, dtype=np.int32)
    ascending = np.append((keys >> 32).astype(np.int32), np.full(WIDTH, FAR, np.int32))
    shift = (EXTENT // values.size).bit_length() - 1
    sizes = np.bincount((ascending[:-WIDTH] >> shift) + 1, minlength=(EXTENT >> shift) + 2)
    harmonic = np.append(0.0, np.cumsum(1 / np.arange(1, values.size)))
    return Column(values, places, ascending, np.cumsum(sizes, dtype=np.int32), shift, harmonic)


def embed(column: Column, steps: Ints, times: Grid, offsets: Ints) -> Vectors:
    # The spare room lets a load of lanes start at the very last value.
    points = np.empty(offsets.size * steps.size + WIDTH, np.int32)[:-WIDTH]
    bitmaps = np.zeros((offsets.size + 1, column.values.size // 32 + 1), np.int64)
    vectors = Vectors(times, points.reshape(offsets.size, steps.size), bitmaps)
    _fill(column.values, column.places, offsets, steps, *vectors)
    return vectors


@kernel
def _fill(
    values: Grid, places: Grid, offsets: Ints, steps: Ints, times: Grid, points: Grid, bitmaps: Ints
) -> None:
    for term, offset in enumerate(offsets):
        for row in range(steps.size):
            step = np.uint64(steps[row] + offset)
            points[term, row] = values[step]
            _set_bit(bitmaps, term, places[step])
    for row in range(steps.size):
        _set_bit(bitmaps, offsets.size, times[row])
    for bitmap in bitmaps:
        before = 0
        for word, bits in enumerate(bitmap):
            bitmap[word] = before << 32 | bits
            before += _popcount(bits)


@inline
def _set_bit(bitmaps: Ints, bitmap: int, place: int) -> None:
    bitmaps[bitmap, np.uint32(place >> 5)] |= 1 << (place & 31)


@inline
def _rank(bitmaps: Ints, bitmap: int, place: int) -> int:
    word = bitmaps[bitmap, np.uint32(place >> 5)]
    return int(word >> 32) + _popcount(word & ((1 << (place & 31)) - 1))


@inline
def _popcount(bits: int) -> int:
    """How many of 32 bits are set: summed in twos, fours and eights, and then all together."""
    bits -= bits >> 1 & 0x55555555
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24 & 0xFF


@inline
def _place(column: Column, value: int) -> int:
    """How many of the column's values lie below this one."""
    value = min(max(value, 0), EXTENT)
    bucket = np.uint32(value >> column.shift)
    low, high = np.int64(column.buckets[bucket]), np.int64(column.buckets[bucket + 1])
    while high - low > WIDTH:
        middle = (low + high) >> 1
        low, high = (middle, high) if column.ascending[middle] < value else (low, middle)
    return int(low + total(load(column.ascending, low) < value))


@inline
def _count_within(
    column: Column,
    vectors: Vectors,
    term: int,
    row: np.int32,
    radius: int,
    excluded: tuple[int, int],
) -> np.uint32:
    """How many rows that are not excluded lie strictly within `radius` of this one, in one term."""
    _, points, bitmaps = vectors
    value, radius, end = points[term, np.uint32(row)], max(radius, 1), excluded[1]
    count = _rank(bitmaps, term, _place(column, value + radius))
    count -= _rank(bitmaps, term, _place(column, value - radius + 1))
    for first in range(excluded[0], end, WIDTH):
        near = abs(load(points, term * points.shape[1] + first) - value) < radius
        count -= total(near & (load(_LANE_NUMBERS, 0) < end - first))
    return np.uint32(count)


@inline
def _search_for(tree: Tree, leaves: Ints, vectors: Vectors, close: Grid, neighbors: int) -> Search:
    """The search of the whole tree for the rows of some of its leaves, which are numbered anew."""
    times, points, bitmaps = vectors
    rows = tree.rows[leaves]
    numbers, excluded = rows.reshape(-1), np.zeros((2, rows.size), np.int64)
    for query, row in enumerate(numbers):
        if row >= 0:
            numbers[query] = query
            for side in range(2):
                excluded[side, query] = _rank(bitmaps, len(points), close[times[row], side])
    # Of the queries' tree, a search reads only the leaves and their rows.
    searched, _, _, places, spans, boxes, splits = tree
    queries = Tree(searched, tree.leaves[leaves], rows, places, spans, boxes, splits)
    return Search(tree, queries, excluded, neighbors)


@kernel
def information_sums(
    column: Column,
    vectors: Vectors,
    tree: Tree,
    close: Grid,
    neighbors: int,
    blocks: tuple[int, int],
    leaves: Ints,
) -> tuple[Floats, Floats]:
    """Sums over the rows of some leaves, each compared with all the rows that are not `close`.

    What is summed is 1, the row's terms of Simon & Verleysen's Eq. 3 and Eq. 4, and their squares.
    The sums come by block of time, and by leaf. `blocks` has their number and their length.
    `close` has the range of times in the Theiler window of each time.
    """
    dimension, size, psi = len(vectors.points) - 1, vectors.times.size, column.harmonic
    search = _search_for(tree, leaves, vectors, close, neighbors)
    found, rows = radii(search, 0, leaves.size), tree.rows[leaves].reshape(-1)
    by_block, by_leaf = np.zeros((5, blocks[0])), np.zeros((5, leaves.size))
    for query, row in enumerate(rows):
        if row < 0:
            continue
        radius, joint_radius, near_inputs = found[0, query], found[1, query], found[2, query]
        excluded = search.excluded[0, query], search.excluded[1, query]
        partners = psi[size - (excluded[1] - excluded[0])]
        inputs = psi[neighbors - 1] + (dimension - 1) * partners
        for term in range(dimension):
            inputs -= psi[_count_within(column, vectors, term, row, radius, excluded)]
        near_target = _count_within(column, vectors, dimension, row, joint_radius, excluded)
        target = psi[neighbors - 1] + partners - psi[near_inputs] - psi[near_target]
        block = np.uint32(vectors.times[row]) // np.uint32(blocks[1]) % np.uint32(blocks[0])
        for moment, value in enumerate((1.0, inputs, target, inputs**2, target**2)):
            by_block[moment, block] += value
            by_leaf[moment, query // WIDTH] += value
    return by_block, by_leaf
