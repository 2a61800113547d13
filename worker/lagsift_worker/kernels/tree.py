"""A k-d tree whose leaves are as wide as a vector register."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift_core.arrays import Ints
from lagsift_worker.kernels.jit import inline, kernel
from lagsift_worker.kernels.lanes import WIDTH

Grid = NDArray[np.int32]

EXTENT = 2**30
"""Coordinates are integers from 0 to below this."""
FAR = 2**31 - 1
"""Further from every coordinate than any other coordinate is."""

_SAMPLE = 16
_CARRIED_DISCOUNT = 32**2


class Tree(NamedTuple):
    """The root is node 1, and the children of node n are 2n and 2n + 1."""

    searched: int
    """How many axes, from the first, make the space that is searched. The rest are carried."""
    leaves: Grid
    """Leaves by axes by lanes. The last leaf is padded with points at FAR."""
    rows: Grid
    """Leaves by lanes: the row that each point came from; -1 for padding."""
    places: Grid
    """The inverse of `rows`: where each row went, counting lanes from the first leaf."""
    spans: Grid
    """Nodes by (first, end): the places that each holds."""
    boxes: Grid
    """Nodes by axes by (lowest, highest)."""
    splits: Grid
    """The axis along which each node is split; for a leaf, the complement of its index."""


@kernel
def build_tree(points: Grid, searched: int) -> Tree:
    """Index `points`, axes by rows, for a search of the first `searched` axes."""
    axes, size = points.shape
    leaf_count = (size + WIDTH - 1) // WIDTH
    nodes = 2 << int(np.ceil(np.log2(leaf_count)))
    _, leaves, rows, _, spans, boxes, splits = tree = Tree(
        searched,
        np.empty((leaf_count, axes, WIDTH), np.int32),
        np.empty((leaf_count, WIDTH), np.int32),
        np.empty(size, np.int32),
        np.zeros((nodes, 2), np.int32),
        np.empty((nodes, axes, 2), np.int32),
        np.empty(nodes, np.int32),
    )
    leaves[-1], rows[-1] = FAR, -1

    # The low half of a key is its row. The high half is its coordinate on the axis being split.
    keys = np.arange(size)
    spans[1, 1] = size
    for node in range(1, nodes):
        first, end = spans[node, 0], spans[node, 1]
        own = keys[first:end]
        if own.size > WIDTH:
            left = (own.size + WIDTH - 1) // (2 * WIDTH) * WIDTH
            splits[node] = _widest_axis(points, searched, own)
            _partition(own, points[splits[node]], left)
            spans[2 * node, 0], spans[2 * node, 1] = first, first + left
            spans[2 * node + 1, 0], spans[2 * node + 1, 1] = first + left, end
        elif own.size:
            _fill_leaf(tree, node, first // WIDTH, points, own)

    for node in range(nodes // 2 - 1, 0, -1):
        if splits[node] >= 0:
            for axis in range(axes):
                boxes[node, axis, 0] = min(boxes[2 * node, axis, 0], boxes[2 * node + 1, axis, 0])
                boxes[node, axis, 1] = max(boxes[2 * node, axis, 1], boxes[2 * node + 1, axis, 1])
    return tree


@inline
def _widest_axis(points: Grid, searched: int, keys: Ints) -> int:
    """The axis along which a sample of the rows varies most.

    A split on a carried axis does nothing for the searched ones, so it must be much the widest.
    """
    widest, most = 0, -1.0
    for axis in range(len(points)):
        summed = squares = 0.0
        for index in range(_SAMPLE):
            value = float(points[axis, np.uint32(keys[index * (keys.size // _SAMPLE)])])
            summed, squares = summed + value, squares + value * value
        variance = _SAMPLE * squares - summed * summed
        if variance > most * (1 if axis < searched else _CARRIED_DISCOUNT):
            widest, most = axis, variance
    return widest


@inline
def _partition(keys: Ints, coordinates: Grid, left: int) -> None:
    """Put the `left` rows with the least coordinates first: a quickselect without branches.

    One row may end on the wrong side. That is harmless, since the boxes are measured afterwards.
    """
    for index in range(keys.size):
        row = np.uint32(keys[index])
        keys[index] = np.int64(coordinates[row]) << 32 | row
    first, end = 0, keys.size
    while first < left and end - first > 2:
        size = end - first
        a, b, c = keys[first + size // 6], keys[first + size // 2], keys[end - 1 - size // 6]
        pivot, below = max(min(a, b), min(max(a, b), c)), first
        for index in range(first, end):
            key = keys[np.uint64(index)]
            keys[np.uint64(index)], keys[np.uint64(below)] = keys[np.uint64(below)], key
            below += key < pivot
        first, end = (below, end) if below <= left else (first, below)


@inline
def _fill_leaf(tree: Tree, node: int, leaf: int, points: Grid, keys: Ints) -> None:
    tree.splits[node] = ~leaf
    for lane in range(keys.size):
        tree.rows[leaf, lane] = row = np.uint32(keys[lane])
        tree.places[row] = leaf * WIDTH + lane
    for axis in range(len(points)):
        low, high = FAR, 0
        for lane in range(keys.size):
            tree.leaves[leaf, axis, lane] = value = points[axis, np.uint32(keys[lane])]
            low, high = min(low, value), max(high, value)
        tree.boxes[node, axis, 0], tree.boxes[node, axis, 1] = low, high
