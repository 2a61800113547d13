"""A cost model of each method of counting pairs, in seconds of one core, fitted to timings."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.counting.stencils import (
    FAST_BITS,
    MAX_BITS,
    Nesting,
    Terms,
    anchor_families,
    segment_family,
    stencil_of,
)

_QUANTILES = 256


class Runs(NamedTuple):
    """The stretches of consecutive rows: how many there are of each length."""

    lengths: Ints
    counts: Ints

    def windows(self, length: int) -> float:
        return float(self.counts @ np.maximum(self.lengths - length + 1, 0))


class Cost(NamedTuple):
    visiting: Floats
    """For the pairs, at each epsilon."""
    fixed: float
    """For the rows and the histograms, at any epsilon."""


def visit_seconds(bits: int) -> float:
    """To make the pattern of one pair and count it."""
    return 0.45e-9 if bits <= FAST_BITS else 0.9e-9 * 1.25 ** (bits - FAST_BITS - 1)


def nested_visit_seconds(nesting: Nesting) -> float:
    """To compare one pair in each term, and count it in each set."""
    terms = len(nesting.target) + sum(map(len, nesting.additions))
    return 0.008e-9 * (terms + len(nesting.additions) + 4)


def match_probability(ordered: Floats, epsilons: Sequence[float], unit: float) -> Floats:
    """The share of all pairs of these sorted values that match at each epsilon."""
    quantiles = ordered[:: max(ordered.size // _QUANTILES, 1)]
    reach = np.array([[epsilon * unit] for epsilon in epsilons])
    # A value at exactly epsilon is no match, but an equal one is, however fine the epsilon.
    first = np.minimum(
        ordered.searchsorted(quantiles - reach, "right"), ordered.searchsorted(quantiles)
    )
    end = np.maximum(
        ordered.searchsorted(quantiles + reach), ordered.searchsorted(quantiles, "right")
    )
    share: Floats = (end - first).mean(axis=1) / ordered.size
    return share


def dense_costs(terms: Terms, runs: Runs, epsilons: int) -> dict[int, Cost]:
    """By stride."""
    rows, costs = runs.windows(1), {}
    for stride in range(1, FAST_BITS + 1):
        bits = len(stencil_of(segment_family(terms, stride)))
        if bits > MAX_BITS:
            break
        shared = float(runs.counts @ (runs.lengths // stride)) * runs.windows(stride) / 2
        rest = rows**2 / 2 - shared * stride
        visiting = shared * visit_seconds(bits) + rest * visit_seconds(len(terms))
        fixed = _table_seconds(bits) + (stride > 1) * (stride + 1) * _table_seconds(len(terms))
        costs[stride] = Cost(np.full(epsilons, visiting), fixed + 1e-9 * rows * bits)
    return costs


def sparse_cost(terms: Terms, runs: Runs, visited: Mapping[str, Floats], with_newer: bool) -> Cost:
    """Of the sparse or the incremental method. `visited` is the share of each column's pairs."""
    rows, visiting, fixed = runs.windows(1), [], 0.0
    for family, column in anchor_families(terms, with_newer).items():
        bits = len(stencil_of(family))
        shared = runs.windows(1 + family[-1].shift - family[0].shift)
        visits = (shared**2 + len(family) * (rows**2 - shared**2)) / 2
        visiting.append(visited[column] * visits * visit_seconds(bits + 1))
        tables = _table_seconds(bits) + sum(_table_seconds(len(own.terms)) for own in family)
        # A step that is not shared is set up twice for each marginal.
        fixed += tables + (shared + 2 * len(family) * (rows - shared)) * (1e-8 + 2.5e-9 * bits)
    return Cost(np.sum(visiting, axis=0), fixed)


def nested_cost(nesting: Nesting, runs: Runs, matching: Mapping[str, Floats]) -> Cost:
    rows, sweeps = runs.windows(1), nesting.sweeps()
    each = [matching[own.additions[0][0].column] * nested_visit_seconds(own) for own in sweeps]
    fixed = sum(2e-5 + rows * (1e-8 + 200 * nested_visit_seconds(own)) for own in sweeps)
    return Cost(np.sum(each, axis=0) * rows**2 / 2, fixed)


def _table_seconds(bits: int) -> float:
    return 2e-5 + 8e-9 * (1 << bits)
