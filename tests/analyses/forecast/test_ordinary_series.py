"""Seasons, peaks, moving levels and growth: each is forecast about as well as by its true mean."""

import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter
from numpy.testing import assert_allclose

import lagsift
from tests.analyses.forecast.support import (
    autoregressive,
    codes,
    dated,
    forecast,
    inside,
    noise,
    rms,
    sine,
    values_of,
    widths_of,
)

STEPS = np.arange(3000)
WEEK = np.array([1, 0.9, 1, 1.1, 1.3, 1.7, 0.6])[STEPS % 7]
MONTHS = np.array([70, 65, 80, 90, 100, 130, 150, 145, 105, 90, 95, 180.0])[STEPS % 12]

# The true mean, the noise, the step of the dates if any, the length and the horizon.
KINDS = {
    "nightly peak": (100 + 900.0 * (STEPS % 24 == 2), 5, "h", 720, 24),
    "yearly peak": (100 + 400.0 * (STEPS % 52 == 46), 4, "W", 252, 8),
    "yearly peak without dates": (100 + 400.0 * (STEPS % 52 == 46), 4, None, 252, 8),
    "three years of weeks": (100 + 200.0 * (STEPS % 52 > 48), 10, "W", 156, 52),
    "two years of months": (MONTHS, 3, "MS", 24, 12),
    "two years of months without dates": (MONTHS, 3, None, 24, 12),
    "two years with a trend": (MONTHS + 3 * STEPS, 2, "MS", 24, 12),
    "a launch": (g := 50.0 * (STEPS >= 170), np.sqrt(g), "D", 200, 14),
    "short, quick growth": (g := 10 * 1.3 ** STEPS[:30], g / 30, "YS", 18, 6),
    "a shift four steps ago": (100 + 60.0 * (STEPS >= 296), 1, None, 300, 12),
    "a small shift": (100 - 8.0 * (STEPS >= 980), 1, None, 1000, 12),
    "a shift under a season": (20 * WEEK + 40.0 * (STEPS >= 390), 1, "D", 400, 14),
    "fallen sales": (100 * WEEK * np.where(STEPS >= 700, 0.3, 1), 3, "D", 730, 28),
    "growth": (g := 100 * 1.06 ** STEPS[:100], g / 100, None, 60, 6),
    "a growing season": (g := MONTHS[:100] * 1.02 ** STEPS[:100], g / 40, "MS", 60, 12),
    "days and weeks": (50 + 10 * sine(3000, 24) - 15 * (STEPS // 24 % 7 > 4), 1, "h", 900, 168),
    "closed on Sundays": (g := 100 * WEEK * (STEPS % 7 < 6), g / 20, "D", 200, 14),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_error_is_near_that_of_the_true_mean(kind):
    """The errors of one forecast go together, so it takes several seeds to judge its intervals."""
    mean, size, step, length, horizon = KINDS[kind]
    ahead, errors, covered = slice(length, length + horizon), [], []
    for seed in range(2 if length > 100 else 8):
        values = mean + size * noise(mean.size, seed)
        past = dated(values[:length], step) if step else values[:length]
        rows = forecast(past, horizon=horizon).forecast
        errors.append(rms(values_of(rows) - mean[ahead]) / rms((size + 0 * mean)[ahead]))
        covered.append(inside(rows, values[ahead]))
    assert rms(errors) < 1.2
    assert np.mean(covered) > 0.85


@pytest.mark.parametrize(
    "special",
    [
        lambda day: (day.month, day.day) == (12, 25),
        lambda day: day.day == 1,
        lambda day: day.is_month_end,
        lambda day: (day.date() - easter(day.year)).days == 1,
        lambda day: day.month == 11 and day.weekday() == 3 and 22 <= day.day <= 28,
    ],
    ids=["Christmas", "the first", "the last", "Easter Monday", "a fourth Thursday"],
)
def test_special_days_come_again(special):
    days = pd.date_range("2019-01-01", "2022-12-31")
    mean = 100 * WEEK[: days.size] + 150.0 * np.array([*map(special, days)])
    values = mean + 4 * noise(days.size)
    result = forecast(dated(values[:-365], "D", days[0]), horizon=365)
    assert_allclose(values_of(result.forecast), mean[-365:], atol=25)
    assert "calendar_effects" in codes(result)


@pytest.mark.parametrize(
    ("step", "special"),
    [
        ("D", lambda days: days.day == 1),
        ("D", lambda days: (days.day <= 7) & (days.day_of_week == 0)),
        ("B", lambda days: days.is_month_end),
    ],
    ids=["the first", "the first Monday", "the last working day"],
)
def test_a_monthly_peak_shows_in_one_year(step, special):
    days = pd.date_range("2021-01-01", periods=430, freq=step)
    mean = 100 + 400.0 * special(days)
    result = forecast(dated((mean + 5 * noise(430))[:390], step, days[0]), horizon=40)
    assert_allclose(values_of(result.forecast), mean[390:], atol=8)


@pytest.mark.parametrize("last", [0, 1000])
def test_a_level_of_two_steps_may_yet_be_left(last):
    rows = forecast([*(100 + 3 * noise(134)), last, last], horizon=5).forecast
    assert inside(rows, 100).all()
    assert inside(rows, last).all()


@pytest.mark.parametrize("seed", range(3))
def test_noise_has_no_season_and_no_special_day(seed):
    result = forecast(dated(autoregressive(1100, seed), "D"), horizon=30)
    assert (result.settings.seasons, "calendar_effects" in codes(result)) == ([], False)


def test_closed_hours_are_marked_and_the_open_ones_are_on_time():
    hours = pd.date_range("2024-01-01", periods=24 * 40, freq="h")
    hours, profile = hours[(hours.hour >= 8) & (hours.hour < 18)], 10 * noise(10, seed=3) + 50
    result = lagsift.forecast(pd.Series(np.tile(profile, 40) + noise(400), hours), horizon=24)
    assert [row.closed for row in result.forecast] == [True] * 14 + [False] * 10
    assert_allclose(values_of(result.forecast[14:]), profile, atol=1)
    assert " 08:00" in result.summary


def test_a_daily_peak_keeps_its_hour_when_the_clocks_change():
    hours = pd.date_range("2024-03-01", "2024-04-02 23:00", freq="h", tz="Europe/Berlin")
    values = pd.Series(10 + 50.0 * (hours.hour == 7) + noise(hours.size), hours)
    frame = lagsift.forecast(values[:-96], horizon=96).to_pandas()
    assert frame.time.tolist() == hours[-96:].tolist()
    assert_allclose(frame.value, 10 + 50.0 * (hours.hour[-96:] == 7), atol=1.5)


def test_seasons_can_be_given_or_ruled_out():
    values = 10 * noise(9, seed=1)[STEPS[:23] % 9] + noise(23)
    assert_allclose(
        values_of(forecast(values[:18], horizon=5, seasons=[9]).forecast), values[18:], atol=4
    )
    assert forecast(MONTHS[:48], seasons=[]).settings.seasons == []


def test_what_was_never_negative_is_not_forecast_below_zero():
    counts = np.random.default_rng(0).poisson(np.linspace(60, 3, 180) * WEEK[:180])
    by_default, free, capped = (
        forecast(counts, horizon=28, bounds=bounds) for bounds in (None, [None, None], [1, 2])
    )
    assert min(row.intervals[-1].lower for row in by_default.forecast) == 0
    assert by_default.settings.bounds == [0, None]
    assert min(row.intervals[-1].lower for row in free.forecast) < 0
    assert all(1 <= r.intervals[-1].lower <= r.intervals[-1].upper <= 2 for r in capped.forecast)


@pytest.mark.parametrize(
    ("values", "expected", "tolerance"),
    [
        ([5, 5, 5], 5, 0),
        ([0] * 200, 0, 0),
        ([4, 6, 5], 5, 0.5),
        ([4, np.nan, 6, np.nan, 5], 5, 0.6),
        ([9] + [2] * 199, 2, 0.1),
        (6 * (np.random.default_rng(0).random(300) < 0.1), 0.6, 0.4),
    ],
    ids=["constant", "zeros", "three values", "with gaps", "constant but for one", "intermittent"],
)
def test_the_plainest_series_get_a_forecast_that_names_its_model(values, expected, tolerance):
    result = forecast(values, horizon=4)
    assert_allclose(values_of(result.forecast), expected, atol=tolerance + 1e-9)
    assert "comes mainly from" in result.summary


@pytest.mark.parametrize("seed", range(3))
def test_intervals_do_not_narrow_with_the_step(seed):
    assert np.all(
        np.diff(widths_of(forecast(autoregressive(400, seed), horizon=40).forecast)) > -1e-12
    )


def test_the_backtest_has_seasonal_naive_times_and_a_verdict():
    values = MONTHS[:96] + 5 * noise(96)
    result = forecast(dated(values, "MS", "2010-01"), horizon=14, holdout=24)
    first, *_, last = result.backtest
    assert (first.count, last.count, result.predictions[0].time) == (24, 11, "2016-01-01")
    assert first.seasonal_naive_rmse == pytest.approx(rms(values[72:] - values[60:84]))
    assert last.seasonal_naive_rmse == pytest.approx(rms(values[85:] - values[61:72]))
    assert "beat the latest value" in result.summary
