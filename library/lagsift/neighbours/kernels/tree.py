"""A k-d tree (Bentley, 1975) whose leaves are as wide as a vector register."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift.base.jit import inline, kernel
from lagsift.base.kernels.simd import WIDTH, load, repeat, store, total

Grid = NDArray[np.int32]
_Rows = NDArray[np.uint32]

EXTENT = 2**30
"""Coordinates are integers from 0 to below this."""
FAR = 2**31 - 1
"""Further from every coordinate than any other coordinate is."""

_SAMPLE = 16
_BATCH = 2**14
_EXTRA_AXIS_PENALTY = 32**2


class Tree(NamedTuple):
    """The root is node 1, and the children of node n are 2n and 2n + 1."""

    searched: int
    """How many axes, from the first, make the space that is searched. The rest are extra."""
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


def build_tree(points: Grid, searched: int) -> Tree:
    """Index `points`, axes by rows, for a search of the first `searched` axes."""
    axes, size = points.shape
    leaf_count = (size + WIDTH - 1) // WIDTH
    nodes = 2 << (leaf_count - 1).bit_length()
    # NumPy asks for huge pages and Numba does not, so Numba's would cost as much as the work.
    tree = Tree(
        searched,
        np.empty((leaf_count, axes, WIDTH), np.int32),
        np.empty((leaf_count, WIDTH), np.int32),
        np.empty(size, np.int32),
        np.zeros((nodes, 2), np.int32),
        np.empty((nodes, axes, 2), np.int32),
        np.full(nodes, -1, np.int32),
    )
    _fill(tree, points)
    return tree


@kernel
def _fill(tree: Tree, points: Grid) -> None:
    _, leaves, rows, places, spans, _, splits = tree
    axes, size = points.shape
    leaves[-1], rows[-1], spans[1, 1] = FAR, -1, size
    order = _split(tree, 1, points, _BATCH)
    # The points of each branch are copied together, so that its many small splits stay in cache.
    for node in np.flatnonzero((splits < 0) & (spans[:, 1] > 0)):
        first, end = spans[node, 0], spans[node, 1]
        own, batch = order[first:end], np.empty((axes, end - first), np.int32)
        for axis in range(axes):
            for index in range(own.size):
                batch[axis, index] = points[axis, own[index]]
        inner = _split(tree, int(node), batch, WIDTH)
        for index in range(own.size):
            leaf, lane = divmod(np.uint64(first + index), np.uint64(WIDTH))
            rows[leaf, lane], places[own[inner[index]]] = own[inner[index]], first + index
            for axis in range(axes):
                leaves[leaf, axis, lane] = batch[axis, inner[index]]
    _bounding_boxes(tree)


@kernel
def _split(tree: Tree, root: int, points: Grid, most: int) -> _Rows:
    """Split a node of these points until no part has more than `most`. Returns their order."""
    spans, splits, size, start = tree.spans, tree.splits, points.shape[1], tree.spans[root, 0]
    order, spare = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for row in range(size):
        order[row] = row
    values = np.empty(size + WIDTH, np.int32)
    node = root
    while True:
        first, end = spans[node, 0], spans[node, 1]
        if end - first > most:
            own = order[first - start : end - start]
            left = (own.size + WIDTH - 1) // (2 * WIDTH) * WIDTH
            splits[node] = _widest_axis(points, tree.searched, own)
            _partition(own, points[splits[node]], left, values, spare)
            spans[2 * node, 0], spans[2 * node, 1] = first, first + left
            spans[2 * node + 1, 0], spans[2 * node + 1, 1] = first + left, end
            node *= 2
            continue
        while node != root and node & 1:
            node >>= 1
        if node == root:
            return order
        node += 1


@inline
def _bounding_boxes(tree: Tree) -> None:
    """From the leaves up. This also gives each leaf's node its index."""
    _, leaves, _, _, spans, boxes, splits = tree
    for node in range(len(spans) - 1, 0, -1):
        first, size = spans[node, 0], spans[node, 1] - spans[node, 0]
        if size > WIDTH:
            for axis in range(leaves.shape[1]):
                boxes[node, axis, 0] = min(boxes[2 * node, axis, 0], boxes[2 * node + 1, axis, 0])
                boxes[node, axis, 1] = max(boxes[2 * node, axis, 1], boxes[2 * node + 1, axis, 1])
        elif size:
            leaf = np.uint32(first // WIDTH)
            splits[node] = ~np.int64(leaf)
            for axis in range(leaves.shape[1]):
                low, high = np.int32(FAR), np.int32(0)
                for lane in range(size):
                    value = leaves[leaf, axis, lane]
                    low, high = min(low, value), max(high, value)
                boxes[node, axis, 0], boxes[node, axis, 1] = low, high


@inline
def _widest_axis(points: Grid, searched: int, rows: _Rows) -> int:
    """The axis along which a sample of the rows varies most.

    A split on an extra axis does nothing for the searched ones, so it must be much the widest.
    """
    widest, most = 0, -1.0
    for axis in range(len(points)):
        summed = squares = 0.0
        for index in range(_SAMPLE):
            value = float(points[axis, rows[index * (rows.size // _SAMPLE)]])
            summed, squares = summed + value, squares + value * value
        variance = _SAMPLE * squares - summed * summed
        if variance > most * (1 if axis < searched else _EXTRA_AXIS_PENALTY):
            widest, most = axis, variance
    return widest


@inline
def _partition(rows: _Rows, coordinates: Grid, left: int, values: Grid, spare: _Rows) -> None:
    """Put the `left` rows with the least coordinates first. Each side keeps its order."""
    least, most = np.int32(FAR), np.int32(0)
    for index in range(rows.size):
        values[index] = value = coordinates[rows[index]]
        least, most = min(least, value), max(most, value)
    store(values, rows.size, repeat(FAR))
    cut, below = _threshold(values, rows.size, left, int(least), int(most) + 1)
    # Rows that tie with the cut fill what room is left.
    for index in range(rows.size):
        if below == left:
            break
        if values[index] == cut:
            values[index], below = cut - 1, below + 1
    before = np.uint64(0)
    for index in range(rows.size):
        is_left = values[index] < cut
        spare[before if is_left else np.uint64(left + index) - before] = rows[index]
        before += np.uint64(is_left)
    for index in range(rows.size):
        rows[index] = spare[index]


@inline
def _threshold(values: Grid, size: int, left: int, low: int, high: int) -> tuple[int, int]:
    """A value with `left` of the values below it, or fewer if it is tied; and how many are.

    Counting in lanes is so quick that a search by counts beats a quickselect, which moves rows.
    """
    below, below_high, turn = 0, size, 0
    while below < left and high - low > 1:
        # Interpolation suits an even density, and halving bounds the turns for any other.
        share = 0.5 if turn % 3 == 2 else (left - below) / (below_high - below)
        middle, counts = low + max(int(share * (high - low)), 1), repeat(0)
        for first in range(0, size, WIDTH):
            counts = counts + (load(values, first) < middle)
        count, turn = total(counts), turn + 1
        low, below = (middle, count) if count <= left else (low, below)
        high, below_high = (high, below_high) if count <= left else (middle, count)
    return low, below
