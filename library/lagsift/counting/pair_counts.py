"""Counts of matching pairs, for every subset of the terms at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.parallel import ParallelMap, chunk_count
from lagsift.counting.anchored import anchored_sweeps
from lagsift.counting.dense import dense_sweeps
from lagsift.counting.kernels.matches import Matches
from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.panels import Panels
from lagsift.counting.ranks import RankedColumns
from lagsift.counting.schedule import Chain, Path, schedule
from lagsift.counting.sweep import Sweep
from lagsift.series.rows import Term, newest_first, rows_of

_ROWS_IN_A_CHUNK = 50_000  # Keeps a kernel's workspace in cache.

_Share = dict[Sweep, list[Pairs]]


class Route(NamedTuple):
    """A path, laid out: sweeps that together visit each of `total_pairs` as it must be."""

    columns: RankedColumns
    sweeps: Sequence[Sweep]
    total_pairs: int
    row_count: int


class Count(NamedTuple):
    epsilon: float
    pairs: Ints
    """For each subset, those that match in all its terms: half of HK's sum of w."""
    matches: Matches
    row_count: int
    """The rows that took part."""


class PairCounter:
    """All subsets share their pairs. A subset is a number, in which bit t stands for `terms[t]`."""

    def __init__(self, columns: RankedColumns, terms: Iterable[Term], seed: int = 0) -> None:
        self.columns, self._seed = columns, seed
        self.terms = tuple(newest_first(terms))
        self.rows = rows_of(columns.series, self.terms)
        self.routes: dict[Path, Route] = {}

    def subset(self, terms: Iterable[Term]) -> int:
        return sum(1 << self.terms.index(term) for term in terms)

    def terms_in(self, subset: int) -> list[Term]:
        return [term for bit, term in enumerate(self.terms) if subset >> bit & 1]

    def chains(self, epsilons: Sequence[float], may_sample: bool) -> list[Chain]:
        columns = self.columns
        return schedule(
            columns.series,
            self.terms,
            self.rows,
            epsilons,
            columns.ordered,
            columns.units,
            may_sample,
        )

    def lay_out(self, chains: Iterable[Chain], parallel_map: ParallelMap) -> None:
        paths = list(dict.fromkeys(step.path for chain in chains for step in chain))
        self.routes.update(zip(paths, parallel_map(self._route, paths), strict=True))

    def counts(self, chain: Chain, parallel_map: ParallelMap) -> Iterator[Count]:
        before = None
        for epsilon, path, _ in chain:
            route = self.routes[path]
            matches = route.columns.matches(epsilon)
            finer = before.matches if before else matches
            shares = _shares(route, matches, finer, len(self.terms))
            found = parallel_map(partial(self._count_share, matches, finer), shares)
            counts = sum(found, next(found) + (before.pairs if before else 0))
            counts[0] = route.total_pairs
            yield (before := Count(epsilon, counts, matches, route.row_count))

    def _route(self, path: Path) -> Route:
        panels = Panels.deal(self.columns, self.rows, path.sample, self._seed)
        if path.name == "dense":
            sweeps = dense_sweeps(panels, self.terms, path.stride)
        else:
            sweeps = anchored_sweeps(panels, self.terms, shell=path.name == "shell")
        return Route(panels.columns, sweeps, panels.count_pairs(), panels.rows.size)

    def _count_share(self, matches: Matches, finer: Matches, share: _Share) -> Ints:
        counts = np.zeros((2,) * len(self.terms), dtype=np.int64)
        for sweep, pairs in share.items():
            sweep.add_to(counts, matches, finer, pairs)
        return counts.ravel()


def _shares(route: Route, matches: Matches, finer: Matches, bits: int) -> list[_Share]:
    """Cut by the real visits, not by an estimate: that also keeps a bin within its 32 bits."""
    pairs = {sweep: sweep.pairs(matches, finer) for sweep in route.sweeps}
    seconds = sum(some.total() * sweep.visit_seconds for sweep in pairs for some in pairs[sweep])
    # Each share has histograms of its own, and wide ones are worth more rows.
    count = max(chunk_count(seconds), route.row_count // max(_ROWS_IN_A_CHUNK, 2**bits // 8))
    cut = {sweep: [some.shares(count) for some in pairs[sweep]] for sweep in pairs}
    return [
        {sweep: [shares[number] for shares in cut[sweep]] for sweep in cut}
        for number in range(count)
    ]
