"""Forecasts of series whose best forecast is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lagsift import systems
from lagsift.analyses.forecast.components.interventions import find_interventions
from tests.analyses.forecast.support import (
    autoregressive,
    codes,
    forecast,
    noise,
    real_series,
    sine,
    values_of,
    widths_of,
)


@pytest.mark.parametrize("name", ["laser", "co2", "nino34", "sunspots", "load_daily", "melbourne"])
def test_real_series_keep_up_with_the_best_peer(name):
    values, best = real_series(name)
    assert forecast(values, holdout=values.size // 5).backtest[0].rmse < 1.05 * best


def test_an_autoregression_is_forecast_as_well_as_by_its_own_law():
    values = autoregressive(3000)
    result = forecast(values, holdout=1000)
    best = np.sqrt(np.mean((values[2000:] - 0.4 * values[1999:-1] - 0.4 * values[1997:-3]) ** 2))
    assert result.embedding == {"x": [-2, 0]}
    assert result.backtest[0].rmse < 1.01 * best


def test_chaos_is_followed_for_many_steps():
    values = systems.generalized_henon(2010)
    result = forecast(values[:2000], horizon=10)
    assert result.embedding == {"x": [-3, -2]}
    assert_allclose(values_of(result.forecast), values[2000:], atol=0.01)


def test_a_flow_without_noise_is_followed_for_two_turns():
    values = systems.lorenz(2 * 1660)[::2]
    result = forecast(values[:1600], horizon=60)
    assert_allclose(values_of(result.forecast), values[1600:], atol=values.std() / 100)


def test_a_smooth_swing_past_all_earlier_ones_is_no_shift():
    values = sine(600, 40) * np.where(np.arange(600) < 500, 1, np.arange(600) / 10 - 49)
    assert not find_interventions(values, known=500).shifts.any()


def test_on_chaos_the_methods_rank_as_they_should():
    values, spec = systems.henon(2000), {"embedding": {"x": [-1, 0]}, "holdout": 400}
    methods = ["auto", "local_linear", "local_constant", "linear"]
    results = [forecast(values, method=method, **spec) for method in methods]
    errors = np.array([result.backtest[0].rmse for result in results])
    assert np.all(3 * errors[:-1] < errors[1:])
    for method, result in zip(methods[1:], results[1:], strict=True):
        assert all(row.model.startswith(method) for row in result.models)
        assert sum(row.weight for row in result.models) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(3))
def test_white_noise_gets_its_mean(seed):
    values = np.random.default_rng(seed).exponential(size=1500)
    result = forecast(values, horizon=5)
    assert (result.embedding, result.analogues) == ({}, [])
    assert_allclose(values_of(result.forecast), values.mean(), atol=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_walk_gets_persistence(seed):
    result = forecast(noise(2000, seed).cumsum(), horizon=9, holdout=500)
    assert all(row.rmse < 1.03 * row.persistence_rmse for row in result.backtest)
    first, *_, last = widths_of(result.forecast)
    assert last / first == pytest.approx(3, rel=0.25)


def test_a_trend_with_a_season_is_followed_past_the_range_seen():
    truth = 0.1 * np.arange(460) + 3 * sine(460, period=12)
    result = forecast(truth[:400] + 0.2 * noise(400), horizon=60)
    assert_allclose(values_of(result.forecast), truth[400:], atol=0.7)


def test_a_straight_line_is_continued():
    assert_allclose(values_of(forecast(np.arange(50.0), horizon=5).forecast), range(50, 55), 1e-4)


def test_a_shift_of_level_in_the_holdout_is_followed():
    values = autoregressive(1000) + 100 * (np.arange(1000) >= 820)
    late = forecast(values, holdout=200).predictions[100:]
    assert np.mean([abs(row.value - row.actual) for row in late]) < 3


def test_a_long_season_is_found():
    values = np.tile(noise(168, seed=1), 15) + 0.3 * noise(168 * 15)
    result = forecast(values, holdout=300)
    assert -167 in result.embedding["x"]
    assert result.backtest[0].rmse < 0.45 * result.backtest[0].linear_rmse


def test_other_columns_help_as_far_ahead_as_they_lead():
    driver = noise(1500, seed=1)
    columns = {
        "y": np.roll(driver, 3) ** 2 + 0.1 * noise(1500),
        "u": driver,
        "idle": noise(1500, 2),
    }
    result = forecast(columns, target="y", inputs=["u", "idle"], horizon=5, holdout=300)
    assert result.embedding == {"u": [-2]}
    errors = np.array([row.rmse for row in result.backtest])
    assert np.all(errors[:3] < 0.4)
    assert_allclose(errors[3:], columns["y"][-300:].std(), rtol=0.1)


@pytest.mark.parametrize("transform", ["difference", "log", "log_difference"])
def test_a_transform_is_undone(transform):
    truth = np.exp(0.003 * np.arange(410) + 0.1 * sine(410))
    values = truth[:400] * np.exp(0.002 * noise(400))
    result = forecast(values, transform=transform, horizon=10, holdout=60)
    assert_allclose(values_of(result.forecast), truth[400:], rtol=0.02)
    assert [row.actual for row in result.predictions if row.step == 1] == values[340:].tolist()
    assert result.backtest[0].rmse < result.backtest[0].persistence_rmse / 4


def test_the_backtest_scores_its_own_predictions():
    values = autoregressive(300)
    result = forecast(values, horizon=3, holdout=50, levels=[50])
    for score in result.backtest:
        rows = [row for row in result.predictions if row.step == score.step]
        indices = np.array([row.index for row in rows])
        errors, changes = (
            values_of(rows) - values[indices],
            values[indices] - values[indices - score.step],
        )
        inside = [row.intervals[0].lower <= row.actual <= row.intervals[0].upper for row in rows]
        assert indices.tolist() == list(range(249 + score.step, 300))
        assert (score.rmse, score.mae) == pytest.approx(
            (np.mean(errors**2) ** 0.5, abs(errors).mean())
        )
        assert score.persistence_mae == pytest.approx(abs(changes).mean())
        assert score.coverage[0].covered == pytest.approx(100 * np.mean(inside))
    assert "up to 3 steps ahead" in result.summary


@pytest.mark.parametrize(
    "system",
    [autoregressive, lambda length, seed: systems.henon(length, seed) + 0.04 * noise(length, seed)],
    ids=["autoregressive", "noisy henon"],
)
def test_intervals_cover_at_their_levels(system):
    tests = [forecast(system(4000, seed), horizon=10, holdout=1500).backtest for seed in range(2)]
    covered = [[[c.covered for c in row.coverage] for row in test[::9]] for test in tests]
    assert_allclose(np.mean(covered, axis=0), [[80, 95], [80, 95]], atol=3)


def test_intervals_widen_in_states_that_are_less_predictable():
    values = noise(3000)
    for step in range(1, values.size):
        values[step] *= 1.5 if values[step - 1] > 0 else 0.5
    rows = forecast(values, holdout=500).predictions
    wild = values[2499:-1] > 0
    assert widths_of(rows)[wild].mean() > 2 * widths_of(rows)[~wild].mean()


def test_intervals_widen_in_turbulent_times():
    turbulent = np.arange(3000) // 150 % 2 == 1
    widths = widths_of(forecast(noise(3000) * (1 + 3 * turbulent), holdout=600).predictions)
    assert widths[turbulent[2400:]].mean() > 2 * widths[~turbulent[2400:]].mean()


def test_steps_past_what_a_short_series_can_show_still_widen():
    result = forecast(noise(60).cumsum(), horizon=200)
    widths = widths_of(result.forecast)[result.settings.validated_steps :]
    assert "steps_not_validated" in codes(result)
    assert np.all(np.diff(widths) > 0)
