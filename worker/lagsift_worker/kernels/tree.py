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


class Tree(NamedTuple):
    """The root is node 1, and the children of node n are 2n and 2n + 1."""

    leaves: Grid
    """Leaves by axes by lanes. The last leaf is padded with points at FAR."""
    rows: Grid
    """Leaves by lanes: the row that each point came from; -1 for padding."""
    boxes: Grid
    """Nodes by searched axes by (lowest, highest)."""
    splits: Grid
    """The axis along which each node is split; for a leaf, the complement of its index."""


@kernel
def build_tree(points: Grid, searched: int) -> Tree:
    """Index `points`, axes by rows, by the first `searched` axes. Any others are only carried."""
    axes, size = points.shape
    leaf_count = (size + WIDTH - 1) // WIDTH
    nodes = 2 << int(np.ceil(np.log2(leaf_count)))
    leaves, rows, boxes, splits = tree = Tree(
        np.empty((leaf_count, axes, WIDTH), np.int32),
        np.empty((leaf_count, WIDTH), np.int32),
        np.empty((nodes, searched, 2), np.int32),
        np.empty(nodes, np.int32),
    )
    leaves[-1], rows[-1] = FAR, -1

    # The low half of a key is its row. The high half is its coordinate on the axis being split.
    keys = np.arange(size)
    first, end = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    end[1] = size
    for node in range(1, nodes):
        own = keys[first[node] : end[node]]
        if own.size > WIDTH:
            left = (own.size + WIDTH - 1) // (2 * WIDTH) * WIDTH
            splits[node] = _widest_axis(points, searched, own)
            _partition(own, points[splits[node]], left)
            first[2 * node], end[2 * node + 1] = first[node], end[node]
            first[2 * node + 1] = end[2 * node] = first[node] + left
        elif own.size:
            _fill_leaf(tree, node, first[node] // WIDTH, points, own)

    for node in range(nodes // 2 - 1, 0, -1):
        if splits[node] >= 0:
            for axis in range(searched):
                boxes[node, axis, 0] = min(boxes[2 * node, axis, 0], boxes[2 * node + 1, axis, 0])
                boxes[node, axis, 1] = max(boxes[2 * node, axis, 1], boxes[2 * node + 1, axis, 1])
    return tree


@inline
def _widest_axis(points: Grid, searched: int, keys: Ints) -> int:
    """The axis along which a sample of the rows varies most."""
    widest, most = 0, -1
    for axis in range(searched):
        summed = squares = 0
        for index in range(_SAMPLE):
            # Four bits fewer keep the variance within 64 bits.
            value = points[axis, np.uint32(keys[index * (keys.size // _SAMPLE)])] >> 4
            summed, squares = summed + value, squares + value * value
        variance = _SAMPLE * squares - summed * summed
        if variance > most:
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
        tree.rows[leaf, lane] = np.uint32(keys[lane])
    for axis in range(len(points)):
        low, high = FAR, 0
        for lane in range(keys.size):
            tree.leaves[leaf, axis, lane] = value = points[axis, np.uint32(keys[lane])]
            low, high = min(low, value), max(high, value)
        if axis < tree.boxes.shape[1]:
            tree.boxes[node, axis, 0], tree.boxes[node, axis, 1] = low, high
