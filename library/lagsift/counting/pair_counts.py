"""Counts of matching pairs, for every subset of the terms at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.parallel import ParallelMap, chunk_count
from lagsift.counting.block_design import BlockDesign
from lagsift.counting.dense import dense_sweeps
from lagsift.counting.kernels.matches import Matches
from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.ranks import RankedColumns
from lagsift.counting.schedule import Chain, Method, schedule
from lagsift.counting.sparse import sparse_sweeps
from lagsift.counting.sweep import Sweep
from lagsift.series.rows import Term, newest_first, rows_of

_ROWS_IN_A_CHUNK = 50_000  # Keeps a kernel's workspace in cache.

_Chunk = dict[Sweep, list[Pairs]]


class Traversal(NamedTuple):
    """The sweeps by which one method counts all of `total_pairs`."""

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
        self.traversals: dict[Method, Traversal] = {}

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

    def prepare(self, chains: Iterable[Chain], parallel_map: ParallelMap) -> None:
        methods = list(dict.fromkeys(step.method for chain in chains for step in chain))
        self.traversals.update(zip(methods, parallel_map(self._traversal, methods), strict=True))

    def counts(self, chain: Chain, parallel_map: ParallelMap) -> Iterator[Count]:
        before = None
        for epsilon, method, _ in chain:
            traversal = self.traversals[method]
            matches = traversal.columns.matches(epsilon)
            finer = before.matches if before else matches
            chunks = _chunks(traversal, matches, finer, len(self.terms))
            found = parallel_map(partial(self._count_chunk, matches, finer), chunks)
            counts = sum(found, next(found) + (before.pairs if before else 0))
            counts[0] = traversal.total_pairs
            yield (before := Count(epsilon, counts, matches, traversal.row_count))

    def _traversal(self, method: Method) -> Traversal:
        design = BlockDesign.draw(self.columns, self.rows, method.sample, self._seed)
        if method.name == "dense":
            sweeps = dense_sweeps(design, self.terms, method.stride)
        else:
            sweeps = sparse_sweeps(design, self.terms, incremental=method.name == "incremental")
        return Traversal(design.columns, sweeps, design.count_pairs(), design.rows.size)

    def _count_chunk(self, matches: Matches, finer: Matches, chunk: _Chunk) -> Ints:
        counts = np.zeros((2,) * len(self.terms), dtype=np.int64)
        for sweep, pairs in chunk.items():
            sweep.add_to(counts, matches, finer, pairs)
        return counts.ravel()


def _chunks(traversal: Traversal, matches: Matches, finer: Matches, bits: int) -> list[_Chunk]:
    """Cut by the real visits, not by an estimate: that also keeps a bin within its 32 bits."""
    pairs = {sweep: sweep.pairs(matches, finer) for sweep in traversal.sweeps}
    seconds = sum(some.total() * sweep.visit_seconds for sweep in pairs for some in pairs[sweep])
    # Each chunk has histograms of its own, and wide ones are worth more rows.
    count = max(chunk_count(seconds), traversal.row_count // max(_ROWS_IN_A_CHUNK, 2**bits // 8))
    cut = {sweep: [some.split(count) for some in pairs[sweep]] for sweep in pairs}
    return [
        {sweep: [chunks[number] for chunks in cut[sweep]] for sweep in cut}
        for number in range(count)
    ]
