"""Columns as ranks, laid end to end so that a term is one number: its distance from the row."""

import copy
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.counting.kernels.matches import Matches, match_intervals
from lagsift.counting.kernels.patterns import Stencil
from lagsift.counting.stencils import FAST_BITS
from lagsift.series.rows import Term, TheilerWindows, newest_first
from lagsift.series.series import Series


class RankedColumns:
    """`units` gives each column's epsilon as a multiple of the job's.

    Time is one more column, in which two rows match when they are too close to be compared.
    That is how the Theiler window reaches the kernels.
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
        self._set_window(theiler)
        ranks[-1] = self.windows.rank
        self.rank = ranks.ravel()
        self._by_window: dict[int, Self] = {}

    def with_window(self, theiler: int) -> Self:
        if theiler == self.theiler:
            return self
        if theiler not in self._by_window:
            other = copy.copy(self)
            other._by_window = {}
            other._set_window(theiler)
            self._by_window[theiler] = other
        return self._by_window[theiler]

    def _set_window(self, theiler: int) -> None:
        self.theiler = theiler
        self.windows = TheilerWindows.of(self.series, theiler)

    def cell(self, term: Term) -> int:
        return self._place[term.column] * self.length + term.offset

    def stencil(self, kinds: Sequence[Sequence[Term]], with_time: bool) -> Stencil:
        """Bit t of a pattern stands for term t of the row's kind. Time is the bit above them."""
        terms = newest_first({term for kind in kinds for term in kind})
        cells = [self.cell(term) for term in terms] + [len(self.units) * self.length] * with_time
        narrow = self.length < 2**FAST_BITS and max(map(len, kinds)) + with_time <= FAST_BITS
        bits = np.zeros((len(kinds), (len(cells) + 3) // 4 * 4), np.uint16 if narrow else np.uint32)
        for own, kind in zip(bits, kinds, strict=True):
            places = [*map(terms.index, kind), *[len(terms)] * with_time]
            own[places] = 1 << np.arange(len(places))
        bases = np.cumsum([0, *(1 << (len(kind) + with_time) for kind in kinds)])
        return Stencil(np.array(cells, dtype=np.int64), 0, bits, bases)

    def matches(self, epsilon: float) -> Matches:
        ends = np.zeros((len(self.units) + 1, self.length, 2), dtype=np.uint32)
        for name, place in self._place.items():
            reach = epsilon * self.units[name]
            match_intervals(self.ordered[name], self.order[name], reach, ends[place])
        ends[-1] = self.windows.ends
        return Matches(self.rank, ends.reshape(-1, 2))
