"""The answer and its evidence, where the truth is known."""

import numpy as np
import pytest

from benchmarks import lag_selection_systems as known
from lagsift import systems
from tests.analyses.lag_selection.support import analyse
from tests.support import shared_file

AR = {0: 0.4, -2: 0.4}


@pytest.mark.parametrize(("seed", "system"), [*enumerate(known.WITH_TERMS + known.WITHOUT_LINKS)])
def test_known_systems_with_and_without_gaps(system, seed):
    rng = np.random.default_rng(seed)
    case = system(rng).with_gaps(rng) if seed % 2 else system(rng)
    embedding = analyse(case.columns, **case.spec()).embedding
    assert case.is_right(embedding), f"{embedding} for {case.truth}"


def test_a_map_that_the_basis_fits_badly_gets_no_terms_to_patch_the_fit():
    x = [0.3]
    for _ in range(5000):
        x.append(x[-1] * np.exp(3.5 * (1 - x[-1])))
    assert analyse(x).embedding == {"x": [0]}


def test_information_and_its_error_match_the_closed_form():
    results = [analyse(systems.autoregressive(3000, {0: 0.6}, s), history=2) for s in range(40)]
    rows = [result.evidence[0] for result in results]
    information = [row.information for row in rows]
    assert np.mean(information) == pytest.approx(-np.log(0.8), abs=0.01)
    assert np.mean([row.error_ratio for row in rows]) == pytest.approx(1 / 0.8, abs=0.01)
    assert np.mean([result.error_left for result in results]) == pytest.approx(0.8, abs=0.01)
    errors = [row.standard_error for row in rows]
    assert np.mean(errors) == pytest.approx(np.std(information), rel=0.3)


def test_a_linear_model_does_for_an_autoregression_only():
    result = analyse(systems.autoregressive(5000, AR))
    assert result.linear.adequate
    assert result.alternatives == []
    assert [(row.changes, row.p_value < 1e-20) for row in result.evidence] == [("mean", True)] * 2
    assert result.summary.startswith("The next value of x depends on x 1 step and 3 steps earlier.")
    result = analyse(systems.generalized_henon(5000))
    assert not result.linear.adequate
    assert [row.offset for row in result.evidence] == [-2, -3]
    assert "a straight-line fit predicts less well" in result.summary


def test_a_term_that_changes_only_the_spread_is_named_as_such():
    result = analyse(known.arch(np.random.default_rng(0)).columns)
    assert [row.changes for row in result.evidence] == ["spread"]
    assert not result.linear.adequate
    assert "Only its spread depends on" in result.summary


def test_nothing_helps_is_a_proper_answer():
    result = analyse(np.random.default_rng(0).integers(1, 7, 2000))
    assert (result.embedding, result.evidence, result.linear) == ({}, [], None)
    assert (result.information, result.error_left) == (0, 1)
    assert result.summary.startswith("Nothing in the past helps")


def test_a_copy_of_a_driver_is_an_alternative_and_not_a_second_term():
    u, noise = np.random.default_rng(0).standard_normal((2, 3000))
    columns = {"x": np.roll(u, 3) + noise, "u": u, "v": 2 * u + 1}
    result = analyse(columns, target="x", inputs=["u", "v"], history=5)
    (alternative,) = result.alternatives
    assert result.embedding | alternative.embedding == {"u": [-2], "v": [-2]}
    assert (alternative.removed, alternative.added) == (result.embedding, alternative.embedding)
    assert alternative.information_lost == pytest.approx(0, abs=1e-6)


def test_a_common_cause_hides_its_other_effects():
    u, own, other = np.random.default_rng(0).standard_normal((3, 5000))
    columns = {"x": np.roll(u, 4) + own, "u": u, "v": np.roll(u, 1) + 0.3 * other}
    assert analyse(columns, target="x", inputs=["u", "v"], history=10).embedding == {"u": [-3]}


def test_mackey_glass_needs_the_latest_value_and_the_delayed_one():
    assert {0, -5} <= set(analyse(systems.mackey_glass(5000, delay=6), history=10).embedding["x"])


def test_hourly_load_draws_on_the_day_and_the_week_before():
    offsets = analyse(
        np.loadtxt(shared_file("forecast/load_hourly.txt"))[:4000], threads=2
    ).embedding["x"]
    assert all(any(abs(offset - wanted) <= 1 for offset in offsets) for wanted in (0, -23, -167))


def test_threads_do_not_change_the_result():
    case = known.one_of_four_columns(np.random.default_rng(5))
    assert analyse(case.columns, **case.spec()) == analyse(case.columns, threads=3, **case.spec())


def test_a_term_that_acts_only_where_the_spread_is_wide():
    switch, u, noise = np.random.default_rng(0).standard_normal((3, 5000))
    x = np.roll(np.where(switch > 0.6, 0.3 * np.roll(u, 40) + 1.5 * noise, 0.3 * noise), 1)
    columns = {"x": x, "switch": switch, "u": u}
    result = analyse(columns, target="x", inputs=["switch", "u"], history=50)
    assert result.embedding == {"switch": [0], "u": [-40]}
