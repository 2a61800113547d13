"""Each kernel and fit beside a slow, obvious version."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

from lagsift import systems
from lagsift.analyses.forecast import ridge
from lagsift.analyses.forecast.combining.stacking import stack
from lagsift.analyses.forecast.kernels import filters, gaps, level, local, maps
from lagsift.analyses.forecast.models.analogues import Library
from lagsift.analyses.forecast.models.interpolant import fit_interpolant
from lagsift.analyses.forecast.models.nystrom import Metric
from lagsift.analyses.forecast.windows import FOLDS, Training
from lagsift.series.rows import Term
from tests.analyses.forecast.support import forecast, table_and_origins, values_of
from tests.naive import forecast_filters as naive_filters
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
    assert_array_equal(
        maps.gather(
            maps.Windows(table, origins, starts, np.empty((9, 2, 0))), terms - [0, 3], ahead
        ),
        expected,
    )


def test_fill_gaps(random):
    values = np.where(random.random(130) < 0.4, np.nan, random.normal(size=130))
    bounds, coefficients = np.array([0, 1, 25, 130]), random.normal(size=5) / 3
    groups = (values[first:end] for first, end in pairwise(bounds))
    expected = [
        naive_lags.filled_group(g, coefficients[0], coefficients[1:], gaps.BLOCK) for g in groups
    ]
    gaps.fill_gaps(values, bounds, coefficients, 1e6)
    assert_allclose(values, np.concatenate(expected), atol=1e-9)


@pytest.mark.parametrize("share", [0.1, 0.5, 1])
def test_bridge(random, share):
    window, coefficients = random.normal(size=60), random.normal(size=5) / 3
    window[:-4][random.random(56) < share] = np.nan
    missing, expected = np.isnan(window), window.copy()
    expected[missing] = naive_lags.bridged(window, coefficients[0], coefficients[1:])
    gaps.interpolate(window[None], coefficients)
    assert_allclose(window, expected, atol=1e-7)


@pytest.mark.parametrize(("outputs", "count"), [(1, 6), (3, 6), (1, 0)])
def test_run_map(random, outputs, count):
    table, offsets, regressors = (
        random.normal(size=(1, 50)),
        [0, -1, -7],
        random.normal(size=(60, 2)),
    )
    projection, centres = random.normal(size=(2, 3)), random.normal(size=(count, 2))
    coefficients, origins = random.normal(size=(2, outputs, 6 + count)) / 2, np.array([20, 49])
    terms, limits = np.array([[0, offset] for offset in offsets]), (-1.5, 1.5)
    windows = maps.Windows(table, origins, 0 * origins, np.empty((2, 1, 0)))
    fit = maps.Map(terms, regressors, projection, centres, coefficients, limits)
    for origin, own, found in zip(
        origins, coefficients, maps.run_map(windows, np.arange(2), fit, 8), strict=True
    ):
        known = table[0, : origin + 1], offsets, regressors[origin + 1 :]
        assert_allclose(found, naive_lags.iterated_map(*known, projection, centres, own, limits, 8))


@pytest.fixture
def gappy(random):
    return np.where(random.random(70) < 0.3, np.nan, random.normal(size=70).round(1))


@pytest.mark.parametrize("width", [1, 4, 7, 100])
def test_moving_mean_and_median(gappy, width):
    assert_allclose(
        filters.moving_mean(gappy, width), naive_filters.moving_mean(gappy, width), atol=1e-12
    )
    assert_allclose(filters.moving_median(gappy, width), naive_filters.moving_median(gappy, width))


def test_phase_squares(random, gappy):
    phases, periods = random.integers(0, 9, gappy.size), np.array([2, 7, 20])
    expected = naive_filters.phase_squares(gappy, phases)
    assert_allclose(filters.phase_squares(gappy, phases), expected)
    expected = [naive_filters.phase_squares(gappy, np.arange(70) % period) for period in periods]
    assert_allclose(filters.folded_squares(gappy, periods).T, expected)


def test_smooth(random, gappy):
    parameters, rows = random.uniform(0, 0.6, (7, 3)), random.random(70)
    squares, paths = filters.smooth(gappy, parameters, 4, rows, np.array([69]), 9)
    twins = [naive_filters.holt_winters(gappy, *own[:6], 4, 9) for own in parameters.T]
    assert_allclose(squares, [rows @ errors**2 for errors, _ in twins])
    assert_allclose(paths[0], parameters[6] @ [path for _, path in twins])


@pytest.mark.parametrize("known", [0, 300, 600])
def test_follow_level(random, known):
    spikes, jumps = (random.random((2, 600)) < [[0.02], [0.02]]) * random.normal(0, 20, (2, 600))
    values, limits = random.normal(size=600) + spikes + jumps.cumsum(), level.Limits(4.0, 5.0, 8.0)
    given = values, np.diff(values, prepend=0), known, 25, limits
    expected = naive_filters.follow_level(*given, level.PROBATION, level.PRECEDENT)
    assert_allclose(level.follow_level(*given), expected, atol=1e-9)
    assert_allclose(level.departures(values), naive_filters.departures(values))


@pytest.mark.parametrize("shift", [-30.0, 30.0])
def test_planted_shifts_and_outliers_are_found(random, shift):
    expected = shift * (np.arange(200) >= 90)
    values = expected + random.normal(size=200)
    values[[40, 150]], expected[[40, 150]] = 10 * shift, np.nan
    found = level.follow_level(
        values, np.diff(values, prepend=0), 200, 25, level.Limits(5.0, 5.0, 8.0)
    )
    assert_allclose(found, expected, atol=1.5)


@pytest.mark.parametrize("axes", [0, 1, 5])
def test_local_fits(random, axes):
    points, futures = random.normal(size=(50, axes)).round(), random.normal(size=(50, 3))
    queries, sizes = random.normal(size=(7, axes)), np.array([1, 4, 20])
    neighbours = random.integers(0, 50, (7, 20))
    ridges = local.RIDGE, local.LEAST_RIDGE
    expected = [
        [
            naive_fits.local_plane(points[near], futures[near], query, size, *ridges)
            for query, near in zip(queries, neighbours, strict=True)
        ]
        for size in sizes
    ]
    found = local.local_fits(points, futures, queries, neighbours, sizes)
    assert_allclose(found, expected, atol=1e-8)


def test_spread_out(random):
    points, waits = random.normal(size=(60, 3)), random.exponential(size=60)
    found = maps.spread_out(points.T.copy(), waits, 12)
    assert found.tolist() == naive_fits.spread_out(points, waits, 12)


def test_ridge_has_the_likeliest_penalty_and_leaves_each_fold_out(random):
    features = random.normal(size=(80, 6))
    outputs = features @ random.normal(size=(6, 1)) + 2 * random.normal(size=(80, 1))
    folds = np.arange(80) * FOLDS // 80
    moments = ridge.fold_moments(folds, lambda rows: (features[rows], outputs[rows]), map)
    cost, penalty, *_ = ridge.best_fit(moments.total(), 80)
    coefficients = ridge.cross_fit(moments, penalty)

    costs = [naive_fits.evidence_cost(features, outputs[:, 0], penalty * 10**s) for s in (-1, 0, 1)]
    assert cost == pytest.approx(costs[1])
    assert cost == pytest.approx(min(costs))
    for fold, found in enumerate(coefficients):
        rows = folds != fold
        assert_allclose(found, naive_fits.ridge(features[rows], outputs[rows], penalty))


def test_stacking_finds_the_best_weights_on_the_simplex(random):
    # With errors of one size, Huber's loss is the square.
    errors = np.sign(random.normal(size=(100, 1))) * random.uniform(0.9, 1.1, (100, 4))
    errors[:, 1:] *= random.choice([-1, 1, 1], (100, 3))
    errors[:, 0] *= 0.5
    whole = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(
        lambda w: np.sum((errors @ w) ** 2), np.ones(4) / 4, bounds=[(0, 1)] * 4, constraints=whole
    )
    prior, rows = np.array([0, 0, 0.5, 0.5]), np.ones(100)
    assert_allclose(
        stack(errors[..., None], rows, prior, np.array([1e12]))[:, 0], best.x, atol=1e-3
    )
    assert_allclose(stack(errors[..., None], rows, prior, np.array([0]))[:, 0], prior, atol=1e-3)


def test_the_interpolant_passes_through_the_rows_that_it_was_fitted_to(random):
    table, origins = table_and_origins(random.normal(size=60))
    rows, terms = origins[2:-1].in_folds(), [Term("x", 0), Term("x", -1), Term("x", -2)]
    model = fit_interpolant(Training(table, rows, 1, map), Metric(terms, 3 * np.eye(3)))
    following = table.values[rows.steps + 1, None]
    assert_allclose(
        model.predict(replace(rows, folds=(rows.folds + 1) % FOLDS), 1), following, atol=1e-5
    )
    assert np.abs(model.predict(rows, 1) - following).mean() > 0.5


def test_rational_quadratic(random):
    points, centres = random.normal(size=(8, 3)), random.normal(size=(5, 3))
    expected = [[naive_lags.rational_quadratic(p, c) for c in centres] for p in points]
    assert_allclose(maps.rational_quadratic(points, centres), expected)


@pytest.mark.parametrize(("horizon", "theiler"), [(1, 9), (9, 0)])
def test_neighbours_lie_beyond_the_horizon_and_the_theiler_window(random, horizon, theiler):
    table, origins = table_and_origins(random.normal(size=200).cumsum())
    library = Library(table, origins, [Term("x", 0), Term("x", -1)], theiler, horizon)
    found = library.neighbours(origins, library.points, library.most_neighbours)
    assert np.all(np.abs(origins.steps[found] - origins.steps[:, None]) > 9)


def test_the_locally_constant_forecast_is_the_mean_future_of_the_analogues():
    values, offsets = systems.henon(400), [-1, 0]
    spec = {"embedding": {"x": offsets}, "neighbors": 5, "theiler": 0, "holdout": 30}
    result = forecast(values, method="local_constant", **spec)
    twins = [naive_fits.analogue_mean(values, 370, offsets, now, 5) for now in range(369, 399)]
    twins.append(naive_fits.analogue_mean(values, 400, offsets, 399, 5))
    assert_allclose(values_of(result.predictions + result.forecast), [mean for mean, _ in twins])
    assert [analogue.index for analogue in result.analogues] == twins[-1][1]
    assert np.mean([a.next_value for a in result.analogues]) == pytest.approx(twins[-1][0])
