"""How to count the pairs at each epsilon: by which path, and on how large a sample.

Plans read their work from the schedule, and the worker follows it.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from lagsift_core.arrays import Floats, Ints
from lagsift_core.counting_cost import anchored_cost, dense_costs, match_probability
from lagsift_core.readings import Terms

BLOCK_FOR_EACH_TERM = 40
FEWEST_BLOCKS = 4
"""Of a panel. With more panels, the ends of their short blocks would cost more than is saved."""

_ALWAYS_EXACT = 50_000  # The papers' longest series.
_EXACT_SECONDS = 6.0
_SAMPLE_SECONDS = 1.6
_USUAL_EPSILONS = 40
_SECONDS_FOR_EACH_ROW = 3e-8  # At each epsilon, for its intervals and its standard error.
_RESTART_SHARE = 0.15
_CHAIN_SECONDS = 1.0


class Path(NamedTuple):
    """A shell adds to the counts of the epsilon before it. The others start afresh."""

    name: Literal["dense", "sparse", "shell"]
    stride: int = 1
    """The rows that one visit serves, on the dense path."""
    panels: int = 1
    """Pairs are counted only within each of so many panels of rows."""


class Step(NamedTuple):
    epsilon: float
    path: Path
    seconds: float


Chain = tuple[Step, ...]
"""A fresh count, then shells. Chains do not depend on each other."""


def schedule(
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
    paths, visiting, fixed = _costs(terms, rows, matching)
    panels = np.ones(len(epsilons), np.int64)
    if may_sample and rows.size > _ALWAYS_EXACT:
        most = (rows.size // (len(terms) * BLOCK_FOR_EACH_TERM * FEWEST_BLOCKS)).bit_length()
        panels = _panels(visiting, fixed, 2 ** np.arange(most + 1))
    seconds = visiting / panels + fixed + _SECONDS_FOR_EACH_ROW * rows.size
    # A shell needs the same pairs as the epsilon before it.
    seconds[-1, np.diff(panels, prepend=0) != 0] = np.inf
    return _chained(epsilons, paths, panels, seconds)


def _costs(
    terms: Terms, rows: Ints, matching: Mapping[str, Floats]
) -> tuple[list[Path], Floats, Floats]:
    """The paths, the shell last; and the two parts of their costs, as paths by epsilons."""
    runs = np.diff(np.flatnonzero(np.diff(rows, prepend=-2, append=-2) != 1))
    between = {name: np.diff(share, prepend=0) for name, share in matching.items()}
    costs = {Path("dense", stride): cost for stride, cost in dense_costs(terms, runs).items()}
    costs[Path("sparse")] = anchored_cost(terms, runs, matching, with_newer=False)
    costs[Path("shell")] = anchored_cost(terms, runs, between, with_newer=True)
    visiting, fixed = zip(*costs.values(), strict=True)
    return list(costs), np.array(np.broadcast_arrays(*visiting)), np.array(fixed)[:, None]


def _panels(visiting: Floats, fixed: Floats, choices: Ints) -> Ints:
    """For each epsilon, the fewest with which its quickest path keeps to the budget for visits."""
    count = visiting.shape[1]
    visiting = visiting / choices[:, None, None]
    visiting[:, -1, 0] = np.inf
    quickest = (visiting + fixed).argmin(axis=1, keepdims=True)
    spent = np.take_along_axis(visiting, quickest, axis=1)[:, 0]
    if spent[0].sum() <= _EXACT_SECONDS:
        return np.ones(count, np.int64)
    too_few = np.sum(spent > _SAMPLE_SECONDS / min(count, _USUAL_EPSILONS), axis=0)
    # Never fewer at a coarser epsilon, where matches are commoner: it can then share the sample.
    return choices.take(np.maximum.accumulate(too_few), mode="clip")


def _chained(
    epsilons: Sequence[float], paths: list[Path], panels: Ints, seconds: Floats
) -> list[Chain]:
    """A chain ends where a fresh count costs little more, so that threads and workers share it."""
    chains: list[Chain] = []
    longest, spent = _CHAIN_SECONDS + seconds.min(axis=0).sum() / 16, 0.0
    for epsilon, count, costs in zip(epsilons, panels.tolist(), seconds.T, strict=True):
        best = int(costs[:-1].argmin())
        if costs[best] - costs[-1] > _RESTART_SHARE * spent and spent < longest:
            best = -1
        else:
            chains.append(())
            spent = 0.0
        chains[-1] += (Step(epsilon, paths[best]._replace(panels=count), float(costs[best])),)
        spent += costs[best]
    return chains
