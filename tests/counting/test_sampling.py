"""`pairs: auto` on series past the budget, which is lowered here to keep them short."""

import numpy as np
import pytest

from lagsift import Entropy, LagSelection, OptimalEmbedding, PredictionError
from lagsift.analyses.lag_selection import plan as lag_selection
from lagsift.analyses.prediction_error import plan as prediction_error
from lagsift.counting import schedule
from lagsift.counting.samples import is_persistent
from lagsift.systems import autoregressive
from tests.support import analyse, plan

X = autoregressive(20_000, {0: 0.4, -2: 0.4}, seed=4)


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(schedule, "_EXACT_SECONDS", 0)
    monkeypatch.setattr(schedule, "_SAMPLE_SECONDS", 0.009)
    monkeypatch.setattr(schedule, "_ALWAYS_EXACT", 1000)


def test_the_papers_sizes_are_exact_and_a_million_values_are_not():
    million = np.resize(X, 1_000_000)
    assert plan(OptimalEmbedding(history=20), million[:50_000]).settings.pairs == "all"
    assert plan(OptimalEmbedding(), million).settings.pairs == "sampled"
    for spec in OptimalEmbedding(pairs="all"), OptimalEmbedding(theiler=998_000):
        assert plan(spec, million).settings.pairs == "all"


@pytest.mark.usefixtures("small_budget")
def test_a_sample_says_so_and_stays_within_its_errors():
    fields = {"of": {"x": [1]}, "given": {"x": [-2, 0]}}
    exact, sampled = (analyse(Entropy(pairs=pairs, **fields), X) for pairs in ("all", "auto"))
    assert (exact.settings.pairs, sampled.settings.pairs) == ("all", "sampled")
    assert [note.code for note in sampled.notes] == ["pairs_sampled"]
    assert sampled.rows[0] == exact.rows[0]
    assert sampled.rows[-1].total_pairs < exact.rows[-1].total_pairs / 4
    for ours, full in zip(sampled.rows, exact.rows, strict=True):
        assert abs(ours.conditional_entropy - full.conditional_entropy) < 3 * ours.standard_error
        assert ours.entropy_error >= full.entropy_error


@pytest.mark.usefixtures("small_budget")
def test_the_sample_follows_the_seed_and_not_the_threads():
    first = analyse(OptimalEmbedding(), X, threads=1)
    assert sum(row.embedding == {"x": [-2, 0]} for row in first.rows) >= 12
    assert analyse(OptimalEmbedding(), X, threads=3) == first
    assert analyse(OptimalEmbedding(seed=1), X).rows[-1].pairs != first.rows[-1].pairs


@pytest.mark.usefixtures("small_budget")
@pytest.mark.parametrize("period", [24, 300, 1440.5])
def test_a_sample_of_a_cycle_is_as_good_as_its_errors_say(period):
    x = np.sin(2 * np.pi * np.arange(X.size) / period) + 0.1 * X
    fields = {"of": {"x": [1]}, "given": {"x": [-1, 0]}}
    exact, sampled = (analyse(Entropy(pairs=pairs, **fields), x).rows for pairs in ("all", "auto"))
    misses = [
        (ours.conditional_entropy - full.conditional_entropy) / ours.standard_error
        for ours, full in zip(sampled, exact, strict=True)
        if ours.total_pairs < full.total_pairs
    ]
    assert len(misses) >= 10
    assert np.sqrt(np.mean(np.square(misses))) < 1


def test_slow_levels_and_slow_sizes_are_told_from_quick_ones():
    cycle = np.sin(np.arange(X.size) / 200)
    assert is_persistent(cycle + 0.1 * X)
    assert is_persistent(np.where(X > 2, np.nan, X * np.exp(3 * cycle)))
    assert not any(map(is_persistent, [X, X.round(), 1.0 * (X > 2), np.sin(np.arange(X.size))]))


def test_every_row_confirms_the_lags_of_the_sample(monkeypatch):
    monkeypatch.setattr(lag_selection, "MOST_ROWS", 5000)
    x = autoregressive(8000, {0: 0.4, -2: 0.3, -23: 0.15}, seed=5)
    auto, every = (analyse(LagSelection(history=30, pairs=p), x) for p in ("auto", "all"))
    assert auto.embedding == every.embedding == {"x": [-23, -2, 0]}
    assert auto.row_count <= 5000 < every.row_count


def test_prediction_errors_from_a_sample_of_rows(monkeypatch):
    monkeypatch.setattr(prediction_error, "_BUDGET_SECONDS", 0.2)
    exact, sampled = (
        analyse(PredictionError(epsilons=[0.5], pairs=pairs), X[:8000]) for pairs in ("all", "auto")
    )
    assert (exact.settings.sampled_rows, sampled.settings.pairs) == (None, "sampled")
    assert 2000 < sampled.settings.sampled_rows < 3000
    assert sampled.rows[0].rmse == pytest.approx(exact.rows[0].rmse, rel=0.05)
    assert sampled.rows[0].coverage == pytest.approx(exact.rows[0].coverage, abs=0.01)
