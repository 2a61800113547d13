"""Kraskov's first estimator of mutual information, for the delay vectors of one column."""

from typing import NamedTuple

import numpy as np

from lagsift_core.arrays import Bools, Floats, Ints
from lagsift_worker.kernels.jit import inline, kernel
from lagsift_worker.kernels.lanes import WIDTH, load, total
from lagsift_worker.kernels.neighbours import Search, radii
from lagsift_worker.kernels.tree import EXTENT, FAR, Grid

BLOCKS = 32

_LANE_NUMBERS = np.arange(WIDTH, dtype=np.int32)


class Column(NamedTuple):
    """A column, sorted once for every term of every delay vector."""

    values: Grid
    order: Ints
    """The steps, by value."""
    ascending: Grid
    """The values in that order, padded with FAR."""
    buckets: Grid
    """How many values lie below each multiple of 2 ** `shift`."""
    shift: int
    harmonic: Floats
    """1 + 1/2 + ... + 1/n for each count n: psi(n + 1), up to a constant that cancels."""


class Vectors(NamedTuple):
    """Delay vectors. The last term is the target."""

    steps: Ints
    """The step of each row."""
    points: Grid
    """Terms by rows."""
    below: Grid
    """For each term, how many of its rows lie before each place in the sorted column."""


def sort_column(values: Grid) -> Column:
    order = np.argsort(values)
    ascending = np.append(values[order], np.full(WIDTH, FAR, np.int32))
    shift = (EXTENT // values.size).bit_length() - 1
    sizes = np.bincount((values >> shift) + 1, minlength=(EXTENT >> shift) + 2)
    harmonic = np.append(0.0, np.cumsum(1 / np.arange(1, values.size)))
    return Column(values, order, ascending, np.cumsum(sizes, dtype=np.int32), shift, harmonic)


@kernel
def embed(column: Column, is_row: Bools, offsets: Ints) -> Vectors:
    length = is_row.size
    steps, size = np.empty(length, np.int64), 0
    for step in range(length):
        steps[size] = step
        size += is_row[step]
    # The spare room lets a load of lanes start at the very last value.
    points = np.empty(offsets.size * size + WIDTH, np.int32)[:-WIDTH].reshape(offsets.size, size)
    below = np.empty((offsets.size, length + 1), np.int32)
    for term, offset in enumerate(offsets):
        for row in range(size):
            points[term, row] = column.values[np.uint64(steps[row] + offset)]
        below[term, 0] = count = 0
        for place in range(length):
            # A step that wraps round is never a row: its term would lie outside the series.
            step = column.order[place] - offset
            count += is_row[step - length * (step >= length)]
            below[term, place + 1] = count
    return Vectors(steps[:size], points, below)


@inline
def _place(column: Column, value: int) -> np.uint32:
    """How many of the column's values lie below this one."""
    value = min(max(value, 0), EXTENT)
    bucket = np.uint32(value >> column.shift)
    low, high = np.int64(column.buckets[bucket]), np.int64(column.buckets[bucket + 1])
    while high - low > WIDTH:
        middle = (low + high) >> 1
        low, high = (middle, high) if column.ascending[middle] < value else (low, middle)
    return np.uint32(low + total(load(column.ascending, low) < value))


@inline
def _count_within(
    column: Column, vectors: Vectors, excluded: Ints, term: int, row: np.uint32, radius: int
) -> np.uint32:
    """How many rows that are not excluded lie strictly within `radius` of this one, in one term."""
    _, points, below = vectors
    value, radius, end = points[term, row], max(radius, 1), excluded[1, row]
    count = below[term, _place(column, value + radius)]
    count -= below[term, _place(column, value - radius + 1)]
    for first in range(excluded[0, row], end, WIDTH):
        near = abs(load(points, term * points.shape[1] + first) - value) < radius
        count -= total(near & (load(_LANE_NUMBERS, 0) < end - first))
    return np.uint32(count)


@kernel
def information_sums(
    column: Column, vectors: Vectors, search: Search, block_steps: int, first: int, end: int
) -> Floats:
    """Over the rows in leaves `first` up to `end`: their number, and the sums of their terms of
    Simon & Verleysen's Eq. 3 and Eq. 4. Each is split into BLOCKS by runs of `block_steps` steps.
    """
    dimension, size = len(vectors.points) - 1, vectors.steps.size
    excluded, psi = search.excluded, column.harmonic
    found = radii(search, first, end)
    rows = search.queries.rows.reshape(-1)[first * WIDTH : min(end * WIDTH, size)]
    sums = np.zeros((3, BLOCKS))
    for query in range(rows.size):
        row = np.uint32(rows[query])
        radius, joint_radius, near_inputs = found[0, query], found[1, query], found[2, query]
        partners = psi[size - (excluded[1, row] - excluded[0, row])]
        among_inputs = psi[search.neighbors - 1] + (dimension - 1) * partners
        for term in range(dimension):
            among_inputs -= psi[_count_within(column, vectors, excluded, term, row, radius)]
        near_target = _count_within(column, vectors, excluded, dimension, row, joint_radius)
        block = np.uint32(vectors.steps[row]) // np.uint32(block_steps) % BLOCKS
        sums[0, block] += 1
        sums[1, block] += among_inputs
        sums[2, block] += psi[search.neighbors - 1] + partners - psi[near_inputs] - psi[near_target]
    return sums
