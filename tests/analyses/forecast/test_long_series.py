"""Past the rows that the fits take, local models still search the whole series."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lagsift import systems
from lagsift.analyses.forecast.models.analogues import Library
from lagsift.series.rows import Term
from tests.analyses.forecast.support import codes, forecast, noise, table_and_origins, values_of

SPEC = {"method": "local_constant", "embedding": {"x": [-1, 0]}, "theiler": 0}


@pytest.fixture(scope="module")
def henon():
    return systems.henon(300_000)


def test_the_analogues_are_the_nearest_of_all_the_rows(henon):
    result = forecast(henon, **SPEC)
    distances = np.maximum(abs(henon[1:-1] - henon[-1]), abs(henon[:-2] - henon[-2]))
    found = distances[[row.index - 1 for row in result.analogues]]
    assert found == pytest.approx(np.sort(distances)[:64], abs=np.ptp(henon) / 8000)
    assert codes(result) == ["rows_sampled"]


def test_ten_times_the_rows_forecast_chaos_much_better(henon):
    long, short = (
        forecast(values, horizon=2, holdout=500, **SPEC).backtest
        for values in (henon, henon[-30_000:])
    )
    assert all(3 * more.rmse < fewer.rmse for more, fewer in zip(long, short, strict=True))


def test_one_far_lag_with_a_few_gaps():
    values = np.tile(noise(100_000), 3) + 0.1 * noise(300_000, seed=1)
    values[np.random.default_rng(0).random(values.size) < 1e-4] = np.nan
    result = forecast(values, embedding={"x": [-99_999]}, horizon=2)
    assert values_of(result.forecast) == pytest.approx(values[200_000:200_002], abs=0.1)


def test_neither_the_holdout_nor_the_threads_change_a_forecast(henon):
    values, spec = henon[:80_000].round(1), {"horizon": 2, "holdout": 200, **SPEC}
    changed = np.append(values[:-100], noise(100))
    before, after = forecast(values, **spec), forecast(changed, threads=3, **spec)
    assert before.predictions[:198] == after.predictions[:198]


def test_ties_are_settled_whatever_else_is_asked():
    table, origins = table_and_origins(noise(200_000).round())
    library, asked = (
        Library(table, origins, [Term("x", 0), Term("x", -1)], 0, 1),
        origins.thinned(300),
    )
    points = table.read(asked, library.terms)
    alone = [library.neighbours(asked[[row]], points[[row]], 5)[0] for row in range(len(asked))]
    assert_array_equal(library.neighbours(asked, points, 5), alone)
    assert_array_equal(library.neighbours(asked, points, 20)[:, :5], alone)
