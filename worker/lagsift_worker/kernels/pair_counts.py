"""Counts of matching pairs, for every subset of the terms at once."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lagsift_core.arrays import Ints
from lagsift_core.counting_cost import match_probability, path_visits, visit_cap
from lagsift_core.rows import Term, newest_first, rows_of
from lagsift_worker.chunks import ChunkMap, chunk_count
from lagsift_worker.kernels.dense import dense_sweeps
from lagsift_worker.kernels.panels import Panels, most_panels
from lagsift_worker.kernels.patterns import Matches
from lagsift_worker.kernels.ranks import RankedColumns
from lagsift_worker.kernels.sparse import sparse_sweeps
from lagsift_worker.kernels.sweep import Sweep

SweepMaker = Callable[[Panels, Sequence[Term]], Iterator[Sweep]]

_ROWS_IN_A_CHUNK = 50_000  # Keeps a kernel's workspace in cache.
_BOTH_IN_FULL: list[tuple[SweepMaker, int]] = [(dense_sweeps, 1), (sparse_sweeps, 1)]


class Path(NamedTuple):
    """Sweeps that together count each of `total_pairs` once."""

    columns: RankedColumns
    sweeps: Sequence[Sweep]
    total_pairs: int
    sampled: bool


class PairCounter:
    """All subsets share their pairs. A subset is a number, in which bit t stands for `terms[t]`."""

    def __init__(self, columns: RankedColumns, terms: Iterable[Term], seed: int = 0) -> None:
        self.columns, self._seed = columns, seed
        self.terms = newest_first(terms)
        self.rows = rows_of(columns.series, self.terms)

    def subset(self, terms: Iterable[Term]) -> int:
        return sum(1 << self.terms.index(term) for term in terms)

    def terms_in(self, subset: int) -> list[Term]:
        return [term for bit, term in enumerate(self.terms) if subset >> bit & 1]

    def path(self, sweeps: SweepMaker, panel_count: int = 1) -> Path:
        panels = Panels.deal(self.columns, self.rows, panel_count, len(self.terms), self._seed)
        needed = [sweep for sweep in sweeps(panels, self.terms) if sweep.size]
        return Path(panels.columns, needed, panels.count_pairs(), sampled=panel_count > 1)

    def quickest_paths(
        self, epsilons: Sequence[float], may_sample: bool, each: ChunkMap
    ) -> list[tuple[Path, float]]:
        """For each epsilon, the dense path or the sparse one, and the seconds that it should take.

        Where neither can count every pair within the budget, the quicker may count a sample.
        """
        columns = self.columns
        probability = {
            name: match_probability(columns.ordered[name], epsilons, unit)
            for name, unit in columns.units.items()
        }
        dense, sparse = path_visits(self.terms, self.rows.size, probability)
        visits = np.minimum(dense, sparse)
        cap = visit_cap(self.terms, self.rows.size, visits) if may_sample else math.inf
        options, most = [], most_panels(self.rows.size, len(self.terms))
        for sparse_visits in sparse:
            # Powers of two, so that many epsilons share one sample.
            panels = 2 ** math.ceil(math.log2(max(min(dense, sparse_visits) / cap, 1)))
            if panels == 1:
                options.append(_BOTH_IN_FULL)
            elif sparse_visits < dense:
                options.append([(sparse_sweeps, min(panels, most))])
            else:
                # Where matches are this common, half the budget finds plenty.
                options.append([(dense_sweeps, min(2 * panels, most))])
        wanted = list(dict.fromkeys(option for some in options for option in some))
        paths = dict(zip(wanted, each(lambda option: self.path(*option), wanted), strict=True))
        seconds = {
            option: np.zeros(len(epsilons)) + sum(s.seconds(probability) for s in path.sweeps)
            for option, path in paths.items()
        }
        best = [min(some, key=lambda o: seconds[o][i]) for i, some in enumerate(options)]
        return [(paths[option], float(seconds[option][i])) for i, option in enumerate(best)]

    def count(self, matches: Matches, path: Path, seconds: float, each: ChunkMap) -> Ints:
        """For each subset, the pairs that match in all its terms: half of HK's sum of w."""
        pairs = [sweep.pairs(matches) for sweep in path.sweeps]
        count = max(chunk_count(seconds), self.rows.size // _ROWS_IN_A_CHUNK)

        def count_share(number: int) -> Ints:
            counts = np.zeros((2,) * len(self.terms), dtype=np.int64)
            for sweep, its_pairs in zip(path.sweeps, pairs, strict=True):
                sweep.add_to(counts, matches, its_pairs.share(number, count))
            return counts.ravel()

        parts = each(count_share, range(count))
        counts = next(parts)
        for part in parts:
            counts += part
        counts[0] = path.total_pairs
        return counts
