"""One group of a series, and groups that share a clock."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lagsift
from lagsift.counting import schedule
from lagsift.series.timeline import Timeline
from lagsift.systems import autoregressive
from tests.support import as_series, on_one_clock


def stations(count=5, length=500):
    """One autoregression, seen by each with a little noise. No forecast has an error below 1."""
    noise = 0.05 * np.random.default_rng(1).standard_normal((count, length))
    values = (autoregressive(length, {0: 0.6}) + noise).ravel()
    return on_one_clock(values, [length] * count, [0] * count)[0]


def test_a_group_is_the_series_that_it_would_be_alone():
    days = pd.date_range("2024-01-01", periods=9)
    table = pd.DataFrame({"day": days, "site": [*"aaaabbbbb"], "x": np.arange(9) ** 1.5})
    group = lagsift.read(table, group="site").group(1).describe()
    alone = lagsift.read(table[4:], group="site").describe()
    assert (group.columns, group.time, group.length) == (alone.columns, alone.time, 5)
    assert [(own.label, own.first_time) for own in group.groups] == [("b", "2024-01-05")]


@pytest.mark.parametrize(
    ("unit", "step", "starts", "clock"),
    [
        ("day", 7, (14, 0, 0), [2, 0, 0]),
        ("month", 1, (-5, -5, -3), [0, 0, 2]),
        ("number", 1, (1990, 1990, 1995), [0, 0, 5]),
        ("number", 1, (0, 100, 200), [0, 100, 200]),
        ("number", 1, (0, 0, 3), None),
        ("number", 0.1, (1, 1, 1), None),
        ("number", 30, (30, 30, 30), None),
        ("number", 0.004, (-0.2, -0.2, -0.2), None),
    ],
)
def test_dates_and_years_are_a_shared_clock_but_numbers_that_restart_are_not(
    unit, step, starts, clock
):
    series = replace(as_series(np.arange(9.0), [3] * 3), timeline=Timeline(unit, step, starts))
    np.testing.assert_equal(series.shared_clock, clock)


def test_no_station_shows_another_its_future():
    def error(series):
        return min(row.rmse for row in lagsift.prediction_error(series).errors if row.rank)

    def information(series):
        (row,) = lagsift.delay_selection(series, dimensions=[3], delays=[1]).rows
        return row.target_information

    series = stations()
    trials = replace(series, timeline=None)
    assert error(trials) < 0.6 < 0.95 < error(series)
    assert information(series) < 0.5 < 1 < information(trials)
    assert lagsift.lag_selection(series, history=10).error_left > 0.7


@pytest.mark.parametrize("kind", ["optimal_embedding", "markov_order", "delay_selection"])
@pytest.mark.parametrize("length", [8, 24])
def test_many_short_groups_with_their_own_levels_keep_their_pairs(kind, length):
    random = np.random.default_rng(0)
    values = (random.standard_normal((100, length)) + 3 * random.standard_normal((100, 1))).ravel()
    series, _ = on_one_clock(values, [length] * 100, [0] * 100)
    assert getattr(lagsift, kind)(series).settings.theiler <= length // 4


def test_rows_that_all_lie_at_one_time_are_refused():
    series, _ = on_one_clock(autoregressive(100, {}), [2] * 50, [0] * 50)
    with pytest.raises(lagsift.Refused, match="same time"):
        lagsift.markov_order(series, history=1)


def test_a_sample_of_short_groups_on_one_clock_stays_within_its_errors(monkeypatch):
    for name, value in {"_EXACT_SECONDS": 0, "_SAMPLE_SECONDS": 2e-3, "_ALWAYS_EXACT": 0}.items():
        monkeypatch.setattr(schedule, name, value)
    series, _ = on_one_clock(autoregressive(20_000, {0: 0.6}), [100] * 200, [0] * 200)
    fields = {"of": {"x": [1]}, "given": {"x": [0]}, "epsilons": np.geomspace(0.05, 2, 20)}
    exact, sampled = (lagsift.entropy(series, pairs=p, **fields).rows for p in ("all", "auto"))
    assert 0 < sampled[-1].total_pairs < exact[-1].total_pairs / 4
    for ours, full in zip(sampled, exact, strict=True):
        assert abs(ours.conditional_entropy - full.conditional_entropy) < 3 * ours.standard_error
