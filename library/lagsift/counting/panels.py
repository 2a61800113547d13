"""A balanced sample of the pairs: rows are dealt into panels, and compared only within their own.

Every row then takes part equally, so what the rows contribute to an estimate is as in the full
count, and only the far smaller scatter between single pairs grows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.ranks import RankedColumns
from lagsift.counting.samples import EVERY_PAIR, Sample


@dataclass(frozen=True)
class Panels:
    rows: Ints
    """By panel, and by time within each."""
    panel: Ints
    """Of each row."""
    columns: RankedColumns

    @classmethod
    def deal(cls, columns: RankedColumns, rows: Ints, sample: Sample, seed: int) -> Self:
        if sample == EVERY_PAIR:
            return cls(rows, np.zeros_like(rows), columns)
        blocks = -(-rows.size // (sample.panels * sample.block)) * sample.panels
        bounds = np.arange(blocks + 1) * rows.size // blocks
        deal = np.random.default_rng(seed).permutation(blocks).reshape(sample.panels, -1)
        hands = np.sort(deal[: sample.kept]).ravel()
        sizes = np.diff(bounds)[hands]
        shifts = np.repeat(bounds[hands] - (np.cumsum(sizes) - sizes), sizes)
        return cls(
            rows[np.arange(shifts.size) + shifts],
            np.repeat(np.arange(sample.kept), sizes.reshape(sample.kept, -1).sum(axis=1)),
            # Rows of one block would always meet, far more often than others so close in time.
            columns.with_window(max(columns.theiler, sample.block - 1)),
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
