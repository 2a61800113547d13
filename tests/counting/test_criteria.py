"""The three analyses against twins that follow the paper's formulas one set at a time."""

import math

import numpy as np
import pytest

from lagsift import Entropy, MarkovOrder, OptimalEmbedding
from lagsift.systems import autoregressive, generalized_henon
from tests.naive import entropy as naive
from tests.naive import pairs as naive_pairs
from tests.support import analyse

GROUPS = (250, 350)
LABELS = np.repeat([0, 1], GROUPS)


def two_columns(seed):
    rng = np.random.default_rng(seed)
    y = 50 * rng.standard_normal(600)
    x = autoregressive(600, {0: 0.4, -2: 0.4}, seed) + np.roll(y, 2) / 40
    x[rng.integers(600, size=4)] = np.nan
    return {"x": x.round(1) if seed % 2 else x, "y": y}


def epsilons_at(result, epsilon, unit="x"):
    spreads = result.settings.spreads
    return {name: epsilon * (spread / spreads[unit]) for name, spread in spreads.items()}


def terms(embedding):
    return [(name, offset) for name, offsets in embedding.items() for offset in offsets]


@pytest.mark.parametrize(
    ("seed", "fields"),
    [
        (0, {}),
        (1, {"balance": 4, "theiler": 7}),
        (2, {"lead": 2, "max_terms": 1}),
        (3, {"balance": 0}),
    ],
)
def test_optimal_embedding_minimises_equation_29(seed, fields):
    columns, candidates = two_columns(seed), {"x": [-3, -2, 0], "y": [-1, 0]}
    epsilons = [1e-6, 0.05, 0.25, 0.75, 2.05, 50]
    spec = OptimalEmbedding(target="x", candidates=candidates, epsilons=epsilons, **fields)
    result = analyse(spec, columns, GROUPS)
    for row in result.rows:
        reach, theiler = epsilons_at(result, row.epsilon), result.settings.theiler
        found = naive.estimates(
            columns, LABELS, ("x", spec.lead), terms(candidates), reach, theiler
        )
        ranking = naive.best_sets(found, spec.balance, spec.max_terms or 5)
        others = [other for other in result.runners_up if other.epsilon == row.epsilon]
        if not ranking:
            assert (row.embedding, row.conditional_entropy, others) == (None, None, [])
            continue
        shown = [frozenset(terms(place.embedding)) for place in (row, *others)]
        np.testing.assert_allclose(
            [ranking[s] for s in shown], sorted(ranking.values())[:4], atol=1e-12
        )
        joint, entropy, error, redundancy_error = found[shown[0]]
        assert row.pairs == joint // 2
        assert row.conditional_entropy == pytest.approx(entropy)
        assert row.entropy_error == pytest.approx(error)
        assert row.redundancy == pytest.approx(found[frozenset()][1] - entropy)
        assert row.redundancy_error == pytest.approx(redundancy_error)
        assert row.ignored_memory == pytest.approx(naive.ignored_memory(found)[shown[0]])


def test_ties_go_to_the_most_recent_and_smallest_set():
    """Any one past value of a cycle settles the next."""
    result = analyse(OptimalEmbedding(theiler=0), np.tile([0.0, 1, 2, 3], 100)[:370])
    assert result.rows[0].embedding == {"x": [0]}
    assert [row.embedding["x"] for row in result.runners_up[:3]] == [[-1], [-1, 0], [-2]]


@pytest.mark.parametrize("seed", range(3))
def test_markov_order_follows_equation_19(seed):
    columns = {"x": two_columns(seed)["x"]}
    spec = MarkovOrder(history=4, theiler=2, epsilons=[1e-6, 0.02, 0.25, 0.75, 2.05, 50])
    result = analyse(spec, columns, GROUPS)
    past = [("x", -back) for back in range(4)]
    for row in result.rows:
        found = naive.estimates(columns, LABELS, ("x", 1), past, {"x": row.epsilon}, 2)
        assert row.order == naive.markov_order(found, "x", 4)
        entropies = [r.conditional_entropy for r in result.entropies if r.epsilon == row.epsilon]
        expected = [found.get(frozenset(past[:order]), [0, None])[1] for order in range(5)]
        assert entropies == pytest.approx(expected)


@pytest.mark.parametrize(
    ("of", "given"),
    [
        ({"x": [0]}, {}),
        ({"x": [1]}, {"x": [-2, 0], "y": [-1]}),
        ({"x": [0]}, {"x": [-1, 1, 2]}),
        ({"y": [-1, 0], "x": [1]}, {"x": [0]}),
    ],
    ids=["plain", "causal", "non-causal", "joint"],
)
def test_entropy_of_any_set_given_any_other(of, given):
    columns = two_columns(0)
    unit = next(iter(of))
    epsilons = (np.nanstd(columns[unit]) * np.array([1e-9, 0.3, 1.5])).tolist()
    result = analyse(Entropy(of=of, given=given, epsilons=epsilons, theiler=3), columns, GROUPS)
    both, known = terms(given) + terms(of), 2 ** len(terms(given)) - 1
    for row in result.rows:
        reach = epsilons_at(result, row.epsilon, unit)
        counts = naive_pairs.pair_counts(columns, LABELS, both, reach, 3)
        assert (row.total_pairs, row.given_pairs, row.pairs) == (
            counts[0],
            counts[known],
            counts[-1],
        )
        assert row.correlation_sum == counts[-1] / counts[0]
        if row.pairs:
            assert row.joint_entropy == pytest.approx(-math.log(row.correlation_sum))
            assert row.conditional_entropy == pytest.approx(math.log(counts[known] / counts[-1]))
            variance = 0.5 / counts[-1] + (0.5 / counts[known] if given else 0)
            assert row.entropy_error == pytest.approx(math.sqrt(variance))
    finest = result.rows[0]
    assert finest.pairs == 0
    assert {finest.joint_entropy, finest.conditional_entropy, finest.standard_error} == {None}


def test_entropy_depends_only_on_the_distances_between_terms():
    x = generalized_henon(500)
    near = analyse(Entropy(of={"x": [1]}, given={"x": [-2]}), x)
    far = analyse(Entropy(of={"x": [903]}, given={"x": [900]}), x)
    assert far.rows == near.rows


def test_gaussian_noise_has_the_entropy_of_its_closed_form():
    x = np.random.default_rng(1).standard_normal(5000)
    for row in analyse(Entropy(of={"x": [1]}, given={"x": [0]}, epsilons=[0.1, 0.5, 2]), x).rows:
        exact = -math.log(math.erf(row.epsilon / 2))
        assert row.conditional_entropy == pytest.approx(exact, abs=4 * row.standard_error)


def test_the_result_is_the_same_for_any_number_of_threads():
    x = autoregressive(3000, {0: 0.4, -2: 0.4})
    assert analyse(OptimalEmbedding(), x, threads=1) == analyse(OptimalEmbedding(), x, threads=5)


@pytest.mark.parametrize("change", [lambda x: x * 1e-12, lambda x: x * 1000, lambda x: x + 1e10])
@pytest.mark.parametrize("decimals", [0, 1])
def test_units_do_not_change_the_counts_of_rounded_data(change, decimals):
    x = autoregressive(2000, {0: 0.4, -2: 0.4}).round(decimals)
    before, after = (analyse(OptimalEmbedding(), values).rows for values in (x, change(x)))
    assert [(r.embedding, r.pairs) for r in after] == [(r.embedding, r.pairs) for r in before]


def test_one_wild_value_does_not_hide_the_lags():
    x = autoregressive(10_000, {0: 0.4, -2: 0.4})
    x[4321] = 1e12
    assert sum(row.embedding == {"x": [-2, 0]} for row in analyse(OptimalEmbedding(), x).rows) >= 10
