"""The sparse path: visit only the pairs that match in a subset's newest term, its anchor."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from lagsift_core.arrays import Ints
from lagsift_core.counting_cost import FAST_BITS
from lagsift_core.rows import Term
from lagsift_worker.kernels.panels import Panels
from lagsift_worker.kernels.patterns import Matches, Pairs, matching_runs
from lagsift_worker.kernels.ranks import RankedColumns
from lagsift_worker.kernels.sweep import Reading, Sweep, stencil_of

_NO_ROW = -1


class SortedSteps:
    """Steps by panel and then by one column's value, so that those matching a value are a run."""

    def __init__(self, columns: RankedColumns, column: str, steps: Ints, panel: Ints | int = 0):
        self._cell = columns.cell(Term(column, 0))
        self._keys = np.sort(np.int64(columns.length) * panel + columns.rank[self._cell + steps])
        self.steps = columns.order[column][self._keys % columns.length]

    def pairs_with(self, others: "SortedSteps", matches: Matches) -> Pairs:
        """Each step with the others that match it; among the same steps, each pair once."""
        cells = self.steps + self._cell
        start, stop = matching_runs(matches, cells, self._keys, others._keys, others is self)
        return Pairs(self.steps, others.steps, start, stop)


def sparse_sweeps(panels: Panels, terms: Sequence[Term]) -> Iterator[Sweep]:
    """The steps that are swept are those of the anchors' values."""
    columns = panels.columns

    def sweep(readings: Sequence[Reading], own: SortedSteps, others: SortedSteps) -> Sweep:
        size = own.steps.size * others.steps.size // (2 if own is others else 1)
        size = -(-size // int(panels.panel[-1] + 1))
        return Sweep(columns, terms, readings, partial(own.pairs_with, others), size)

    def sorted_steps(column: str, panel: NDArray[np.int32]) -> SortedSteps:
        steps = np.flatnonzero(panel != _NO_ROW)
        return SortedSteps(columns, column, steps, panel[steps].astype(np.int64))

    panel = np.full(columns.length, _NO_ROW, dtype=np.int32)
    panel[panels.rows] = panels.panel
    for column, family in _families(terms):
        # A step is shared when every reading finds a row there, and all in one panel.
        common = np.roll(panel, -family[0].shift)
        for reading in family[1:]:
            common[np.roll(panel, -reading.shift) != common] = _NO_ROW
        shared = sorted_steps(column, common)
        yield sweep(family, shared, shared)
        for reading in family:
            own = np.where(common == _NO_ROW, np.roll(panel, -reading.shift), _NO_ROW)
            rest = sorted_steps(column, own)
            yield sweep([reading], rest, shared)
            yield sweep([reading], rest, rest)


def _families(terms: Sequence[Term]) -> Iterator[tuple[str, list[Reading]]]:
    """One reading for each anchor. Those of a column share a sweep while its stencil is small."""
    families: dict[str, list[Reading]] = {}
    for place, anchor in enumerate(terms):
        reading = Reading(terms[place + 1 :], -anchor.offset, anchor)
        family = families.setdefault(anchor.column, [])
        widest = max(FAST_BITS - 1, len(stencil_of(family)))
        if family and len(stencil_of([*family, reading])) > widest:
            yield anchor.column, family
            family = families[anchor.column] = []
        family.append(reading)
    yield from families.items()
