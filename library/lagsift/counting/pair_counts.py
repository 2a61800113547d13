"""Counts of matching pairs, for every subset of the terms at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.parallel import ParallelMap, chunk_count
from lagsift.counting.block_design import BlockDesign
from lagsift.counting.dense import dense_sweeps
from lagsift.counting.kernels.matches import Matches
from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.nested import NestedSweep, nested_sweeps
from lagsift.counting.ranks import RankedColumns
from lagsift.counting.schedule import Chain, Method, schedule
from lagsift.counting.sparse import sparse_sweeps
from lagsift.counting.stencils import Nesting
from lagsift.counting.sweep import Sweep
from lagsift.series.rows import Term, newest_first, rows_of

_ROWS_IN_A_CHUNK = 50_000  # Keeps a kernel's workspace in cache.
_NO_ROWS = np.empty(0, np.int64)

_Chunk = dict[Sweep | NestedSweep, list[Pairs]]


class Traversal(NamedTuple):
    """The sweeps by which one method counts all of `total_pairs`."""

    columns: RankedColumns
    sweeps: Sequence[Sweep | NestedSweep]
    total_pairs: int
    row_count: int
    wanted: dict[str, Ints] | None
    """The ranks whose matches are needed, where those are few."""


class Count(NamedTuple):
    epsilon: float
    pairs: Ints
    """For each subset, those that match in all its terms: half of HK's sum of w."""
    matches: Matches
    row_count: int
    """The rows that took part."""


class PairCounter:
    """All subsets share their pairs. A subset is a number, in which bit t stands for `terms[t]`.

    With a `nesting`, only the counts of its subsets are valid.
    """

    def __init__(
        self,
        columns: RankedColumns,
        terms: Iterable[Term],
        seed: int = 0,
        nesting: Nesting | None = None,
    ) -> None:
        self.columns, self._seed, self._nesting = columns, seed, nesting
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
            self._nesting,
        )

    def prepare(
        self, chains: Iterable[Chain], parallel_map: ParallelMap, asked: Ints = _NO_ROWS
    ) -> None:
        """A count's `matches` serve the rows that took part, and those `asked`."""
        methods = list(dict.fromkeys(step.method for chain in chains for step in chain))
        # A window takes as much memory as a column, so the samples of segments share the widest.
        widened = self.columns.with_window(max(method.sample.segment for method in methods) - 1)

        def traversal(method: Method) -> Traversal:
            columns = widened if method.sample.segment > 1 else self.columns
            return self._traversal(method, columns, asked)

        self.traversals.update(zip(methods, parallel_map(traversal, methods), strict=True))

    def counts(self, chain: Chain, parallel_map: ParallelMap) -> Iterator[Count]:
        before = None
        for epsilon, method, _ in chain:
            traversal = self.traversals[method]
            matches = traversal.columns.matches(epsilon, traversal.wanted)
            finer = before.matches if before else matches
            chunks = _chunks(traversal, matches, finer, len(self.terms))
            found = parallel_map(partial(self._count_chunk, matches, finer), chunks)
            counts = reduce(np.add, found, before.pairs) if before else reduce(np.add, found)
            counts[0] = traversal.total_pairs
            yield (before := Count(epsilon, counts, matches, traversal.row_count))

    def _traversal(self, method: Method, columns: RankedColumns, asked: Ints) -> Traversal:
        design = BlockDesign.draw(columns, self.rows, method.sample, self._seed)
        sweeps: Sequence[Sweep | NestedSweep]
        if method.name == "nested" and self._nesting:
            sweeps = nested_sweeps(design, self.terms, self._nesting)
        elif method.name == "dense":
            sweeps = dense_sweeps(design, self.terms, method.stride)
        else:
            sweeps = sparse_sweeps(design, self.terms, incremental=method.name == "incremental")
        few = 2 * (design.rows.size + asked.size) < self.rows.size
        wanted = columns.ranks_at(np.append(design.rows, asked), self.terms) if few else None
        return Traversal(design.columns, sweeps, design.count_pairs(), design.rows.size, wanted)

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
