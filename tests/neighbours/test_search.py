"""The search against the full table of distances. On integers the two must agree exactly."""

import numpy as np
import pytest

from lagsift.neighbours.kernels.search import Search, nearest, radii
from lagsift.neighbours.kernels.tree import EXTENT, build_tree
from tests.naive import neighbours as naive

SHAPES = {
    "uniform": lambda random, size: random.random(size),
    "heavy tails": lambda random, size: random.standard_cauchy(size),
    "ties": lambda random, size: random.integers(4, size=size),
    "mostly dry": lambda random, size: (
        random.random(size) ** np.where(random.random(size) < 0.9, 9, 1)
    ),
    "in order": lambda random, size: np.cumsum(random.random(size), axis=0),
}


def cloud(random, shape, rows, axes):
    points = SHAPES[shape](random, (rows, axes))
    return ((points - points.min()) / np.ptp(points) * (EXTENT - 1)).astype(np.int32)


def windows(random, queries, size, neighbors):
    """A range of excluded rows for each query, and the same as a table of eligible rows."""
    first = random.integers(size, size=queries)
    widest = random.choice([1, min(30, size - neighbors), size - neighbors])
    end = np.minimum(first + random.integers(widest + 1, size=queries), size)
    rows = np.arange(size)
    return np.array([first, end]), (rows < first[:, None]) | (rows >= end[:, None])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_tree_of_several_batches_holds_every_point_in_tight_boxes_that_do_not_overlap(shape):
    points = cloud(np.random.default_rng(0), shape, 40_001, 3)
    tree = build_tree(points.T.copy(), 2)
    ordered = tree.leaves.swapaxes(1, 2).reshape(-1, 3)
    np.testing.assert_array_equal(ordered[tree.places], points)
    np.testing.assert_array_equal(tree.rows.ravel()[tree.places], np.arange(len(points)))
    for node in np.flatnonzero(tree.spans[:, 1]):
        own = ordered[slice(*tree.spans[node])]
        assert tree.boxes[node].T.tolist() == [own.min(axis=0).tolist(), own.max(axis=0).tolist()]
        if (axis := tree.splits[node]) >= 0:
            assert tree.boxes[2 * node, axis, 1] <= tree.boxes[2 * node + 1, axis, 0]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [5, 16, 17, 33, 257, 1000])
def test_radii_and_counts_equal_the_twin(shape, size):
    random = np.random.default_rng([size, len(shape)])
    for searched, carried in (1, 1), (2, 1), (3, 2), (7, 0):
        neighbors = int(random.integers(1, min(size, 20)))
        points = cloud(random, shape, size, searched + carried)
        excluded, eligible = windows(random, size, size, neighbors)
        tree = build_tree(points.T.copy(), searched)

        found = radii(Search(tree, tree, excluded, neighbors), 0, len(tree.leaves))

        table = naive.distances(points[:, :searched], points[:, :searched], eligible)
        joint = naive.radius(naive.distances(points, points, eligible), neighbors)
        expected = naive.radius(table, neighbors), joint, naive.count_within(table, joint)
        np.testing.assert_array_equal(found[:, tree.places], expected)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("size", "asked", "axes", "neighbors"), [(20, 1, 1, 19), (700, 90, 3, 40)])
def test_nearest_rows_of_other_queries_equal_the_twin(shape, size, asked, axes, neighbors):
    random = np.random.default_rng([size, len(shape)])
    known, points = np.split(cloud(random, shape, size + asked, axes), [size])
    excluded, eligible = windows(random, asked, size, neighbors)
    library, queries = build_tree(known.T.copy(), axes), build_tree(points.T.copy(), axes)
    search = Search(library, queries, excluded, neighbors)

    chunks = [nearest(search, leaf, leaf + 1) for leaf in range(len(queries.leaves))]
    rows, distances = np.concatenate(chunks, axis=1)[:, queries.places]

    table = naive.distances(points, known, eligible)
    np.testing.assert_array_equal(np.sort(distances), np.sort(table)[:, :neighbors])
    np.testing.assert_array_equal(np.take_along_axis(table, rows, axis=1), distances)
    assert np.diff(np.sort(rows)).all()
