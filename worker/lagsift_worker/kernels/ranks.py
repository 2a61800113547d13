"""Columns as ranks, laid end to end so that a term is one number: its distance from the row."""

import copy
from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np

from lagsift_core.arrays import Floats, Ints
from lagsift_core.counting_cost import FAST_BITS
from lagsift_core.rows import Term, too_close
from lagsift_core.series import Series
from lagsift_worker.kernels.patterns import Lanes, Matches, match_intervals


class RankedColumns:
    """`units` gives each column's epsilon as a multiple of the job's.

    Time is one more column, whose ranks are the steps and in which two rows match when they are
    too close to be compared. That is how the Theiler window reaches the kernels.
    """

    def __init__(self, series: Series, units: Mapping[str, float], theiler: int) -> None:
        self.series, self.units = series, units
        self.length = series.length
        self._place = {name: place for place, name in enumerate(units)}
        self.order: dict[str, Ints] = {}
        """The steps that have a value, from the least value to the greatest."""
        self.ordered: dict[str, Floats] = {}
        ranks = np.zeros((len(units) + 1, self.length), dtype=np.uint32)
        for name, place in self._place.items():
            column = series.column(name)
            present = np.flatnonzero(~np.isnan(column))
            order = self.order[name] = present[np.argsort(column[present])]
            self.ordered[name] = column[order]
            ranks[place, order] = np.arange(order.size)
        ranks[-1] = np.arange(self.length)
        self.rank = ranks.ravel()
        self._by_window: dict[int, Self] = {}
        self._set_window(theiler)

    def with_window(self, theiler: int) -> Self:
        if theiler not in self._by_window:
            other = copy.copy(self)
            other._by_window = {}
            other._set_window(theiler)
            self._by_window[theiler] = other
        return self._by_window[theiler]

    def _set_window(self, theiler: int) -> None:
        self.theiler = theiler
        bounds = too_close(self.series, np.arange(self.length), theiler)
        self.close_from, self.close_to = (bound.astype(np.int32) for bound in bounds)

    def cell(self, term: Term) -> int:
        return self._place[term.column] * self.length + term.offset

    def stencil(self, terms: Iterable[Term], with_time: bool) -> tuple[Ints, Lanes]:
        """The terms' cells, and an empty array of the narrowest type that holds their patterns."""
        cells = [self.cell(term) for term in terms] + [len(self.units) * self.length] * with_time
        narrow = self.length < 2**FAST_BITS and len(cells) <= FAST_BITS
        return np.array(cells, dtype=np.int64), np.empty(0, np.uint16 if narrow else np.uint32)

    def matches(self, epsilon: float) -> Matches:
        low, width = np.zeros((2, len(self.units) + 1, self.length), dtype=np.uint32)
        for name, place in self._place.items():
            reach = epsilon * self.units[name]
            match_intervals(self.ordered[name], self.order[name], reach, low[place], width[place])
        low[-1], width[-1] = self.close_from, self.close_to - self.close_from
        return Matches(self.rank, low.ravel(), width.ravel())
