"""A sample of the pairs, as an incomplete U-statistic with a block design (Blom, 1976).

Rows are assigned at random to blocks, and compared only within their own. Every row then takes part
equally, so what the rows contribute to an estimate is as in the full count, and only the far
smaller variance between single pairs grows. Unlike Blom, we assign segments of consecutive rows,
which are quicker to count.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.parallel import checkpoint
from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.ranks import RankedColumns
from lagsift.counting.samples import EVERY_PAIR, Sample

_RUN = 2**20


@dataclass(frozen=True)
class BlockDesign:
    rows: Ints
    """By block, and by step within each."""
    block: Ints
    """Of each row."""
    columns: RankedColumns

    @classmethod
    def draw(cls, columns: RankedColumns, rows: Ints, sample: Sample, seed: int) -> Self:
        if sample == EVERY_PAIR:
            return cls(rows, np.zeros_like(rows), columns)
        segments = -(-rows.size // (sample.blocks * sample.segment)) * sample.blocks
        bounds = np.arange(segments + 1) * rows.size // segments
        shuffled = np.random.default_rng(seed).permutation(segments).reshape(sample.blocks, -1)
        kept = np.sort(shuffled[: sample.kept]).ravel()
        sizes = np.diff(bounds)[kept]
        shifts = np.repeat(bounds[kept] - (np.cumsum(sizes) - sizes), sizes)
        return cls(
            rows[np.arange(shifts.size) + shifts],
            np.repeat(np.arange(sample.kept), sizes.reshape(sample.kept, -1).sum(axis=1)),
            # Rows of one segment are always compared, far more often than others so close.
            columns.with_window(sample.segment - 1),
        )

    def pairs(self, own: Ints, others: Ints, later: bool = True) -> Pairs:
        """The rows at the places `own`, each with its later or earlier partners among `others`."""
        checkpoint()
        span, (rank, ends) = self.columns.length + 1, self.columns.windows
        own, others = self._in_time_order(own), self._in_time_order(others)
        block, rows, partners = self.block[own], self.rows[own], self.rows[others]
        keys = span * self.block[others] + rank[partners]
        bounds = np.searchsorted(keys, span * np.arange(self.block[-1] + 2))
        edge = np.searchsorted(keys, span * block + ends[rows, int(later)])
        start, stop = (edge, bounds[block + 1]) if later else (bounds[block], edge)
        return Pairs(rows, partners, start, stop)

    def _in_time_order(self, places: Ints) -> Ints:
        if self.columns.series.shared_clock is None:
            return places
        times = self.columns.windows.rank[self.rows[places]]
        return places[np.lexsort((times, self.block[places]))]

    def count_pairs(self) -> int:
        """A run of whole blocks at a time, which bounds the memory."""
        bounds = np.unique([*self.block.searchsorted(self.block[::_RUN]), self.rows.size])
        runs = (np.arange(first, end) for first, end in pairwise(bounds))
        return sum(self.pairs(run, run).total() for run in runs)
