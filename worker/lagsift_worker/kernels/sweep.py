"""A sweep visits some pairs once and adds them to the counts of many subsets.

The same values serve several rows, each at another offset, so one pattern over a wider stencil
can be read several times, shifted. Both counting paths share one sweep wherever all its readings
fall on rows. What is left, beside gaps and at the ends of groups, they sweep for one reading.

Terms come newest first, and bit t of a subset stands for term t.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from lagsift_core.arrays import Floats, Ints
from lagsift_core.counting_cost import sweep_seconds
from lagsift_core.rows import Term, newest_first
from lagsift_worker.kernels.patterns import Matches, Pairs, pattern_histogram, superset_sums
from lagsift_worker.kernels.ranks import RankedColumns

_FREE = slice(None)


@dataclass(frozen=True)
class Reading:
    """The subsets that a sweep counts: each subset of `terms`, joined by `anchor` if any."""

    terms: Sequence[Term]
    shift: int = 0
    """The reading's row lies this many steps after the step that is swept."""
    anchor: Term | None = None
    """A term in which all the swept pairs match."""

    def shifted_terms(self) -> set[Term]:
        return {term.shifted(self.shift) for term in self.terms}


def stencil_of(readings: Iterable[Reading]) -> list[Term]:
    return newest_first({term for reading in readings for term in reading.shifted_terms()})


class Sweep:
    """`pairs` gives the pairs to visit; `size` is their number if everything matches."""

    def __init__(
        self,
        columns: RankedColumns,
        terms: Sequence[Term],
        readings: Sequence[Reading],
        pairs: Callable[[Matches], Pairs],
        size: int,
    ) -> None:
        stencil = stencil_of(readings)
        self._anchor = readings[0].anchor
        self.pairs, self.size, self._bits = pairs, size, len(stencil)
        # Pairs found by value may be too close in time; pairs found by time never are.
        self._stencil, self._lane = columns.stencil(stencil, with_time=self._anchor is not None)
        # With counts shaped 2 × 2 × ..., a reading is a slice: each bit is free, or fixed.
        self._slices = []
        for reading in readings:
            read, own = reading.shifted_terms(), set(reading.terms)
            source = [_FREE if term in read else 0 for term in stencil]
            target = [_FREE if term in own else int(term == reading.anchor) for term in terms]
            self._slices.append((tuple(source[::-1]), tuple(target[::-1])))

    def seconds(self, match_probability: Mapping[str, Floats]) -> Floats | float:
        if self._anchor is None:
            return sweep_seconds(float(self.size), self._bits)
        return sweep_seconds(match_probability[self._anchor.column] * self.size, self._bits)

    def add_to(self, counts: Ints, matches: Matches, pairs: Pairs) -> None:
        if not pairs.rows.size:
            return
        # Time is the top bit, so the half that is cut off holds the pairs that are too close.
        sums = pattern_histogram(matches, self._stencil, pairs, self._lane)[: 1 << self._bits]
        superset_sums(sums)
        sums = sums.reshape((2,) * self._bits)
        for source, target in self._slices:
            counts[target] += sums[source]
