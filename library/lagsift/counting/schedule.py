"""How to count the pairs at each epsilon: by which path, and on how large a sample.

Plans read their work from the schedule, and the worker follows it.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.counting.cost import Cost, Runs, anchored_cost, dense_costs, match_probability
from lagsift.counting.samples import EVERY_PAIR, RARE_MATCHES, Sample, is_slow, samples
from lagsift.counting.stencils import FAST_BITS, Terms
from lagsift.series.series import Series

_ALWAYS_EXACT = 50_000  # The papers' longest series.
_EXACT_SECONDS = 5.0
_SAMPLE_SECONDS = 1.0
"""For the visits, at the usual number of epsilons. Fewer rows leave up to as much again."""
_MANY_ROWS = 1_000_000
_WORTH_EXACT = 4.5
"""The finest epsilons may take this many times their share: any sample would raise their errors."""
_USUAL_EPSILONS = 40
_SECONDS_FOR_EACH_ROW = 3e-8  # At each epsilon, for its intervals and its standard error.
_RESTART_SHARE = 0.1
_CHAIN_SECONDS = 0.4


class Path(NamedTuple):
    """A shell adds to the counts of the epsilon before it. The others start afresh."""

    name: Literal["dense", "sparse", "shell"]
    stride: int = 1
    """The rows that one visit serves, on the dense path."""
    sample: Sample = EVERY_PAIR


class Step(NamedTuple):
    epsilon: float
    path: Path
    seconds: float


Chain = tuple[Step, ...]
"""A fresh count, then shells. Chains do not depend on each other."""

Menu = dict[Path, Cost]
"""The paths to choose from at one epsilon."""


def schedule(
    series: Series,
    terms: Terms,
    rows: Ints,
    epsilons: Sequence[float],
    ordered: Mapping[str, Floats],
    units: Mapping[str, float],
    may_sample: bool,
) -> list[Chain]:
    """Each distinct epsilon, from fine to coarse. `ordered` has each column's sorted values."""
    epsilons = sorted(set(epsilons))
    matching = {name: match_probability(ordered[name], epsilons, units[name]) for name in ordered}
    lengths = np.diff(np.flatnonzero(np.diff(rows, prepend=-2, append=-2) != 1))
    runs = Runs(*np.unique(lengths, return_counts=True))
    exact = _costs(terms, runs, matching)
    menus = [exact] * len(epsilons)
    quickest = (_quickest(exact, place).visiting[place] for place in range(len(epsilons)))
    if may_sample and rows.size > _ALWAYS_EXACT and sum(quickest) > _EXACT_SECONDS:
        # In a slow series the pairs of two blocks all say much the same; a wide one shares nothing.
        singly = len(terms) >= FAST_BITS or any(is_slow(series.column(name)) for name in ordered)
        smaller = (_sample_costs(terms, runs, matching, *two) for two in samples(rows.size, singly))
        budget = _SAMPLE_SECONDS * max(2 - rows.size / _MANY_ROWS, 1)
        menus = _within_budget([exact, *smaller], len(epsilons), budget)
    return _chained(epsilons, menus, _SECONDS_FOR_EACH_ROW * rows.size)


def _costs(terms: Terms, runs: Runs, matching: Mapping[str, Floats]) -> Menu:
    """Of every pair."""
    count = matching[terms[0].column].size
    between = {name: np.diff(share, prepend=0) for name, share in matching.items()}
    return {
        **{Path("dense", stride): cost for stride, cost in dense_costs(terms, runs, count).items()},
        Path("sparse"): anchored_cost(terms, runs, matching, with_newer=False),
        Path("shell"): anchored_cost(terms, runs, between, with_newer=True),
    }


def _sample_costs(
    terms: Terms, runs: Runs, matching: Mapping[str, Floats], rare: Sample, common: Sample
) -> Menu:
    """Each of the two samples serves its own epsilons, on the path that suits it."""
    menu, is_common = {}, matching[terms[0].column] > RARE_MATCHES
    for sample in dict.fromkeys([common, rare]):
        panels, kept, block = sample
        unfit = is_common != (sample == common) if rare != common else False
        blocks = Runs(
            np.append(runs.lengths % block, block),
            np.append(runs.counts, runs.counts @ (runs.lengths // block)),
        )
        for path, (visiting, fixed) in _costs(terms, blocks, matching).items():
            if block == 1 and path.name != "dense":
                continue
            visiting = np.where(unfit, np.inf, visiting * kept / panels**2)
            menu[path._replace(sample=sample)] = Cost(visiting, fixed * kept / panels)
    return menu


def _within_budget(menus: list[Menu], count: int, seconds: float) -> list[Menu]:
    """For each epsilon, the largest sample that fits. None is larger than a finer epsilon's."""
    share, chosen = seconds / min(count, _USUAL_EPSILONS), []
    caps, size = [_WORTH_EXACT * share, *[share] * (len(menus) - 2), math.inf], 0
    for place in range(count):
        while _quickest(menus[size], place).visiting[place] > caps[size]:
            size += 1
        chosen.append(menus[size])
    return chosen


def _quickest(menu: Menu, place: int) -> Cost:
    """The first epsilon has none before it, and so no shell."""
    costs = (cost for path, cost in menu.items() if place or path.name != "shell")
    return min(costs, key=lambda cost: cost.visiting[place] + cost.fixed)


def _chained(epsilons: Sequence[float], menus: list[Menu], overhead: float) -> list[Chain]:
    """A chain ends where a fresh count costs little more, so that threads and workers share it."""
    chains: list[Chain] = []
    for place, (epsilon, menu) in enumerate(zip(epsilons, menus, strict=True)):
        steps = {
            path: Step(epsilon, path, float(visiting[place]) + fixed + overhead)
            for path, (visiting, fixed) in menu.items()
        }
        fresh = min((s for s in steps.values() if s.path.name != "shell"), key=lambda s: s.seconds)
        chain = chains[-1] if chains else ()
        shell = steps.get(Path("shell", sample=chain[-1].path.sample)) if chain else None
        spent = sum(step.seconds for step in chain)
        # No one chain of a long job may hold up the rest.
        short = spent < _CHAIN_SECONDS + fresh.seconds
        if shell and short and fresh.seconds - shell.seconds > _RESTART_SHARE * spent:
            chains[-1] += (shell,)
        else:
            chains.append((fresh,))
    return chains
