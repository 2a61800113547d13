"""What must not change a forecast: the future, the threads, the units, and a wild value."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lagsift import systems
from lagsift.errors import Refused
from lagsift.series.series import Series
from tests.analyses.forecast.support import (
    METHODS,
    autoregressive,
    codes,
    forecast,
    noise,
    series_of,
    values_of,
    widths_of,
    with_gaps,
)

HENON = 3 + systems.henon(500).round(1)
SERIES = {
    "ties": {"x": HENON},
    "gaps": {"x": with_gaps(HENON, slice(5, None, 23))},
    "walk": {"x": 100 + noise(500).cumsum()},
    "inputs": {"x": np.roll(HENON, 2) + 0.1 * noise(500), "u": with_gaps(HENON, [448, 449, 450])},
}
CASES = [
    *[("ties", {"method": method}) for method in METHODS],
    ("gaps", {}),
    ("gaps", {"transform": "log_difference"}),
    ("walk", {}),
    ("inputs", {"inputs": ["u"]}),
]


@pytest.mark.parametrize(("name", "spec"), CASES)
def test_values_after_an_origin_never_change_its_forecast(name, spec):
    def up_to(origin, result):
        rows = [row for row in result.predictions if row.index - row.step <= origin]
        return {(row.index, row.step): (row.value, row.intervals) for row in rows}

    run = partial(forecast, target="x", horizon=4, holdout=100, **spec)
    before = run(SERIES[name])
    for origin in 399, 450:
        changed = {column: values.copy() for column, values in SERIES[name].items()}
        for values in changed.values():
            values[origin + 1 :] *= np.exp(5 * noise(499 - origin, seed=1))
        assert up_to(origin, before)
        assert up_to(origin, before) == up_to(origin, run(changed))


def test_the_backtest_starts_with_the_forecast_of_the_series_cut_there():
    values = systems.henon(600) + 0.05 * noise(600)
    held_out = forecast(values, horizon=3, holdout=100).predictions[:3]
    cut = forecast(values[:500], horizon=3).forecast
    assert_allclose(values_of(held_out), values_of(cut), rtol=1e-7)
    assert_allclose(widths_of(held_out), widths_of(cut), rtol=1e-7)


def test_with_a_holdout_the_forecast_learns_from_all_the_data():
    values = autoregressive(400) + 3 * (np.arange(400) > 340)
    assert (
        forecast(values, horizon=3, holdout=100, theiler=2).forecast
        == forecast(values, horizon=3, theiler=2).forecast
    )


def test_threads_and_storage_change_nothing():
    # Enough rows and origins to be cut into chunks.
    series = series_of(systems.henon(2600) + 0.05 * noise(2600))
    spec = {"horizon": 6, "holdout": 300, "history": 8}
    assert forecast(series, **spec) == forecast(Series.from_bytes(series.to_bytes()), 3, **spec)


@pytest.mark.parametrize(("factor", "shift"), [(1e-12, 0), (1000, 0), (1e140, 0), (1, 1e10)])
def test_units_change_nothing(factor, shift):
    values = np.rint(100 * autoregressive(600))
    plain, scaled = (forecast(v, horizon=3) for v in (values, values * factor + shift))
    assert scaled.embedding == plain.embedding
    assert_allclose(
        (values_of(scaled.forecast) - shift) / factor, values_of(plain.forecast), atol=2
    )
    assert_allclose(widths_of(scaled.forecast) / factor, widths_of(plain.forecast), rtol=0.03)


@pytest.mark.parametrize("places", [[700], [700, 701], [1497], [1499]])
def test_a_wild_value_is_a_gap(places):
    values = autoregressive(1500)
    clean = forecast(values)
    values[places] = 1e12
    result = forecast(values)
    assert result.embedding == clean.embedding
    assert "wild_values" in codes(result)
    tolerance = 0.1 if places[0] == 700 else 1
    assert_allclose(values_of(result.forecast), values_of(clean.forecast), atol=tolerance)
    assert_allclose(widths_of(result.forecast), widths_of(clean.forecast), rtol=0.1)


def test_a_forecast_too_large_to_hold_is_refused():
    growth = np.exp(np.cumsum(0.5 + noise(200) / 100))
    with pytest.raises(Refused, match="Lower `horizon`"):
        forecast(growth, transform="log_difference", horizon=1000)
