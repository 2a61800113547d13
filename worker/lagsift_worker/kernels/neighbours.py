"""Exact nearest neighbours in the maximum norm.

A whole leaf of queries walks the tree together, one query to a lane. They lie close to each other,
so they need much the same leaves, and each keeps its least distances in order without a branch.

    library, queries = build_tree(known, len(known)), build_tree(asked, len(asked))
    search = Search(library, queries, excluded, neighbors=10)
    rows, distances = nearest(search, 0, len(queries.leaves))

The kernels take a range of the queries' leaves, so that long work can be cut into chunks, and
answer in the order of `queries.rows`.
"""

from typing import NamedTuple

import numpy as np

from lagsift_core.arrays import Ints
from lagsift_worker.kernels.jit import inline, kernel
from lagsift_worker.kernels.lanes import WIDTH, Lanes, load, repeat, scratch, store, total
from lagsift_worker.kernels.tree import FAR, Grid, Tree

_CACHE_LINE = 64
_DEEPEST = 64


class Search(NamedTuple):
    """For each point of `queries`, the `neighbors` nearest points of `library`."""

    library: Tree
    queries: Tree
    """Often the library itself."""
    excluded: Ints
    """(First, end) by the rows of the queries: the library's rows that are too close in time.
    Each query must be left at least `neighbors` rows."""
    neighbors: int


class _Trail(NamedTuple):
    """What a walk leaves behind: the leaves that may hold a neighbour, and the distances there."""

    leaves: Grid
    distances: Grid
    """Flat: leaves by their points by queries."""
    pending: Grid
    """The nodes still to visit."""
    lanes: Grid
    """Room to put lanes together, or take them apart, one at a time."""


@kernel
def nearest(search: Search, first: int, end: int) -> tuple[Grid, Grid]:
    """The rows of each query's neighbours, in no order, and their distances on the searched axes.

    Both are queries by neighbours. Ties for the last place are settled the same way each time.
    """
    library, queries, _, count = search
    size = int(np.sum(queries.rows[first:end] >= 0))
    rows, distances = np.empty((size, count), np.int32), np.empty((size, count), np.int32)
    trail = _new_trail(library)
    for home in range(first, end):
        radius, _joint_radius, length = _walk(search, home, trail)
        store(trail.lanes, 0, radius)
        for query in range((home - first) * WIDTH, min((home - first + 1) * WIDTH, size)):
            lane, front, back = query % WIDTH, 0, count - 1
            for point in range(length * WIDTH):
                distance = trail.distances[point * WIDTH + lane]
                if distance < trail.lanes[0, lane]:
                    place, front = front, front + 1
                elif distance == trail.lanes[0, lane] and front <= back:
                    # Ties fill from the back, where a nearer point may still take their place.
                    place, back = back, back - 1
                else:
                    continue
                rows[query, place] = library.rows[trail.leaves[point // WIDTH], point % WIDTH]
                distances[query, place] = distance
    return rows, distances


@kernel
def radii(search: Search, first: int, end: int) -> Grid:
    """What Kraskov's estimators need, as three rows by the queries, padding included.

    They are the distance to the last neighbour over the searched axes; the same over all the axes;
    and how many points are strictly nearer than the latter over the searched axes.
    """
    found = np.empty((3, (end - first) * WIDTH), np.int32)
    trail = _new_trail(search.library)
    for home in range(first, end):
        radius, joint_radius, length = _walk(search, home, trail)
        inside = repeat(0)
        for point in range(length * WIDTH):
            inside = inside + (load(trail.distances, point * WIDTH) < joint_radius)
        for row, lanes in enumerate((radius, joint_radius, inside)):
            store(found[row], (home - first) * WIDTH, lanes)
    return found


@kernel
def _walk(search: Search, home: int, trail: _Trail) -> tuple[Lanes, Lanes, int]:
    """Search for the queries of leaf `home`.

    Returns the distance to the last neighbour over the searched axes, the same over all the axes,
    and the length of the trail. Carried axes can only add distance, so one walk serves both.
    """
    library, queries, _, count = search
    searched, axes = library.boxes.shape[1], library.leaves.shape[1]
    tile, query, least, joint = scratch(WIDTH), scratch(axes), scratch(count), scratch(count)
    for axis in range(axes):
        query[axis] = load(queries.leaves, (home * axes + axis) * WIDTH)
    for rank in range(count):
        # Padding starts with its neighbours at 0, and so never asks for a leaf.
        least[rank] = joint[rank] = (repeat(0) <= load(queries.rows, home * WIDTH)) * FAR
    first, end = _excluded(search, home, trail.lanes)

    length, depth, trail.pending[0] = 0, 1, 1
    while depth:
        depth -= 1
        node = np.uint32(trail.pending[depth])
        if not total(_box_distance(query, library.boxes, node) < joint[count - 1]):
            continue
        split = library.splits[node]
        if split >= 0:
            side = queries.leaves[home, split, 0] >= library.boxes[2 * node + 1, split, 0]
            trail.pending[depth], trail.pending[depth + 1] = 2 * node + 1 - side, 2 * node + side
            depth += 2
            continue

        leaf = np.uint32(~split)
        for point in range(WIDTH):
            row = library.rows[leaf, point]
            tile[point] = ((first <= row) & (row < end)) * FAR
        _widen(tile, query, library.leaves, leaf, 0, searched)
        if _any_nearer(tile, joint[count - 1]):
            for point in range(WIDTH):
                store(trail.distances, (length * WIDTH + point) * WIDTH, tile[point])
            _keep_least(least, count, tile)
            for point in range(WIDTH):
                tile[point] = load(trail.distances, (length * WIDTH + point) * WIDTH)
            _widen(tile, query, library.leaves, leaf, searched, axes)
            _keep_least(joint, count, tile)
            trail.leaves[length] = leaf
            length += 1
    return least[count - 1], joint[count - 1], length


@inline
def _new_trail(library: Tree) -> _Trail:
    room = np.empty((library.rows.size + 1) * WIDTH, np.int32)
    aligned = room[-np.int64(room.ctypes.data) % _CACHE_LINE // room.itemsize :]
    leaves, pending = np.empty(len(library.rows), np.int32), np.empty(_DEEPEST, np.int32)
    return _Trail(leaves, aligned, pending, np.empty((2, WIDTH), np.int32))


@inline
def _excluded(search: Search, home: int, room: Grid) -> tuple[Lanes, Lanes]:
    for lane in range(WIDTH):
        row = search.queries.rows[home, lane]
        room[0, lane], room[1, lane] = search.excluded[0, row], search.excluded[1, row]
    return load(room, 0), load(room, WIDTH)


@inline
def _box_distance(query: Lanes, boxes: Grid, node: np.uint32) -> Lanes:
    distance = repeat(0)
    for axis in range(boxes.shape[1]):
        outside = max(boxes[node, axis, 0] - query[axis], query[axis] - boxes[node, axis, 1])
        distance = max(distance, outside)
    return distance


@inline
def _widen(tile: Lanes, query: Lanes, leaves: Grid, leaf: np.uint32, first: int, end: int) -> None:
    """Take axes `first` up to `end` into the distances from each point of a leaf to the queries."""
    for axis in range(np.uint32(first), np.uint32(end)):
        for point in range(WIDTH):
            tile[point] = max(tile[point], abs(query[axis] - leaves[leaf, axis, point]))


@inline
def _any_nearer(tile: Lanes, bound: Lanes) -> bool:
    least = tile[0]
    for point in range(1, WIDTH):
        least = min(least, tile[point])
    return bool(total(least < bound))


@inline
def _keep_least(least: Lanes, count: int, tile: Lanes) -> None:
    """Sort the distances of `tile` into the `count` least so far. This spoils the tile."""
    if _any_nearer(tile, least[count - 1]):
        for rank in range(count):
            kept = least[rank]
            for point in range(WIDTH):
                kept, tile[point] = min(kept, tile[point]), max(kept, tile[point])
            least[rank] = kept
