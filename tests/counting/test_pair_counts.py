from itertools import accumulate, pairwise

import numpy as np
import pytest

from lagsift.counting import pair_counts
from lagsift.counting.block_design import BlockDesign
from lagsift.counting.cost import match_probability
from lagsift.counting.kernels.patterns import superset_sums
from lagsift.counting.pair_counts import PairCounter
from lagsift.counting.samples import EVERY_PAIR, Sample
from lagsift.counting.schedule import Method, Step
from lagsift.counting.stencils import Nesting
from lagsift.series.rows import Term
from tests.counting.cases import Case, random_case

SPARSE, INCREMENTAL = Method("sparse"), Method("incremental")
METHODS = {
    "sparse": [SPARSE],
    "dense, row by row": [Method("dense")],
    "dense, in twos": [Method("dense", stride=2)],
    "sparse, then increments": [SPARSE, INCREMENTAL, INCREMENTAL],
    "dense, then an increment": [Method("dense"), INCREMENTAL],
}
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


def count(case, methods, sample=EVERY_PAIR):
    """The counts at the case's epsilon, reached by halves."""
    chain = tuple(
        Step(case.epsilon / 2**left, method._replace(sample=sample), seconds=0.0)
        for left, method in zip(reversed(range(len(methods))), methods, strict=True)
    )
    case.counter.prepare([chain], map)
    return list(case.counter.counts(chain, map))[-1].pairs


def nest(case, target, additions):
    """Has the case count only these nested sets, and returns their subsets."""
    case.counter = PairCounter(case.counter.columns, case.terms, 0, Nesting(target, (*additions,)))
    sets = accumulate(additions, initial=())
    return [case.counter.subset(own) for given in sets for own in (given, given + target)]


def history(length, name="x"):
    return [Term(name, 1 - back) for back in range(length + 1)]


@pytest.mark.parametrize("seed", range(60))
def test_every_method_equals_brute_force_for_every_subset(seed):
    case = random_case(seed)
    expected = case.brute_force()
    for name, method in METHODS.items():
        np.testing.assert_array_equal(count(case, method), expected, err_msg=name)


@pytest.mark.parametrize("stride", [3, 6, 9])
@pytest.mark.parametrize("theiler", [0, 2, 40])
@pytest.mark.parametrize("starts", [(), (7, 0, 2)], ids=["trials", "one clock"])
def test_wide_strides_beside_gaps_and_group_ends(stride, theiler, starts):
    x = np.random.default_rng(stride).standard_normal(900).cumsum() / 5
    x[[100, 113, 400, 401, 899]] = np.nan
    case = Case({"x": x}, history(10), 0.8, theiler, (300, 15, 585), starts)
    expected = case.brute_force()
    for methods in [Method("dense", stride)], [SPARSE], [SPARSE, INCREMENTAL]:
        np.testing.assert_array_equal(count(case, methods), expected)


@each_method
def test_a_distance_of_exactly_epsilon_is_no_match(method):
    case = Case({"x": np.array([0.0, 1, 2, 3, 3])}, [Term("x", 0)], 1.0)
    assert count(case, method).tolist() == [10, 1]
    case = Case(case.columns, case.terms, np.nextafter(1, 2))
    assert count(case, method).tolist() == [10, 5]


@each_method
def test_chunks_add_up(method, monkeypatch):
    monkeypatch.setattr(pair_counts, "_ROWS_IN_A_CHUNK", 20)
    case = random_case(3)
    np.testing.assert_array_equal(count(case, method), case.brute_force())


@each_method
@pytest.mark.parametrize("offsets", [15, 16, 20])
def test_patterns_of_sixteen_bits_and_more(method, offsets):
    rng = np.random.default_rng(offsets)
    x = rng.standard_normal(300)
    x[150] = np.nan
    case = Case({"x": x}, history(offsets), 2.0, theiler=3)
    subsets = [0, 2 ** (offsets + 1) - 1, *rng.integers(2 ** (offsets + 1), size=200)]
    np.testing.assert_array_equal(count(case, method)[subsets], case.brute_force(subsets))


@pytest.mark.parametrize("length", [65_535, 65_536, 70_000])
def test_ranks_and_times_past_sixteen_bits(length):
    """Every value of x has a rank, but only the rows at both ends have a y."""
    x, y = np.random.default_rng(length).standard_normal((2, length))
    x[-20:] += 9
    y[300:-300] = np.nan
    case = Case({"x": x, "y": y}, [*history(2), Term("y", 0)], 0.9, theiler=5)
    expected = case.brute_force()
    for name, method in METHODS.items():
        np.testing.assert_array_equal(count(case, method), expected, err_msg=name)
    wanted = nest(case, (case.terms[0],), [tuple(case.terms[1:3]), tuple(case.terms[3:])])
    np.testing.assert_array_equal(count(case, [Method("nested")])[wanted], expected[wanted])


@pytest.mark.parametrize("method", [[SPARSE], [Method("dense", stride=12), INCREMENTAL]])
def test_all_pairs_of_a_long_series(method):
    """With few distinct rows, brute force can compare each kind of row once, with its number."""
    x = np.random.default_rng(5).integers(0, 8, 100_000).astype(float)
    case = Case({"x": x}, history(2), 2.0)
    kinds, numbers = np.unique(
        np.column_stack([x[2:], x[1:-1], x[:-2]]), axis=0, return_counts=True
    )
    patterns = (np.abs(kinds[:, None] - kinds) < 2) @ [1, 2, 4]
    ordered_pairs = np.outer(numbers, numbers) - np.diag(numbers)
    expected = [ordered_pairs[patterns & subset == subset].sum() // 2 for subset in range(8)]
    assert expected[0] > 2**32
    assert count(case, method).tolist() == expected


def test_no_bin_overflows_however_wrong_the_estimate_of_the_work():
    """Half of the pairs lie in one increment, and in one bin of its histogram."""
    case = Case({"x": np.repeat([0.0, 1.0], 140_000)}, [Term("x", 0)], 2.0)
    case.counter.prepare([(Step(2.0, INCREMENTAL, 0.0),)], map)
    traversal = case.counter.traversals[INCREMENTAL]
    chunks = pair_counts._chunks(traversal, case.matches, case.counter.columns.matches(1.0), bits=1)
    visits = [sum(some.total() for pairs in chunk.values() for some in pairs) for chunk in chunks]
    assert sum(visits) == 140_000**2
    assert max(visits) < 2**30


def test_the_estimate_of_matches_leaves_out_a_distance_of_exactly_epsilon():
    shares = match_probability(np.repeat([0.0, 1.0], 256), [1e-200, 1, 1.01], unit=1)
    assert shares.tolist() == [0.5, 0.5, 1]


@pytest.mark.parametrize("bits", range(8))
def test_superset_sums(bits):
    histogram = np.random.default_rng(bits).integers(0, 100, 2**bits)
    patterns = np.arange(2**bits)
    expected = [histogram[patterns & subset == subset].sum() for subset in patterns]
    copies = np.pad([histogram // 2, histogram - histogram // 2], [(0, 0), (3, 5)], "edge")
    assert superset_sums(copies.astype(np.uint32), 3, bits).tolist() == expected


@pytest.mark.parametrize("seed", range(8))
def test_the_schedule_leads_to_the_exact_counts_at_every_epsilon(seed):
    x = np.random.default_rng(seed).standard_normal(9000).round(seed % 3 + 1)
    x[:: 3000 // (1 + seed)] = np.nan
    case = Case({"x": x}, history(3 + seed), 1.0, theiler=seed)
    chains = case.counter.chains(np.geomspace(4, 0.1, 25).tolist(), may_sample=False)
    assert any(len(chain) > 1 for chain in chains)
    case.counter.prepare(chains, map)
    for chain in chains:
        counts = list(case.counter.counts(chain, map))[-1].pairs
        case.epsilon = chain[-1].epsilon
        np.testing.assert_array_equal(counts, count(case, [Method("dense", stride=2)]))


@pytest.mark.parametrize("seed", range(20))
def test_a_sample_is_exactly_the_pairs_within_each_block(seed):
    case, sample = (
        random_case(seed),
        Sample(blocks=2 + seed % 5, kept=2, segment=[1, 7, 30][seed // 7]),
    )
    design = BlockDesign.draw(case.counter.columns, case.counter.rows, sample, seed=0)
    assert len(set(design.rows) & set(case.counter.rows)) == design.rows.size
    assert design.rows.size == pytest.approx(case.counter.rows.size * 2 / sample.blocks, rel=0.1)
    case.theiler = design.columns.theiler
    expected = sum(case.brute_force(only=design.rows[design.block == p]) for p in range(2))
    for name, method in METHODS.items():
        np.testing.assert_array_equal(count(case, method, sample=sample), expected, err_msg=name)


@pytest.mark.parametrize("seed", range(40))
def test_nested_counts_equal_those_of_every_subset(seed):
    case, rng = random_case(seed), np.random.default_rng(seed)
    terms = [case.terms[place] for place in rng.permutation(len(case.terms))]
    cuts = np.unique([0, *rng.integers(1, len(terms) + 1, 3), len(terms)])
    target, *additions = (tuple(terms[a:b]) for a, b in pairwise(cuts))
    sample = [EVERY_PAIR, Sample(3, 3, 1), Sample(5, 2, 7)][seed % 3]
    expected = count(case, [Method("dense")], sample)
    wanted = nest(case, target, additions)
    for methods in [Method("nested")], [Method("nested"), INCREMENTAL]:
        np.testing.assert_array_equal(count(case, methods, sample)[wanted], expected[wanted])
