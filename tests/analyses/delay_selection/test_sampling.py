"""`pairs: auto` past the budget, which is lowered here to keep the series short."""

import numpy as np
import pytest
from pydantic import TypeAdapter

from lagsift import DelaySelection, systems
from lagsift.analyses.delay_selection import plan as delay_selection
from lagsift.analyses.delay_selection.kernels import embed, information_sums, sort_column
from lagsift.analyses.delay_selection.run import DelaySelectionAnalysis
from lagsift.base import parallel
from lagsift.neighbours.kernels.tree import EXTENT, build_tree
from tests.analyses.delay_selection.support import analyse, codes, estimates, field
from tests.naive.mutual_information import row_terms
from tests.support import as_series, plan

X = systems.autoregressive(20_000, {0: 0.4, -2: 0.4}, seed=4)
SERIES = {
    "noisy": lambda: X,
    "rounded": X.round,
    "periodic": lambda: np.sin(np.arange(X.size) / 6.1) + 0.1 * X,
    "smooth": lambda: systems.lorenz(X.size),
}


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(delay_selection, "_BUDGET_SECONDS", 0)
    monkeypatch.setattr(delay_selection, "_SAMPLE_SECONDS", 0)
    monkeypatch.setattr(delay_selection, "_ALWAYS_WHOLE", 100)


def both(result, name):
    return np.c_[field(result, f"input_{name}"), field(result, f"target_{name}")]


def test_some_leaves_have_the_terms_that_the_twin_gives_their_rows():
    values = np.random.default_rng(0).integers(EXTENT, size=500, dtype=np.int32)
    column, steps = sort_column(values), np.arange(500, dtype=np.int32)
    vectors = embed(column, np.arange(6, 499), steps[6:499], np.array([0, -3, -6, 1]))
    tree, close = build_tree(vectors.points, 3), np.c_[steps - 5, steps + 6].clip(0, 500)
    leaves = np.array([0, 7, 8, len(tree.leaves) - 1])

    by_block, by_leaf = information_sums(column, vectors, tree, close, 4, (32, 16), leaves)

    terms = row_terms(values.astype(float), 3, 3, theiler=5)
    lines = np.vstack([np.ones(terms.shape[1]), terms, terms**2])
    expected = [lines[:, rows[rows >= 0]].sum(axis=1) for rows in tree.rows[leaves]]
    np.testing.assert_allclose(by_leaf.T, expected, atol=1e-9)
    np.testing.assert_allclose(by_block.sum(axis=1), by_leaf.sum(axis=1))


@pytest.mark.parametrize(
    ("length", "spec", "sampled", "searched"),
    [
        (50_000, {"dimensions": [20]}, False, None),
        (250_000, {}, False, None),
        (1_000_000, {}, True, None),
        (1_000_000, {"dimensions": [2], "delays": [1]}, False, None),
        (3_000_000, {}, True, 1_000_000),
        (3_000_000, {"pairs": "all"}, False, None),
    ],
)
def test_what_is_sampled(length, spec, sampled, searched):
    settings = plan(DelaySelection(**spec), np.resize(X, length)).settings
    assert (settings.pairs == "sampled") == (settings.sampled_rows is not None) == sampled
    assert settings.thinned == (dict.fromkeys([2, 3, 5], searched) if searched else {})


@pytest.mark.usefixtures("small_budget")
@pytest.mark.parametrize("name", SERIES)
def test_a_sample_says_so_and_misses_by_about_its_errors(name):
    values, spec = SERIES[name](), {"delays": list(range(1, 9))}
    exact, sampled = (analyse(values, pairs=pairs, **spec) for pairs in ("all", "auto"))
    assert (exact.settings.sampled_rows, sampled.settings.sampled_rows) == (None, 2048)
    assert "rows_sampled" in codes(sampled)
    np.testing.assert_array_equal(field(sampled, "row_count"), field(exact, "row_count"))
    misses = (estimates(sampled) - estimates(exact)) / both(sampled, "error")
    assert 0.4 < np.sqrt(np.mean(misses**2)) < 1.2
    for ours, full in zip(sampled.best, exact.best, strict=True):
        assert full.delay in [None, *ours.within_error]


@pytest.mark.usefixtures("small_budget")
def test_a_sample_of_independent_data_stays_within_the_chance_level():
    result = analyse(np.random.default_rng(0).standard_normal(20_000))
    shares = estimates(result) / both(result, "chance_level")
    assert np.mean(np.abs(shares) < 1) > 0.93
    assert shares.std() > 0.3


@pytest.mark.usefixtures("small_budget")
def test_the_sample_follows_the_seed_and_not_the_threads_or_chunks(monkeypatch):
    first = analyse(X, delays=[1, 2])
    assert analyse(X, delays=[1, 2], threads=3) == first
    assert analyse(X, delays=[1, 2], seed=1).rows != first.rows
    monkeypatch.setattr(parallel, "_CHUNK_SECONDS", 1e-5)
    np.testing.assert_allclose(both(analyse(X, delays=[1, 2]), "error"), both(first, "error"))


@pytest.mark.usefixtures("small_budget")
def test_the_rows_of_a_very_long_series_with_gaps_are_thinned(monkeypatch):
    monkeypatch.setattr(delay_selection, "_ALWAYS_SEARCHED", 8000)
    result = analyse(np.where(X > 3, np.nan, X), dimensions=[2], delays=[1, 2, 3])
    assert (result.settings.thinned, result.best[0].delay) == ({2: 8000}, 2)
    assert set(field(result, "row_count")) == {8000}
    assert codes(result) == ["rows_sampled"]
    assert "up to 2,048 rows with a seeded sample of 8,000" in result.notes[0].message


@pytest.mark.usefixtures("small_budget")
def test_a_partial_result_passes_between_workers_unchanged():
    analysis = DelaySelectionAnalysis(plan(DelaySelection(), X), as_series(X))
    analysis.prepare(map)
    estimates, adapter = analysis.run_part((2, 1), map), TypeAdapter(analysis.partial_type)
    assert adapter.validate_json(adapter.dump_json(estimates)) == estimates
