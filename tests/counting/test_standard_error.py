import numpy as np
import pytest

from lagsift import Entropy
from lagsift.counting.nested import partner_counts
from lagsift.systems import autoregressive, henon, lorenz
from tests.counting.cases import random_case
from tests.naive import entropy as naive
from tests.naive import pairs as naive_pairs
from tests.support import analyse


def naive_partner_counts(columns, groups, of, given, epsilons, theiler, times=None):
    known, both = 2 ** len(given) - 1, 2 ** len(given + of) - 1
    rows = naive_pairs.patterns(columns, groups, given + of, epsilons, theiler, times=times)
    return np.array([(np.sum(row & known == known), np.sum(row == both)) for row in rows]).T


@pytest.mark.parametrize("seed", range(25))
def test_partner_counts_equal_brute_force(seed):
    case = random_case(seed)
    split = 1 + seed % len(case.terms)
    terms = sorted(case.terms)
    of, given, rows = terms[:split], terms[split:], case.counter.rows
    order, found = partner_counts(case.counter.columns, case.matches, of, given, rows, rows, map)
    expected = naive_partner_counts(
        case.columns, case.groups, of, given, case.epsilons, case.theiler, case.times
    )
    np.testing.assert_array_equal(found[:, order.argsort()], expected)


@pytest.mark.parametrize("epsilon", [0.15, 0.6, 2.0])
@pytest.mark.parametrize(
    ("length", "tolerance"), [(250, 1e-9), (3000, 0.3)], ids=["all", "sampled"]
)
def test_it_follows_the_estimate_from_all_partners(epsilon, length, tolerance):
    x = autoregressive(length, {0: 0.4, -2: 0.4}, seed=2)
    spec = Entropy(of={"x": [1]}, given={"x": [-2, 0]}, epsilons=[epsilon], theiler=0)
    of, given = [("x", 1)], [("x", -2), ("x", 0)]
    counts = naive_partner_counts({"x": x}, np.zeros(length), of, given, {"x": epsilon}, 0)
    found = analyse(spec, x).rows[0].standard_error
    assert found == pytest.approx(naive.standard_error(*counts), rel=tolerance)


@pytest.mark.parametrize(
    ("system", "given"),
    [
        (lambda seed: autoregressive(2000, {0: 0.4, -2: 0.4}, seed), [-2, 0]),
        (lambda seed: henon(2000, seed), [-1, 0]),
    ],
    ids=["autoregressive", "chaotic"],
)
def test_it_is_within_a_quarter_of_the_spread_between_realisations(system, given):
    epsilons = system(0).std() * np.array([0.03, 0.1, 0.3, 1, 2])
    spec = Entropy(of={"x": [1]}, given={"x": given}, epsilons=epsilons)
    runs = [analyse(spec, system(seed), threads=1).rows for seed in range(120)]
    spread = np.std([[row.conditional_entropy for row in rows] for rows in runs], axis=0, ddof=1)
    claimed = np.mean([[row.standard_error for row in rows] for rows in runs], axis=0)
    np.testing.assert_allclose(claimed, spread, rtol=0.25)


def test_on_long_noise_it_is_the_closed_form():
    """A Gaussian's density at its own values has a relative variance of 2 / sqrt(3) - 1."""
    spec, ratios = Entropy(of={"x": [1]}, given={"x": [0]}, epsilons=[0.02]), []
    for rng in map(np.random.default_rng, range(8)):
        (row,) = analyse(spec, rng.standard_normal(144_000)).rows
        ratios.append(row.standard_error / np.sqrt(4 * (2 / 3**0.5 - 1) / 144_000 + 1 / row.pairs))
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)


def test_it_follows_the_spread_between_long_series_of_slow_volatility():
    spec, rows = Entropy(of={"x": [1]}, given={"x": [0]}, epsilons=[0.01]), []
    for rng in map(np.random.default_rng, range(16)):
        sizes = np.repeat(np.exp(0.5 * rng.standard_normal(64)), 2250)
        rows += analyse(spec, sizes * rng.standard_normal(sizes.size)).rows
    spread = np.std([row.conditional_entropy for row in rows], ddof=1)
    assert np.mean([row.standard_error for row in rows]) == pytest.approx(spread, rel=0.35)


@pytest.mark.parametrize("seed", range(3))
def test_on_a_smooth_series_it_does_not_collapse_between_neighbouring_epsilons(seed):
    epsilons = np.geomspace(1.5, 8, 10).tolist()
    spec = Entropy(of={"x": [1]}, given={"x": [0]}, epsilons=epsilons, seed=seed)
    errors = np.array([row.standard_error for row in analyse(spec, lorenz(40_000)).rows])
    assert np.abs(np.diff(np.log(errors))).max() < np.log(3)
