"""A balanced sample of the pairs: rows are dealt into panels, and compared only within their own.

Every row then takes part equally, so what the rows contribute to an estimate is as in the full
count, and only the far smaller scatter between single pairs grows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lagsift_core.arrays import Ints
from lagsift_core.schedule import BLOCK_FOR_EACH_TERM, FEWEST_BLOCKS
from lagsift_worker.kernels.patterns import Pairs
from lagsift_worker.kernels.ranks import RankedColumns


@dataclass(frozen=True)
class Panels:
    rows: Ints
    """By panel, and by time within each."""
    panel: Ints
    """Of each row."""
    columns: RankedColumns

    @classmethod
    def deal(cls, columns: RankedColumns, rows: Ints, count: int, terms: int, seed: int) -> Self:
        """Rows go in blocks, and each round gives each panel one.

        Short blocks mix slow cycles better; but a block's ends, which grow with the number of
        terms, cannot share sweeps.
        """
        if count == 1:
            return cls(rows, np.zeros_like(rows), columns)
        longest = terms * BLOCK_FOR_EACH_TERM
        rounds = max(-(-rows.size // (count * longest)), FEWEST_BLOCKS)
        deal = np.random.default_rng(seed).permuted(np.tile(np.arange(count), (rounds, 1)), axis=1)
        bounds = np.arange(deal.size + 1) * rows.size // deal.size
        sizes, order = np.diff(bounds), np.argsort(deal, axis=None, kind="stable")
        shifts = bounds[order] - (np.cumsum(sizes[order]) - sizes[order])
        return cls(
            rows[np.arange(rows.size) + np.repeat(shifts, sizes[order])],
            np.repeat(deal.ravel()[order], sizes[order]),
            # Rows of one block would always meet, far more often than others so close in time.
            columns.with_window(max(columns.theiler, min(longest, rows.size // 8))),
        )

    def pairs(self, own: Ints, others: Ints, later: bool = True) -> Pairs:
        """The rows at the places `own`, each with its later or earlier partners among `others`."""
        room, panel, rows = self.columns.length + 1, self.panel[own], self.rows[own]
        keys = room * self.panel[others] + self.rows[others]
        bounds = np.searchsorted(keys, room * np.arange(self.panel[-1] + 2))
        edge = np.searchsorted(keys, room * panel + self.columns.close[rows, int(later)])
        start, stop = (edge, bounds[panel + 1]) if later else (bounds[panel], edge)
        return Pairs(rows, self.rows[others], start, stop)

    def count_pairs(self) -> int:
        every = np.arange(self.rows.size)
        return self.pairs(every, every).total()
