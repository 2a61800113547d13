"""Each kernel and fit beside a slow, obvious version."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls

from lagsift import systems
from lagsift.analyses.forecast import ridge
from lagsift.analyses.forecast.bumps import Bumps
from lagsift.analyses.forecast.kernels import bridges as forecast_bridges
from lagsift.analyses.forecast.kernels import fits as forecast_fits
from lagsift.analyses.forecast.kernels import lags as forecast_lags
from lagsift.analyses.forecast.local import Library
from lagsift.analyses.forecast.past import Lesson
from lagsift.analyses.forecast.weights import blend_weights
from lagsift.series.rows import Term
from tests.analyses.forecast.support import forecast, past_of, values_of
from tests.naive import forecast_fits as naive_fits
from tests.naive import forecast_lags as naive_lags


@pytest.fixture(params=range(4))
def random(request):
    return np.random.default_rng(request.param)


def test_gather(random):
    table, ahead = random.normal(size=(2, 40)), random.normal(size=(9, 3))
    terms = np.column_stack([random.integers(0, 2, 12), random.integers(-30, 4, 12)])
    origins = random.integers(0, 40, 9)
    starts = random.integers(0, origins + 1)
    expected = [
        [naive_lags.term_value(table[column], offset, *row) for column, offset in terms]
        for row in zip(origins, starts, ahead, strict=True)
    ]
    assert_array_equal(forecast_lags.gather(table, terms, origins, starts, ahead), expected)


def test_fill_gaps(random):
    values = np.where(random.random(60) < 0.4, np.nan, random.normal(size=60))
    bounds, coefficients = np.array([0, 1, 25, 60]), random.normal(size=5) / 3
    groups = (values[first:end] for first, end in pairwise(bounds))
    expected = [naive_lags.filled_group(g, coefficients[0], coefficients[1:]) for g in groups]
    forecast_lags.fill_gaps(values, bounds, coefficients, 1e6)
    assert_allclose(values, np.concatenate(expected))


@pytest.mark.parametrize("share", [0.1, 0.5, 1])
def test_bridge(random, share):
    window, coefficients = random.normal(size=60), random.normal(size=5) / 3
    window[:-4][random.random(56) < share] = np.nan
    gaps = np.isnan(window)
    shocks = np.eye(gaps.sum(), gaps.sum() + 1, 1)
    found = forecast_bridges.bridge(window[None], coefficients, shocks, 60)[0]
    mean, covariance = naive_lags.bridged(window, coefficients[0], coefficients[1:])
    changes = found[1:, gaps] - mean
    assert_allclose(found[0, gaps], mean, atol=1e-7)
    assert_allclose(changes.T @ changes, covariance, rtol=1e-6, atol=1e-7)
    assert np.all(found[:, ~gaps] == window[~gaps])


@pytest.mark.parametrize("axes", [0, 1, 5])
def test_local_fits(random, axes):
    points, futures = random.normal(size=(50, axes)).round(), random.normal(size=(50, 3))
    queries, sizes = random.normal(size=(7, axes)), np.array([1, 4, 20])
    neighbours = random.integers(0, 50, (7, 20))
    ridges = forecast_fits.RIDGE, forecast_fits.LEAST_RIDGE
    expected = [
        [
            naive_fits.local_plane(points[near], futures[near], query, size, *ridges)
            for query, near in zip(queries, neighbours, strict=True)
        ]
        for size in sizes
    ]
    found = forecast_fits.local_fits(points, futures, queries, neighbours, sizes)
    assert_allclose(found, expected, atol=1e-8)


def test_spread_out(random):
    points, waits = random.normal(size=(60, 3)), random.exponential(size=60)
    found = forecast_fits.spread_out(points.T.copy(), waits, 12)
    assert found.tolist() == naive_fits.spread_out(points, waits, 12)


def test_ridge_has_the_likeliest_penalty_and_leaves_each_fold_out(random):
    features = random.normal(size=(80, 6))
    outputs = features @ random.normal(size=(6, 1)) + 2 * random.normal(size=(80, 1))
    lesson = Lesson(past_of(np.zeros(80), np.arange(80)), np.array([1]), 1, 0, 0, map)
    moments = ridge.fold_moments(lesson, lambda rows: (features[rows], outputs[rows]))
    cost, penalty, coefficients = ridge.cross_fit(moments, 80, lesson.steps)

    costs = [naive_fits.evidence_cost(features, outputs[:, 0], penalty * 10**s) for s in (-1, 0, 1)]
    assert cost == pytest.approx(costs[1])
    assert cost == pytest.approx(min(costs))
    for fold, found in enumerate(coefficients):
        rows = lesson.past.folds != fold
        assert_allclose(
            found, naive_fits.ridge(features[rows], outputs[rows], penalty * rows.mean())
        )


def test_blend_weights_are_the_best_on_the_simplex(random):
    errors = random.normal(size=(300, 7)) @ random.normal(size=(7, 7)) + 3 * random.normal(
        size=(300, 1)
    )
    errors = np.tile(errors, (4, 1))  # Then no row is rare, and so tempered.
    expected, _ = nnls(np.vstack([errors, np.ones(7)]), np.append(np.zeros(1200), 1))
    assert_allclose(blend_weights(errors[..., None])[:, 0], expected / expected.sum(), atol=1e-6)


def test_bumps_are_gaussians_of_the_metric(random):
    metric, centres, points = (random.normal(size=(rows, 3)) for rows in (3, 5, 8))
    expected = [[np.exp(-np.sum(((p - c) @ metric) ** 2) / 2) for c in centres] for p in points]
    assert_allclose(Bumps(metric, centres).at(points), expected, atol=1e-12)


@pytest.mark.parametrize(("horizon", "theiler"), [(1, 9), (9, 0)])
def test_neighbours_lie_beyond_the_horizon_and_the_theiler_window(random, horizon, theiler):
    past = past_of(random.normal(size=200).cumsum(), np.arange(1, 200))
    library = Library(
        past, [Term("x", 0), Term("x", -1)], Lesson(past, np.array([1]), horizon, theiler, 0, map)
    )
    found = library.neighbours(past, library.most_neighbours)
    assert np.all(np.abs(past.origins[found] - past.origins[:, None]) > 9)


def test_the_locally_constant_forecast_is_the_mean_future_of_the_analogues():
    values, offsets = systems.henon(400), [-1, 0]
    spec = {"embedding": {"x": offsets}, "neighbors": 5, "theiler": 0, "holdout": 30}
    result = forecast(values, method="local_constant", **spec)
    twins = [naive_fits.analogue_mean(values, 370, offsets, now, 5) for now in range(369, 400)]
    assert_allclose(values_of(result.predictions + result.forecast), [mean for mean, _ in twins])
    assert [analogue.index for analogue in result.analogues] == twins[-1][1]
    assert np.mean([a.next_value for a in result.analogues]) == pytest.approx(twins[-1][0])
