"""How to count the pairs at each epsilon: by which method, and on how large a sample.

Plans read their work from the schedule, and the analysis follows it.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.counting.cost import (
    Cost,
    Runs,
    dense_costs,
    match_probability,
    nested_cost,
    sparse_cost,
)
from lagsift.counting.samples import EVERY_PAIR, RARE_MATCHES, Sample, is_persistent, samples
from lagsift.counting.stencils import FAST_BITS, Nesting, Terms
from lagsift.series.rows import count_times
from lagsift.series.series import Series

# Limits on the work.
_ALWAYS_EXACT = 50_000  # The papers' longest series.
_EXACT_SECONDS = 5.0
_SAMPLE_SECONDS = 1.0
"""For the visits, at the usual number of epsilons. Fewer rows leave up to as much again."""
_MANY_ROWS = 1_000_000
_WORTH_EXACT = 4.5
"""The finest epsilons may take this many times their share: any sample would raise their errors."""
_DEFAULT_EPSILONS = 40
_SECONDS_FOR_EACH_ROW = 3e-8  # At each epsilon, for its intervals and its standard error.
_RESTART_SHARE = 0.1
_CHAIN_SECONDS = 0.4


class Method(NamedTuple):
    """An incremental count adds to the counts of the epsilon before it. The others start afresh."""

    name: Literal["dense", "sparse", "incremental", "nested"]
    stride: int = 1
    """The rows that one visit serves, in the dense method."""
    sample: Sample = EVERY_PAIR


class Step(NamedTuple):
    epsilon: float
    method: Method
    seconds: float


Chain = tuple[Step, ...]
"""A fresh count, then incremental ones. Chains do not depend on each other."""

Costs = dict[Method, Cost]
"""The methods to choose from at one epsilon, with their costs."""


def schedule(
    series: Series,
    terms: Terms,
    rows: Ints,
    epsilons: Sequence[float],
    ordered: Mapping[str, Floats],
    units: Mapping[str, float],
    may_sample: bool,
    nesting: Nesting | None,
) -> list[Chain]:
    """Each distinct epsilon, from fine to coarse. `ordered` has each column's sorted values."""
    epsilons = sorted(set(epsilons))
    matching = {name: match_probability(ordered[name], epsilons, units[name]) for name in ordered}
    lengths = np.diff(np.flatnonzero(np.diff(rows, prepend=-2, append=-2) != 1))
    runs = Runs(*np.unique(lengths, return_counts=True))
    exact = _costs(terms, nesting, runs, matching)
    choices = [exact] * len(epsilons)
    quickest = (_quickest(exact, place).visiting[place] for place in range(len(epsilons)))
    if may_sample and rows.size > _ALWAYS_EXACT and sum(quickest) > _EXACT_SECONDS:
        # Segments do harm in a persistent series, whose pairs of two segments are all alike, and
        # no good where the pattern is too wide to share a visit.
        single = len(terms) >= FAST_BITS or any(map(is_persistent, map(series.column, ordered)))
        designs = samples(rows.size, count_times(series, rows), single)
        smaller = (_sample_costs(terms, nesting, runs, matching, *two) for two in designs)
        budget = _SAMPLE_SECONDS * max(2 - rows.size / _MANY_ROWS, 1)
        choices = _within_budget([exact, *smaller], len(epsilons), budget)
    return _chained(epsilons, choices, _SECONDS_FOR_EACH_ROW * rows.size)


def _costs(
    terms: Terms, nesting: Nesting | None, runs: Runs, matching: Mapping[str, Floats]
) -> Costs:
    """Of every pair."""
    dense = dense_costs(terms, runs, matching[terms[0].column].size)
    between = {name: np.diff(share, prepend=0) for name, share in matching.items()}
    return {
        **{Method("dense", stride): cost for stride, cost in dense.items()},
        Method("sparse"): sparse_cost(terms, runs, matching, with_newer=False),
        Method("incremental"): sparse_cost(terms, runs, between, with_newer=True),
        **({Method("nested"): nested_cost(nesting, runs, matching)} if nesting else {}),
    }


def _sample_costs(
    terms: Terms,
    nesting: Nesting | None,
    runs: Runs,
    matching: Mapping[str, Floats],
    rare: Sample,
    common: Sample,
) -> Costs:
    """Each of the two samples serves its own epsilons, by the method that suits it."""
    costs, is_common = {}, matching[terms[0].column] > RARE_MATCHES
    for sample in dict.fromkeys([common, rare]):
        blocks, kept, segment = sample
        unfit = is_common != (sample == common) if rare != common else False
        segments = Runs(
            np.append(runs.lengths % segment, segment),
            np.append(runs.counts, runs.counts @ (runs.lengths // segment)),
        )
        for method, (visiting, fixed) in _costs(terms, nesting, segments, matching).items():
            if segment == 1 and method.name not in ("dense", "nested"):
                continue
            visiting = np.where(unfit, np.inf, visiting * kept / blocks**2)
            costs[method._replace(sample=sample)] = Cost(visiting, fixed * kept / blocks)
    return costs


def _within_budget(choices: list[Costs], count: int, seconds: float) -> list[Costs]:
    """For each epsilon, the largest sample that fits. None is larger than a finer epsilon's."""
    share, chosen = seconds / min(count, _DEFAULT_EPSILONS), []
    caps, size = [_WORTH_EXACT * share, *[share] * (len(choices) - 2), math.inf], 0
    for place in range(count):
        while _quickest(choices[size], place).visiting[place] > caps[size]:
            size += 1
        chosen.append(choices[size])
    return chosen


def _quickest(costs: Costs, place: int) -> Cost:
    """The first epsilon has none before it, and so nothing to add to."""
    allowed = (cost for method, cost in costs.items() if place or method.name != "incremental")
    return min(allowed, key=lambda cost: cost.visiting[place] + cost.fixed)


def _chained(epsilons: Sequence[float], choices: list[Costs], overhead: float) -> list[Chain]:
    """A chain ends where a fresh count costs little more, so that threads and workers share it."""
    chains: list[Chain] = []
    for place, (epsilon, costs) in enumerate(zip(epsilons, choices, strict=True)):
        steps = {
            method: Step(epsilon, method, float(visiting[place]) + fixed + overhead)
            for method, (visiting, fixed) in costs.items()
        }
        afresh = (step for step in steps.values() if step.method.name != "incremental")
        fresh = min(afresh, key=lambda step: step.seconds)
        chain = chains[-1] if chains else ()
        added = steps.get(Method("incremental", sample=chain[-1].method.sample)) if chain else None
        spent = sum(step.seconds for step in chain)
        # No one chain of a long job may hold up the rest.
        short = spent < _CHAIN_SECONDS + fresh.seconds
        if added and short and fresh.seconds - added.seconds > _RESTART_SHARE * spent:
            chains[-1] += (added,)
        else:
            chains.append((fresh,))
    return chains
