"""Gaps, ties, groups and short series give a sound forecast, or an error that names the cause."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError

from lagsift import systems
from lagsift.analyses.forecast.schema import Forecast
from lagsift.errors import Refused
from lagsift.series.timeline import Timeline
from tests.analyses.forecast.support import (
    METHODS,
    autoregressive,
    codes,
    forecast,
    noise,
    series_of,
    sine,
    values_of,
    with_gaps,
)
from tests.support import plan


@pytest.mark.parametrize(
    "spec", [{}, {"holdout": 10, "transform": "difference", "method": "local_linear"}]
)
def test_every_length_gives_a_result_or_the_length_needed(spec):
    needed, worked = set(), []
    for length in range(81):
        try:
            forecast(autoregressive(80)[:length], horizon=3, **spec)
            worked.append(length)
        except Refused as refusal:
            needed.add(int(re.search(r"at least (\d+)", refusal.detail)[1]))
    assert worked == list(range(max(needed), 81))
    assert spec or needed == {3}


def test_dice_get_their_mean_and_rare_events_their_rate():
    random = np.random.default_rng(0)
    for values in random.integers(1, 7, 2000), random.random(2000) < 0.05:
        result = forecast(values, horizon=2)
        assert result.embedding == {}
        assert_allclose(values_of(result.forecast), values.mean(), atol=values.std() / 10)


def test_rounded_chaos_is_still_forecast():
    score = forecast(systems.henon(2000).round(1), holdout=400).backtest[0]
    assert score.rmse < 0.1 < score.linear_rmse / 5


@pytest.mark.parametrize("method", METHODS[2:4])
def test_a_state_with_no_near_analogue_gets_a_bounded_forecast(method):
    result = forecast(np.append(systems.henon(500), [4, -4]), horizon=30, method=method)
    assert result.analogues[0].distance > 2
    assert np.abs(values_of(result.forecast)).max() < 5


def test_one_blank_loses_only_the_predictions_that_touch_it():
    result = forecast(with_gaps(sine(200), [50, 180]), horizon=1, holdout=40)
    assert {*range(160, 200)} - {row.index for row in result.predictions} == {180, 181}
    assert result.backtest[0].rmse < 0.02


def test_scattered_gaps_leave_chaos_predictable():
    values = with_gaps(systems.henon(3000), np.random.default_rng(0).random(3000) < 0.1)
    rows = forecast(values, holdout=600).predictions
    whole = [row.value - row.actual for row in rows if not np.isnan(values[row.index - 2])]
    assert np.abs(whole).max() < 0.01


def test_with_final_blanks_the_forecast_says_where_it_starts():
    line = Timeline("month", 1, (360,))
    result = forecast(series_of(with_gaps(sine(200), slice(188, None)), timeline=line), horizon=14)
    assert (result.forecast[0].index, result.forecast[0].time) == (188, "2015-09-01")
    assert "August 2015" in result.notes[codes(result).index("starts_early")].message
    assert_allclose(values_of(result.forecast), sine(202)[188:], atol=0.01)


def test_a_term_that_is_missing_at_the_start_is_noted():
    assert "terms_filled" in codes(forecast(with_gaps(autoregressive(800), [-3])))


def test_no_row_spans_two_runs_and_any_run_can_be_continued():
    runs = [systems.henon(31, seed) for seed in range(20)]
    line = Timeline("number", 2, (0,) * 20)
    series = series_of(np.concatenate([run[:30] for run in runs]), [30] * 20, timeline=line)
    for group, numbers in [(None, range(20)), ("run4", [4])]:
        result = forecast(series, group=group, holdout=4, horizon=2)
        assert_allclose(values_of(result.forecast[::2]), [runs[n][30] for n in numbers], atol=0.02)
        assert [row.time for row in result.forecast[::2]] == [60] * len(numbers)
        assert all(row.group == f"run{row.index // 30}" for row in result.predictions)
        assert all(row.index % 30 >= 26 for row in result.predictions)


def test_a_constant_or_blank_input_is_left_out():
    columns = {"x": autoregressive(200), "flat": np.ones(200), "blank": np.full(200, np.nan)}
    result = forecast(columns, target="x", inputs=["flat", "blank"])
    assert codes(result).count("input_left_out") == 2


def test_a_column_that_is_not_asked_for_changes_nothing():
    values = with_gaps(autoregressive(200), slice(50, 60))
    assert forecast({"other": noise(200), "x": values}, target="x") == forecast(values)


def test_a_long_series_is_sampled_and_its_backtest_thinned():
    result = forecast(
        autoregressive(45_000), history=5, method="linear", holdout=11_000, levels=[*range(50, 60)]
    )
    assert {"rows_sampled", "backtest_thinned"} <= {*codes(result)}
    assert len(result.predictions) <= 10_000
    assert result.backtest[0].rmse == pytest.approx(1, abs=0.03)


def random_case(random):
    length = int(random.integers(3, random.choice([20, 260])))
    shapes = [noise(length), noise(length).cumsum(), sine(length, 4), np.arange(length) ** 4.0]
    values = shapes[random.integers(4)].round(random.integers(3))
    values = np.where(random.random(length) < random.choice([0, 0.02]), 1e30, values)
    values = with_gaps(values, random.random(length) < random.choice([0, 0.05, 0.4]))
    cut = int(random.integers(1, length))
    options = {
        "method": METHODS,
        "horizon": [1, 3, 40],
        "holdout": [None, 1, 9],
        "transform": [None, None, "difference"],
        "neighbors": [None, 1, 5],
        "embedding": [None, None, {"x": [-7]}, {"u": [0]}, {"x": [-1, 0], "u": [-2]}],
    }
    options |= {
        "known_inputs": [[], [], [], ["u"]],
        "inputs": [[], [], ["u"]],
        "method": [*METHODS, *["auto"] * 5],
    }
    columns = {"x": values, "u": np.roll(values, -1)}
    spec = {name: choices[random.integers(len(choices))] for name, choices in options.items()}
    return series_of(columns, [(), (cut, length - cut)][random.integers(2)]), spec


def test_random_awkward_cases_are_forecast_unless_the_plan_refuses_them():
    forecasts = 0
    for seed in [*range(80), 115, 248]:
        series, spec = random_case(np.random.default_rng(seed))
        try:
            plan(Forecast(target="x", **spec), series)
        except Refused:
            continue
        forecasts += len(forecast(series, target="x", **spec).forecast) >= spec["horizon"]
    assert forecasts > 25


@pytest.mark.parametrize(
    ("values", "spec", "code"),
    [
        ([1, 2], {}, "too_short"),
        ([1] + [2] * 199, {"method": "local_constant"}, "constant_column"),
        (with_gaps(noise(200), slice(None, None, 2)), {"method": "linear"}, "too_few_rows"),
        (noise(200), {"known_inputs": ["x"]}, "conflicting_fields"),
        (noise(200), {"known_inputs": ["u"]}, "unknown_column"),
        (noise(200), {"seasons": [7], "embedding": {"x": [0]}}, "conflicting_fields"),
        (noise(200), {"embedding": {"x": [-190]}}, "too_short"),
        (noise(200), {"embedding": {"x": [1]}}, "future_candidate"),
        (noise(200), {"embedding": {}}, "no_candidates"),
        (noise(200), {"embedding": {"x": [*range(-60, 0)]}}, "too_many_terms"),
        (noise(200), {"embedding": {"x": [0]}, "history": 3}, "conflicting_fields"),
        (noise(200), {"embedding": {"y": [0]}}, "unknown_column"),
        (noise(200), {"group": "a"}, "unknown_group"),
        (noise(200), {"holdout": 500}, "too_short"),
        (noise(200), {"neighbors": 100}, "too_many_neighbors"),
        (noise(200), {"theiler": 30}, "theiler_too_wide"),
        (noise(200), {"transform": "log"}, "not_positive"),
        ([*abs(noise(200)), -1], {"transform": "log", "holdout": 5}, "not_positive"),
        (noise(200_500), {"pairs": "all"}, "too_many_rows"),
        (
            {"x": noise(99), "u": noise(99)},
            {"embedding": {"u": [0]}, "horizon": 50},
            "horizon_too_long",
        ),
    ],
)
def test_refusals(values, spec, code):
    with pytest.raises(Refused) as refusal:
        plan(Forecast(target="x", **spec), values)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    "spec",
    [
        {"horizon": 1001},
        {"levels": [0.95]},
        {"levels": [100]},
        {"levels": []},
        {"lead": 2},
        {"bounds": [1, 0]},
        {"seasons": [1]},
    ],
)
def test_specs_out_of_bounds_are_invalid(spec):
    with pytest.raises(ValidationError):
        Forecast(**spec)
