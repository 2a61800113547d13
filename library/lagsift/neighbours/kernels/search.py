"""Exact nearest neighbours in the maximum norm.

A whole leaf of queries traverses the tree together, one query to a SIMD lane, as in packet ray
tracing (Wald et al., 2001). They lie close to each other, so they need much the same leaves, and
each keeps its least distances in order without a branch.

    library, queries = build_tree(known, len(known)), build_tree(asked, len(asked))
    search = Search(library, queries, excluded, neighbors=10)
    rows, distances = nearest(search, 0, len(queries.leaves))

The kernels take a range of the queries' leaves, so that long work can be cut into chunks, and
answer in the order of `queries.rows`.
"""

from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.jit import inline, kernel
from lagsift.base.kernels.simd import WIDTH, Lanes, aligned, load, repeat, scratch, store, total
from lagsift.neighbours.kernels.tree import FAR, Grid, Tree


class Search(NamedTuple):
    """For each point of `queries`, the `neighbors` nearest points of `library`."""

    library: Tree
    queries: Tree
    """Often the library itself."""
    excluded: Ints
    """(First, end) by the rows of the queries: the library's rows that are too close in time.
    See `theiler_ranges`. Each query must be left at least `neighbors` rows."""
    neighbors: int


class _Workspace(NamedTuple):
    """What a traversal records: the leaves that may hold a neighbour, and the distances there."""

    leaves: Grid
    distances: Grid
    """Flat: leaves by their points by queries."""
    pruned: Grid
    """The nodes that hold no neighbour, but may hold points within the joint radius."""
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
    work = _new_workspace(library)
    for packet in range(first, end):
        radius, _joint_radius, length, _pruned = _traverse(search, packet, work)
        store(work.lanes, 0, radius)
        for query in range((packet - first) * WIDTH, min((packet - first + 1) * WIDTH, size)):
            lane, front, back = query % WIDTH, 0, count - 1
            for point in range(length * WIDTH):
                distance = work.distances[point * WIDTH + lane]
                if distance < work.lanes[0, lane]:
                    place, front = front, front + 1
                elif distance == work.lanes[0, lane] and front <= back:
                    # Ties fill from the back, where a nearer point may still take their place.
                    place, back = back, back - 1
                else:
                    continue
                rows[query, place] = library.rows[work.leaves[point // WIDTH], point % WIDTH]
                distances[query, place] = distance
    return rows, distances


@kernel
def radii(search: Search, first: int, end: int) -> Grid:
    """What the estimators of Kraskov et al. need, as three rows by the queries, padding included.

    They are the distance to the last neighbour over the searched axes; the same over all the axes;
    and how many points are strictly nearer than the latter over the searched axes.
    """
    found = np.empty((3, (end - first) * WIDTH), np.int32)
    work = _new_workspace(search.library)
    for packet in range(first, end):
        radius, joint_radius, length, pruned = _traverse(search, packet, work)
        inside = _count_pruned(search, packet, work, pruned, joint_radius)
        for point in range(length * WIDTH):
            inside = inside + (load(work.distances, point * WIDTH) < joint_radius)
        for row, lanes in enumerate((radius, joint_radius, inside)):
            store(found[row], (packet - first) * WIDTH, lanes)
    return found


@kernel
def _traverse(search: Search, packet: int, work: _Workspace) -> tuple[Lanes, Lanes, int, int]:
    """Search for the queries of leaf `packet`, over the searched axes and over all axes at once.

    Returns the two distances to the last neighbour, and how many leaves and pruned nodes it left
    in the workspace.
    """
    library, queries, _, count = search
    searched, axes = library.searched, library.leaves.shape[1]
    tile, query, least, joint = scratch(WIDTH), scratch(axes), scratch(count), scratch(count)
    first, end = _load_queries(search, packet, query, work.lanes)
    for rank in range(count):
        # Padding starts with its neighbours at 0, and so never asks for a leaf.
        least[rank] = joint[rank] = (repeat(0) <= load(queries.rows, packet * WIDTH)) * FAR

    length, pruned, depth, work.pending[0] = 0, 0, 1, 1
    while depth:
        depth -= 1
        node = np.uint32(work.pending[depth])
        gap = _box_nearest(query, library.boxes, node, 0, searched)
        joint_gap = max(gap, _box_nearest(query, library.boxes, node, searched, axes))
        if not total((gap < least[count - 1]) | (joint_gap < joint[count - 1])):
            work.pruned[pruned] = node
            pruned += total(gap < joint[count - 1]) > 0
            continue
        split = library.splits[node]
        if split >= 0:
            side = queries.leaves[packet, split, 0] >= library.boxes[2 * node + 1, split, 0]
            work.pending[depth], work.pending[depth + 1] = 2 * node + 1 - side, 2 * node + side
            depth += 2
            continue

        leaf = np.uint32(~split)
        _leaf_distances(tile, query, first, end, library, leaf)
        if _any_nearer(tile, joint[count - 1]):
            for point in range(WIDTH):
                store(work.distances, (length * WIDTH + point) * WIDTH, tile[point])
            _keep_least(least, count, tile)
            for point in range(WIDTH):
                tile[point] = load(work.distances, (length * WIDTH + point) * WIDTH)
            _add_axes(tile, query, library.leaves, leaf, searched, axes)
            _keep_least(joint, count, tile)
            work.leaves[length] = leaf
            length += 1
    return least[count - 1], joint[count - 1], length, pruned


@kernel
def _count_pruned(
    search: Search, packet: int, work: _Workspace, depth: int, radius: Lanes
) -> Lanes:
    """How many points of the pruned nodes lie strictly within `radius` over the searched axes.

    For a query that is an outlier on an extra axis, that can be most of the library. So a large
    node that lies wholly inside is counted without being opened.
    """
    library, pending = search.library, work.pruned
    tile, query = scratch(WIDTH), scratch(library.leaves.shape[1])
    first, end = _load_queries(search, packet, query, work.lanes)
    # Smaller nodes are quicker to open than to clear of their excluded rows.
    large = 4 * WIDTH + total(end - first) // WIDTH
    inside = repeat(0)
    while depth:
        depth -= 1
        node = np.uint32(pending[depth])
        touched = _box_nearest(query, library.boxes, node, 0, library.searched) < radius
        if not total(touched):
            continue
        size = library.spans[node, 1] - library.spans[node, 0]
        if size <= WIDTH:
            _leaf_distances(tile, query, first, end, library, np.uint32(~library.splits[node]))
            for point in range(WIDTH):
                inside = inside + (tile[point] < radius)
        elif size < large or total(touched & (radius <= _box_farthest(query, library, node))):
            pending[depth], pending[depth + 1] = 2 * node, 2 * node + 1
            depth += 2
        else:
            inside = inside + touched * _eligible(search, packet, node, work.lanes)
    return inside


@inline
def _new_workspace(library: Tree) -> _Workspace:
    leaves = len(library.leaves)
    return _Workspace(
        np.empty(leaves, np.int32),
        aligned(leaves * WIDTH * WIDTH, library.leaves),
        np.empty(leaves, np.int32),
        np.empty(leaves, np.int32),
        np.empty((2, WIDTH), np.int32),
    )


@inline
def _load_queries(search: Search, packet: int, query: Lanes, buffer: Grid) -> tuple[Lanes, Lanes]:
    """Put the coordinates in `query`, and return the range of excluded rows."""
    queries, axes = search.queries, search.queries.leaves.shape[1]
    for axis in range(axes):
        query[axis] = load(queries.leaves, (packet * axes + axis) * WIDTH)
    for lane in range(WIDTH):
        row = queries.rows[packet, lane]
        buffer[0, lane], buffer[1, lane] = search.excluded[0, row], search.excluded[1, row]
    return load(buffer, 0), load(buffer, WIDTH)


@inline
def _eligible(search: Search, packet: int, node: np.uint32, buffer: Grid) -> Lanes:
    """For each query, how many of the node's points are not excluded."""
    first, end = search.library.spans[node, 0], search.library.spans[node, 1]
    for lane in range(WIDTH):
        row, close = search.queries.rows[packet, lane], 0
        for other in range(np.uint32(search.excluded[0, row]), np.uint32(search.excluded[1, row])):
            close += (first <= search.library.places[other]) & (search.library.places[other] < end)
        buffer[0, lane] = end - first - close
    return load(buffer, 0)


@inline
def _box_nearest(query: Lanes, boxes: Grid, node: np.uint32, first: int, end: int) -> Lanes:
    """The distance to the nearest point of the node's box, over axes `first` up to `end`."""
    gap = repeat(0)
    for axis in range(np.uint32(first), np.uint32(end)):
        low, high = boxes[node, axis, 0], boxes[node, axis, 1]
        gap = max(gap, max(low - query[axis], query[axis] - high))
    return gap


@inline
def _box_farthest(query: Lanes, library: Tree, node: np.uint32) -> Lanes:
    """The distance to the furthest point of the node's box, over the searched axes."""
    reach = repeat(0)
    for axis in range(library.searched):
        low, high = library.boxes[node, axis, 0], library.boxes[node, axis, 1]
        reach = max(reach, max(query[axis] - low, high - query[axis]))
    return reach


@inline
def _leaf_distances(
    tile: Lanes, query: Lanes, first: Lanes, end: Lanes, library: Tree, leaf: np.uint32
) -> None:
    """The distances from each point of a leaf to the queries; FAR for the excluded rows."""
    for point in range(WIDTH):
        row = library.rows[leaf, point]
        tile[point] = ((first <= row) & (row < end)) * FAR
    _add_axes(tile, query, library.leaves, leaf, 0, library.searched)


@inline
def _add_axes(
    tile: Lanes, query: Lanes, leaves: Grid, leaf: np.uint32, first: int, end: int
) -> None:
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
    """Sort the distances of `tile` into the `count` least so far. This overwrites the tile."""
    if _any_nearer(tile, least[count - 1]):
        for rank in range(count):
            kept = least[rank]
            for point in range(WIDTH):
                kept, tile[point] = min(kept, tile[point]), max(kept, tile[point])
            least[rank] = kept
