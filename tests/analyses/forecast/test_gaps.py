"""Forecasts from just after a gap, and intervals that allow for it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lagsift import systems
from tests.analyses.forecast.support import forecast, noise, values_of, widths_of, with_gaps

LENGTH, HOLDOUT = 2000, 1000
STEPS = np.arange(LENGTH)
GAPS = (STEPS >= LENGTH - HOLDOUT) & (np.random.default_rng(1).random(LENGTH) < 0.5)

SERIES = {
    "autoregressive": lambda seed: systems.autoregressive(LENGTH, {0: 0.2, -1: 0.7}, seed),
    "seasonal": lambda seed: (
        3 * noise(24, seed=2)[STEPS % 24] + systems.autoregressive(LENGTH, {0: 0.8}, seed)
    ),
    "henon": lambda seed: systems.henon(LENGTH, seed),
    "noisy henon": lambda seed: systems.henon(LENGTH, seed) + 0.04 * noise(LENGTH, seed),
    "lorenz": lambda seed: systems.lorenz(LENGTH, seed),
}


def assert_covered_after_gaps(*results):
    for step in 1, 2:
        rows = [row for result in results for row in result.predictions if row.step == step]
        rows = [row for row in rows if GAPS[row.index - step - 1]]
        inside = [[i.lower <= row.actual <= i.upper for i in row.intervals] for row in rows]
        narrow, wide = 100 * np.mean(inside, axis=0)
        assert 74 < narrow < 92
        # Chaotic errors are bounded, so a Gaussian's tail can hold them all.
        assert wide > 92


@pytest.mark.parametrize("name", SERIES)
def test_intervals_cover_straight_after_gaps(name):
    runs = (with_gaps(SERIES[name](seed), GAPS) for seed in range(2))
    assert_covered_after_gaps(*(forecast(run, horizon=2, holdout=HOLDOUT) for run in runs))


def test_intervals_cover_after_gaps_in_an_input():
    spec = {"target": "x", "inputs": ["u"], "history": 10, "horizon": 2, "holdout": HOLDOUT}
    drivers = (systems.autoregressive(LENGTH, {0: 1.6, -1: -0.7}, seed) for seed in (3, 4))
    runs = ({"x": np.roll(u, 2) + 0.3 * noise(LENGTH), "u": with_gaps(u, GAPS)} for u in drivers)
    assert_covered_after_gaps(*(forecast(columns, **spec) for columns in runs))


def test_a_missing_term_adds_the_variance_that_the_law_gives():
    values, spec = systems.autoregressive(4000, {-1: 0.9}), {"method": "linear", "history": 5}
    whole, gappy = (forecast(with_gaps(values, gaps), **spec) for gaps in ([], [-2]))
    ratio = widths_of(gappy.forecast) / widths_of(whole.forecast)
    assert ratio == pytest.approx(np.hypot(1, 0.9), rel=0.08)


def test_a_smooth_series_does_not_seem_to_jump_after_a_long_gap():
    values = systems.lorenz(3001)
    result = forecast(with_gaps(values[:-1], slice(-29, -1)))
    assert_allclose(values_of(result.forecast), values[-1], atol=values.std() / 4)


def test_a_smooth_series_with_half_its_values_missing_is_still_forecast():
    values = systems.lorenz(1000)
    gaps = GAPS[-1000:] & (STEPS[:1000] >= 700)
    score = forecast(with_gaps(values, gaps), holdout=300).backtest[0]
    assert score.mae < score.persistence_mae / 10
