"""What other columns are credited with, the nearest misses, peaks and delays."""

import numpy as np
import pytest
from scipy.signal import lfilter

from benchmarks.network_systems import CONFOUNDED
from lagsift import OptimalEmbedding, systems
from lagsift.analyses.lag_selection.schema import LagSelectionResult
from lagsift.analyses.lag_selection.select import select_terms
from lagsift.series.rows import Term
from tests import support
from tests.analyses.lag_selection.support import analyse, scales_of

X, E = systems.autoregressive(1000, {0: 0.7}), systems.autoregressive(1000, {}, seed=1)
SHARED = [
    "A season",
    "A season in the spread too",
    "A straight trend",
    "Baselines, 300 groups of 10",
    "Baselines and spreads",
    "Correlated stations",
]


@pytest.mark.parametrize("case", SHARED)
def test_what_columns_share_makes_no_link_and_hides_none(case):
    alone, linked = (
        analyse(
            CONFOUNDED[case](np.random.default_rng(0), weight), target="a", inputs=["b"], history=4
        )
        for weight in (0, 0.3)
    )
    assert "b" not in alone.embedding
    assert linked.embedding["b"] == [-1]


def test_the_entry_point_allows_for_a_season_and_keeps_the_seasonal_lags():
    season = np.tile([3.0, 0, -2, 1, 0, -4, 2], 100)
    series = support.as_series({"x": season + E[:700], "u": season + 0.1 * E[::-1][:700]})
    candidates = [Term(column, -back) for column in "xu" for back in range(8)]
    options = {"theiler": 0, "seed": 0, "max_terms": 3, "rows": None, "paired": 5}
    terms = select_terms(
        series, Term("x", 1), candidates, scales_of(series), **options, parallel_map=map
    )
    assert Term("x", -6) in terms
    assert {term.column for term in terms} == {"x"}


@pytest.mark.parametrize("length", [5, 10, 100])
def test_baselines_are_no_memory_however_short_the_groups(length):
    rng, count = np.random.default_rng(length), 3000 // length
    result = analyse(
        np.repeat(rng.standard_normal(count), length) + rng.standard_normal(3000), [length] * count
    )
    assert result.embedding == {}
    assert result.summary.endswith("This allows for each group's baseline.")


def test_a_copy_is_not_credited_with_the_targets_own_past():
    assert analyse({"x": X, "copy": X}, target="x", inputs=["copy"], history=5).embedding == {
        "x": [0]
    }


def test_a_link_at_the_same_step_is_called_so():
    fields = {"target": "y", "inputs": ["x"], "history": 5}
    result = analyse({"x": X, "y": X + E}, **fields)
    assert [(row.column, row.lag, row.same_step) for row in result.evidence] == [("x", 1, True)]
    assert "same step (lag 0), and has no direction" in result.summary
    assert "depends on" not in result.summary
    assert not analyse({"x": X, "y": np.roll(X, 1) + E}, **fields).evidence[0].same_step


def test_alpha_lets_in_the_nearest_miss():
    columns, fields = (
        {"x": E + 0.08 * np.roll(X, 3), "u": X},
        {"target": "x", "inputs": ["u"], "history": 5},
    )
    strict = analyse(columns, alpha=1e-9, **fields)
    closest = strict.rejected[0]
    assert (strict.embedding, len(strict.rejected), closest.reason) == ({}, 5, "not_significant")
    assert closest.single_p_value < closest.p_value
    assert f"The closest is u {closest.lag} steps earlier" in strict.summary
    (row,) = analyse(columns, alpha=2 * closest.p_value, **fields).evidence
    assert (row.column, row.lag, row.p_value) == (
        "u",
        closest.lag,
        pytest.approx(closest.p_value, rel=0.2),
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_required_terms_figures_agree_with_its_verdict(seed):
    result = analyse(np.exp(systems.autoregressive(78, {0: 0.8}, seed)), required={"x": [0]})
    (row,) = (row for row in result.evidence if row.required)
    assert (row.changes is not None) == (row.p_value <= 0.005)
    assert row.p_value < 0.05 or row.information < 2 * row.standard_error


def test_tiny_p_values_are_printed_as_a_bound_and_stored_results_gain_their_lags():
    result = analyse(X, history=3, lead=2)
    assert "< 1e-10" in str(result)
    stored = result.model_dump(exclude={"rejected": True, "evidence": {"__all__": {"lag"}}})
    assert [row.lag for row in LagSelectionResult.model_validate(stored).evidence] == [2]


@pytest.mark.parametrize(
    ("period", "length", "width"), [(52, 304, 1), (24, 1440, 1), (52, 400, 2), (12, 96, 1)]
)
def test_recurring_peaks_are_no_outliers(period, length, width):
    x = (
        100
        + 3 * systems.autoregressive(length, {}, period)
        + 400 * ((np.arange(length) - 7) % period < width)
    )
    result = analyse(x)
    assert 1 - period in result.embedding["x"]
    assert result.error_left < 0.5


def test_peaks_at_random_are_outliers():
    assert analyse(E + 100 * (np.random.default_rng(2).random(1000) < 0.02)).embedding == {}


def test_the_delay_of_a_delay_equation_is_found_and_other_flows_have_none():
    x = systems.mackey_glass(3000, delay=90)
    result = analyse(
        x + 0.01 * x.std() * systems.autoregressive(3000, {}), history=150, max_terms=3
    )
    assert 85 < result.delay.shortest <= 90 <= result.delay.longest < 95
    assert f"the value {result.delay.steps} steps earlier" in result.summary
    for flow in systems.lorenz(1000), lfilter([1], [1, -1.9, 0.97], E):
        assert analyse(flow, max_terms=2).delay is None


def test_j_star_spreads_its_candidates_over_a_flows_memory():
    flow = systems.lorenz(2000)
    offsets = support.plan(OptimalEmbedding(), flow).settings.candidates["x"]
    assert (len(offsets), offsets[-2:], offsets[0] < -40) == (10, [-1, 0], True)
    walk = systems.autoregressive(2000, {0: 0.97})
    assert support.plan(OptimalEmbedding(), walk).settings.history == 10
    short = support.analyse(OptimalEmbedding(history=3), flow)
    assert "leans on the oldest value tried, 3 steps earlier" in short.summary
    coarse = support.analyse(OptimalEmbedding(history=3, epsilons=[5, 8]), flow)
    assert "none resolves the dynamics" in coarse.summary


def test_breathing_drives_heart_rate():
    file = support.shared_file("files/santafe_B_heart_breath_oxygen.txt")
    heart, breath, _ = np.loadtxt(file, comments="%")[2349:3550].T
    result = analyse({"heart": heart, "breath": breath}, target="heart", inputs=["breath"])
    assert [row.same_step for row in result.evidence if row.column == "breath"] == [False]
