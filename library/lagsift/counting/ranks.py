"""Columns as ranks, laid end to end so that a term is one number: its distance from the row."""

import copy
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import checkpoint
from lagsift.counting.kernels.matches import Matches, match_intervals
from lagsift.counting.kernels.patterns import Stencil
from lagsift.counting.stencils import FAST_BITS, Nesting
from lagsift.series.rows import Term, TheilerWindows, newest_first
from lagsift.series.series import Series
from lagsift.stats.sorting import ascending_steps


class RankedColumns:
    """`units` gives each column's epsilon as a multiple of the job's.

    Time is one more column, in which two rows match when they are too close to be compared.
    That is how the Theiler window reaches the kernels.
    """

    def __init__(self, series: Series, units: Mapping[str, float], theiler: int) -> None:
        self.series, self.units = series, units
        self.length = series.length
        self._time_cell = len(units) * series.length
        self._place = {name: place for place, name in enumerate(units)}
        self.order: dict[str, Ints] = {}
        """The steps that have a value, from the least value to the greatest."""
        self.ordered: dict[str, Floats] = {}
        ranks = np.zeros((len(units) + 1, self.length), dtype=np.uint32)
        for name, place in self._place.items():
            column = series.column(name)
            order = self.order[name] = ascending_steps(column)
            self.ordered[name] = column[order]
            ranks[place, order] = np.arange(order.size, dtype=np.uint32)
            checkpoint()
        self.theiler, self.windows = theiler, TheilerWindows.of(series, theiler)
        ranks[-1] = self.windows.rank
        self.windows = self.windows._replace(rank=ranks[-1].view(np.int32))
        self.rank = ranks.ravel()

    def with_window(self, theiler: int) -> Self:
        """With a Theiler window at least as wide as this."""
        if theiler <= self.theiler:
            return self
        other, ends = copy.copy(self), TheilerWindows.of(self.series, theiler).ends
        other.theiler, other.windows = theiler, self.windows._replace(ends=ends)
        return other

    def cell(self, term: Term) -> int:
        return self._place[term.column] * self.length + term.offset

    def stencil(self, kinds: Sequence[Sequence[Term]], with_time: bool) -> Stencil:
        """Bit t of a pattern stands for term t of the row's kind. Time is the bit above them."""
        terms = newest_first({term for kind in kinds for term in kind})
        cells = [self.cell(term) for term in terms] + [self._time_cell] * with_time
        narrow = self.length < 2**FAST_BITS and max(map(len, kinds)) + with_time <= FAST_BITS
        bits = np.zeros((len(kinds), (len(cells) + 3) // 4 * 4), np.uint16 if narrow else np.uint32)
        for own, kind in zip(bits, kinds, strict=True):
            places = [*map(terms.index, kind), *[len(terms)] * with_time]
            own[places] = 1 << np.arange(len(places))
        bases = np.cumsum([0, *(1 << (len(kind) + with_time) for kind in kinds)])
        return Stencil(np.array(cells, dtype=np.int64), 0, bits, bases)

    def nested_stencil(self, nesting: Nesting, anchor: Term | None) -> tuple[Stencil, Ints]:
        """The cells and their ends for `nested_matches`, whose rows are the anchor's steps."""
        shift = -anchor.offset if anchor else 0
        additions = ([term for term in own if term != anchor] for own in nesting.additions)
        sets = [nesting.target, *additions]
        cells = [self._time_cell, *(self.cell(term) + shift for own in sets for term in own)]
        lanes = np.zeros((1, len(cells)), np.uint16 if self.length < 2**FAST_BITS else np.uint32)
        ends = 1 + np.cumsum([len(own) for own in sets])
        return Stencil(np.array(cells), 0, lanes, np.zeros(1, np.int64)), ends

    def ranks_at(self, rows: Ints, terms: Sequence[Term]) -> dict[str, Ints]:
        """Of the values that these rows hold, ascending, by column."""
        held = {name: np.zeros(self.length, np.bool_) for name in self.units}
        for term in terms:
            held[term.column][rows + term.offset] = True
        cells = {name: self.cell(Term(name, 0)) + np.flatnonzero(own) for name, own in held.items()}
        return {name: np.sort(self.rank[own]).astype(np.int64) for name, own in cells.items()}

    def matches(self, epsilon: float, wanted: Mapping[str, Ints] | None = None) -> Matches:
        """For all the values, or only for those of the ranks `wanted`."""
        ends = np.zeros((len(self.units), self.length, 2), dtype=np.uint32)
        for name, place in self._place.items():
            checkpoint()
            ranks = wanted[name] if wanted else np.empty(0, np.int64)
            reach = epsilon * self.units[name]
            match_intervals(self.ordered[name], self.order[name], ranks, reach, ends[place])
        return Matches(self.rank, ends.reshape(-1, 2), self.windows.ends.view(np.uint32))
