"""The pieces of the search, against slow twins and closed forms."""

import numpy as np
import pytest

from lagsift.analyses.lag_selection.basis import BINS, DEGREES, Basis
from lagsift.analyses.lag_selection.hyperbolic_cross import hyperbolic_cross
from lagsift.analyses.lag_selection.independence import independence_test
from lagsift.analyses.lag_selection.interactions import best_pairs, best_subset
from lagsift.analyses.lag_selection.kernels import bin_sums
from lagsift.analyses.lag_selection.regression import Fit
from lagsift.base.kernels.simd import WIDTH
from lagsift.series.rows import Term
from lagsift.systems import autoregressive
from tests.analyses.lag_selection.support import sample_of
from tests.naive import lag_selection as naive


def terms(*offsets, column="x"):
    return [Term(column, offset) for offset in offsets]


@pytest.mark.parametrize("seed", range(8))
def test_bin_sums_equal_the_twin(seed):
    rng = np.random.default_rng(seed)
    length = rng.integers(30, 300)
    bins = rng.integers(0, BINS + 1, length).astype(np.uint8)
    offsets = -rng.choice(400, rng.integers(1, 30), replace=False) // rng.integers(1, 20)
    rows = np.flatnonzero(rng.random(length) < 0.8)
    reach = rng.integers(-1, rows + 1)
    residuals = rng.integers(-4096, 4097, (rows.size, WIDTH), dtype=np.int32)
    expected = naive.bin_sums(bins, offsets, rows, reach, residuals, BINS)
    np.testing.assert_array_equal(bin_sums(bins, offsets, rows, reach, residuals), expected)


@pytest.mark.parametrize(("levels", "count"), [(2, 1), (6, 5), (10**6, DEGREES)])
def test_the_basis_is_orthonormal_and_no_larger_than_the_levels_allow(levels, count):
    values = np.random.default_rng(0).integers(levels, size=3000) ** 1.5
    values = (values - values.mean()) / values.std()
    basis = Basis(values, seed=0).at(values)
    expected = np.diag(np.arange(DEGREES) < count)
    np.testing.assert_allclose(basis @ basis.T / values.size, expected, atol=1e-6)
    np.testing.assert_allclose(basis.mean(axis=1), 0, atol=1e-6)
    np.testing.assert_allclose(basis[0], values, atol=1e-9)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_the_products_are_a_hyperbolic_cross(count):
    expected = naive.products_up_to(count, complexity=9)
    found = [(0,) * count]
    for product in hyperbolic_cross(count, len(expected))[1:]:
        degrees = list(found[product.parent])
        degrees[product.term] += product.degree
        found.append(tuple(degrees))
    assert set(found) == expected


@pytest.mark.parametrize("seed", range(3))
def test_residuals_leave_out_the_rows_that_lack_a_term(seed):
    rng = np.random.default_rng(seed)
    x = autoregressive(900, {0: 0.5}, seed) * np.linspace(1, 5, 900)
    fit = Fit(sample_of(np.where(rng.random(900) < 0.03, np.nan, x)), terms(0, -3))
    kept = fit.usable & (rng.random(fit.usable.size) < 0.8)
    signal = rng.standard_normal(kept.size) * kept
    found = fit.residualise(signal, np.flatnonzero(fit.usable & ~kept))
    np.testing.assert_allclose(found, naive.residuals(fit.design, signal, kept), atol=1e-3)


@pytest.mark.parametrize("theiler", [0, 25])
def test_neighbours_are_the_nearest_rows_outside_the_theiler_window(theiler):
    sample, chosen = sample_of(autoregressive(500, {0: 0.95}), theiler=theiler), terms(0, -2)
    rows = np.flatnonzero(sample.has(chosen))
    neighbours = sample.neighbours(tuple(chosen))[rows]
    points = np.transpose([sample.columns["x"].position(sample.term(t).values) for t in chosen])
    expected = naive.neighbour_distances(points[rows], sample.rows[rows], theiler)
    assert np.all(np.abs(sample.rows[neighbours] - sample.rows[rows]) > theiler)
    found = np.abs(points[neighbours] - points[rows]).max(axis=1)
    np.testing.assert_allclose(found, expected, atol=2e-4)


@pytest.mark.parametrize(
    "noise",
    [
        lambda rng: rng.standard_normal(1000),
        lambda rng: rng.standard_cauchy(1000),
        lambda rng: rng.exponential(size=1000) ** 2,
        lambda rng: rng.random(1000) < 0.05,
    ],
    ids=["normal", "cauchy", "skewed", "rare"],
)
def test_p_values_of_idle_terms_are_valid(noise):
    p_values = []
    for seed in range(10):
        fit = Fit(sample_of(noise(np.random.default_rng(seed))), terms(0))
        p_values += [
            independence_test(fit, term, level=0).p_value for term in terms(*range(-40, 0))
        ]
    assert np.mean(np.less(p_values, 0.05)) < 0.07
    assert min(p_values) > 1e-5


@pytest.mark.parametrize(
    ("search", "offsets"), [(best_pairs, (-2, -7)), (best_subset, (-1, -4, -6))]
)
def test_interactions_are_proposed_only_where_there_are_some(search, offsets):
    u, noise = np.random.default_rng(0).standard_normal((2, 3000))
    x = np.prod([np.sign(np.roll(u, 1 - offset)) for offset in offsets], axis=0) + noise
    candidates = terms(*range(0, -10, -1), column="u")
    found = search(Fit(sample_of({"x": x, "u": u}), []), candidates, map)
    assert found == [tuple(terms(*offsets, column="u"))]
    assert search(Fit(sample_of({"x": noise, "u": u}), []), candidates, map) == []
