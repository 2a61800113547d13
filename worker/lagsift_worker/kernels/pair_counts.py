"""Exact counts of matching pairs, for every subset of the terms at once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lagsift_core.arrays import Ints
from lagsift_core.counting_cost import match_probability
from lagsift_core.rows import Term, count_pairs, newest_first, rows_of
from lagsift_worker.chunks import ChunkMap, shares
from lagsift_worker.kernels.dense import dense_sweeps
from lagsift_worker.kernels.patterns import Matches
from lagsift_worker.kernels.ranks import RankedColumns
from lagsift_worker.kernels.sparse import sparse_sweeps
from lagsift_worker.kernels.sweep import Sweep


class Path(NamedTuple):
    """Sweeps that together count every pair once, and the seconds that they should take."""

    sweeps: Sequence[Sweep]
    seconds: float


class PairCounter:
    """All subsets share their rows. A subset is a number, in which bit t stands for `terms[t]`."""

    def __init__(self, columns: RankedColumns, terms: Iterable[Term]) -> None:
        self.columns = columns
        self.terms = newest_first(terms)
        self.rows = rows_of(columns.series, self.terms)
        self.total_pairs = count_pairs(columns.series, self.rows, columns.theiler)

    def subset(self, terms: Iterable[Term]) -> int:
        return sum(1 << self.terms.index(term) for term in terms)

    def terms_in(self, subset: int) -> list[Term]:
        return [term for bit, term in enumerate(self.terms) if subset >> bit & 1]

    def quickest_paths(self, epsilons: Sequence[float]) -> list[Path]:
        """For each epsilon, the dense path or the sparse one."""
        probability = {
            name: match_probability(self.columns.ordered[name], epsilons, unit)
            for name, unit in self.columns.units.items()
        }
        paths = [
            [sweep for sweep in path(self.columns, self.terms, self.rows) if sweep.size]
            for path in (dense_sweeps, sparse_sweeps)
        ]
        seconds = np.zeros((len(paths), len(epsilons)))
        for total, sweeps in zip(seconds, paths, strict=True):
            total += sum(sweep.seconds(probability) for sweep in sweeps)
        return [Path(paths[choice.argmin()], float(choice.min())) for choice in seconds.T]

    def count(self, matches: Matches, path: Path, each: ChunkMap) -> Ints:
        """For each subset, the pairs that match in all its terms: half of HK's sum of w."""

        def count_share(share: slice) -> Ints:
            counts = np.zeros((2,) * len(self.terms), dtype=np.int64)
            for sweep in path.sweeps:
                sweep.add_to(counts, matches, share)
            return counts.ravel()

        parts = each(count_share, shares(path.seconds))
        counts = next(parts)
        for part in parts:
            counts += part
        counts[0] = self.total_pairs
        return counts
