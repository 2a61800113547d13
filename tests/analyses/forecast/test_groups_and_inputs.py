"""Many series at once, and what is known of the future."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import lagsift
from tests.analyses.forecast.support import (
    autoregressive,
    codes,
    inside,
    noise,
    rms,
    values_of,
    widths_of,
)

WEEK = np.array([1, 0.9, 1, 1.1, 1.3, 1.7, 0.6])


def long_table(series, start="2023-01-02", **times):
    return pd.concat(
        pd.DataFrame(
            {"unique_id": key, "ds": pd.date_range(start, periods=len(y), **times), "y": y}
        )
        for key, y in series.items()
    ).reset_index(drop=True)


def test_each_group_is_forecast_on_its_own_scale_and_one_too_short_is_a_row():
    sizes = {7: 50_000, 8: 10, 9: 0.001}
    series = {
        key: size * np.resize(WEEK, 140) * (1 + noise(140, key) / 50) for key, size in sizes.items()
    }
    result = lagsift.forecast(long_table(series | {10: [1.0, 2.0]}), horizon=7, holdout=7)
    frame = result.to_pandas()
    assert (frame.columns[0], frame.group.unique().tolist()) == ("group", [7, 8, 9])
    assert frame.time[0] == pd.Timestamp("2023-05-22")
    expected = np.outer([*sizes.values()], WEEK).ravel()
    assert_allclose(frame.value, expected, rtol=0.03)
    assert np.all(frame.upper_95 - frame.lower_95 < 0.2 * expected)
    assert [(row.group, row.code) for row in result.skipped] == [("10", "too_short")]
    assert [row.group for row in result.backtest if row.count == 7] == ["7", "8", "9"]


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas], ids=["pandas", "polars"])
def test_times_come_back_in_their_zone(convert):
    table = long_table({"a": noise(30), "b": noise(30, 1)}, freq="h", tz="America/New_York")
    times = lagsift.forecast(convert(table)).to_pandas().time
    assert (str(times.dt.tz), times[0]) == ("America/New_York", table.ds[29] + pd.Timedelta("1h"))


def test_a_long_table_with_more_columns_forecasts_y():
    table = long_table({"a": 5 + noise(30), "b": 9 + noise(30, 1)}).assign(price=noise(60, 2))
    assert lagsift.forecast(table).settings.target == "y"


def stations(lengths, seed=0):
    common = noise(max(lengths), seed)
    return {
        f"s{n}": common[:size] + 0.2 * noise(size, seed + 1 + n) for n, size in enumerate(lengths)
    }


def test_no_group_shows_another_its_future():
    series = stations([150, 200, 200, 260])
    changed = {key: np.where(np.arange(y.size) > 185, 9 * y + 5, y) for key, y in series.items()}

    def from_earlier_origins(data):
        result = lagsift.forecast(long_table(data), horizon=3, holdout=30)
        rows = [*result.predictions, *result.forecast]
        last = pd.Timestamp("2023-01-02") + pd.Timedelta(days=185)
        early = [r for r in rows if pd.Timestamp(r.time) - pd.Timedelta(days=r.step) <= last]
        return [(row.group, row.time, row.value, row.intervals) for row in early]

    before = from_earlier_origins(series)
    assert {group for group, *_ in before} == {"s0", "s1", "s2"}
    assert before == from_earlier_origins(changed)


def test_correlated_stations_get_honest_errors_and_intervals():
    result = lagsift.forecast(long_table(stations([500] * 4)), holdout=200)
    assert all(0.9 < row.rmse < 1.15 for row in result.backtest)
    assert inside(result.predictions, [row.actual for row in result.predictions]).mean() > 0.91


def test_short_groups_learn_from_each_other():
    runs = {
        n: (n + 1) * (5 + lagsift.systems.autoregressive(25, {-1: -0.85}, n)) for n in range(60)
    }
    table = long_table({n: run[:-1] for n, run in runs.items()})
    together = values_of(lagsift.forecast(table).forecast)
    alone = [lagsift.forecast(run[:-1]).forecast[0].value for run in runs.values()]
    actual, sizes = np.array([run[-1] for run in runs.values()]), np.arange(1, 61)
    assert rms((together - actual) / sizes) < 0.85 * rms((alone - actual) / sizes)


def test_a_group_unlike_the_others_keeps_its_own_forecast():
    series = {n: 50 + noise(70, n).cumsum() for n in range(60)}
    exact = 100 + 900.0 * (np.arange(77) % 7 == 2)
    result = lagsift.forecast(long_table(series | {1: exact[:70] + noise(70)}), horizon=7)
    assert_allclose(values_of(result.forecast[7:14]), exact[70:], atol=1.5)
    assert "pooled" in [row.model for row in result.models if row.group == "0"]


def shop(length, ahead, seed=0):
    random = np.random.default_rng(seed)
    offer = random.choice(["none", "poster", "half price"], length + ahead, p=[0.8, 0.1, 0.1])
    mean = (
        100 * np.resize(WEEK, offer.size) + 30 * (offer == "poster") + 90 * (offer == "half price")
    )
    sales = np.append((mean + 4 * noise(offer.size, seed))[:length], [np.nan] * ahead)
    days = pd.date_range("2023-01-02", periods=offer.size)
    return pd.DataFrame(
        {"day": days, "sales": sales, "offer": offer, "idle": noise(offer.size, 9)}
    ), mean


def test_a_known_category_is_used_and_noise_is_not():
    table, mean = shop(400, 14)
    result = lagsift.forecast(table, known_inputs=["offer", "idle"], horizon=14)
    assert_allclose(values_of(result.forecast), mean[400:], atol=6)
    assert {row.column: len(row.steps) for row in result.inputs} == {"offer": 14, "idle": 0}


def test_inputs_are_used_only_as_far_as_they_are_known():
    table, _ = shop(400, 3)
    result = lagsift.forecast(table, target="sales", known_inputs=["offer"], horizon=8)
    assert result.inputs[0].steps == [1, 2, 3]
    assert "known_inputs_end" in codes(result)
    blind = lagsift.forecast(table, target="sales", horizon=8)
    assert result.forecast[3:] == blind.forecast[3:]
    assert "future_values_unused" in codes(blind)


def test_a_lagged_bent_effect_is_forecast_nearly_as_well_as_by_its_equation():
    steps = np.arange(2400)
    heat = (
        12 + 5 * np.sin(2 * np.pi * steps / 24) + lagsift.systems.autoregressive(2400, {0: 0.97}, 1)
    )
    offer = np.random.default_rng(2).random(2400) < 0.05
    pushes = 50 + 4 * np.maximum(13 - np.roll(heat, 3), 0) + 25 * offer

    def carried_on(load, shocks):
        load = list(load)
        for shock in shocks:
            load.append(0.6 * load[-1] + pushes[len(load)] + shock)
        return np.array(load)

    load = carried_on([130], 3 * noise(2399))
    table = {"load": load, "heat": heat, "offer": offer * 1.0}
    result = lagsift.forecast(
        table, target="load", known_inputs=["heat", "offer"], horizon=48, holdout=400
    )
    rows = [row for row in result.predictions if (row.index - row.step) % 10 == 0]
    best = [carried_on(load[: r.index - r.step + 1], np.zeros(r.step))[-1] for r in rows[::3]]
    actual = np.array([row.actual for row in rows[::3]])
    assert rms(values_of(rows[::3]) - actual) < 1.25 * rms(best - actual)


@pytest.mark.parametrize("field", ["inputs", "known_inputs"])
def test_an_input_of_noise_costs_nothing(field):
    table, spec = {"x": autoregressive(800), "u": noise(800, 5)}, {"horizon": 4, "holdout": 200}
    alone, beside = (
        lagsift.forecast(table, target="x", **spec, **more) for more in ({}, {field: ["u"]})
    )
    assert all(b.rmse < 1.02 * a.rmse for a, b in zip(alone.backtest, beside.backtest, strict=True))


def test_a_season_that_an_input_hides_is_found():
    heat = lagsift.systems.autoregressive(1048, {0: 0.5})
    mean = np.resize(2 * noise(11, 3), 1048) + 100 * np.tanh(np.roll(heat, 2) / 2)
    load = np.append((mean + noise(1048, 2))[:1000], [np.nan] * 48)
    assert lagsift.forecast(load[:1000]).settings.seasons == []
    result = lagsift.forecast({"load": load, "heat": heat}, known_inputs=["heat"], horizon=48)
    assert result.settings.seasons == [11]
    assert rms(values_of(result.forecast) - mean[1000:]) < 1


def test_three_past_promotions_are_no_outliers():
    offer = 1.0 * np.isin(np.arange(300), [50, 133, 220, 295])
    sales = np.append((100 + 200 * offer + 2 * noise(300))[:286], [np.nan] * 14)
    result = lagsift.forecast({"y": sales, "offer": offer}, known_inputs=["offer"], horizon=14)
    assert_allclose(values_of(result.forecast), 100 + 200 * offer[286:], atol=5)


def test_a_constant_group_leaves_the_intervals_of_the_others_alone():
    series = {n: 100 * np.resize(WEEK, 120) * (1 + noise(120, n) / 30) for n in range(14)}
    result = lagsift.forecast(long_table(series | {14: [40.0] * 120}), horizon=7, group=3)
    alone = lagsift.forecast(long_table({3: series[3]}), horizon=7)
    assert_allclose(widths_of(result.forecast), widths_of(alone.forecast), rtol=0.15)
