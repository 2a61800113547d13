"""The sparse path: visit only the pairs that match in a subset's newest term, its anchor."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from lagsift_core.arrays import Bools, Ints
from lagsift_core.counting_cost import FAST_BITS
from lagsift_core.rows import Term
from lagsift_worker.kernels.patterns import Matches, Pairs
from lagsift_worker.kernels.ranks import RankedColumns
from lagsift_worker.kernels.sweep import Reading, Sweep, stencil_of


class SortedSteps:
    """Some steps in the order of one column's values, so that those matching a value are a run."""

    def __init__(self, columns: RankedColumns, column: str, chosen: Bools) -> None:
        order = columns.order[column]
        self.steps = order[chosen[order]]
        self._cell = columns.cell(Term(column, 0))
        self._below = np.concatenate([[0], np.cumsum(chosen[order])])

    def pairs_with(self, others: "SortedSteps", matches: Matches) -> Pairs:
        """Each step with the others that match it; among the same steps, each pair once."""
        cells = self.steps + self._cell
        low = matches.low[cells]
        first = matches.rank[cells] + 1 if others is self else low
        end = low + matches.width[cells]
        return Pairs(self.steps, others.steps, others._below[first], others._below[end])


def sparse_sweeps(columns: RankedColumns, terms: Sequence[Term], rows: Ints) -> Iterator[Sweep]:
    """The steps that are swept are those of the anchors' values."""

    def sweep(readings: Sequence[Reading], own: SortedSteps, others: SortedSteps) -> Sweep:
        size = own.steps.size * others.steps.size // (2 if own is others else 1)
        return Sweep(columns, terms, readings, partial(own.pairs_with, others), size)

    for column, family in _families(terms):
        steps = np.zeros((len(family), columns.length), dtype=np.bool_)
        for own, reading in zip(steps, family, strict=True):
            own[rows - reading.shift] = True
        in_all = np.logical_and.reduce(steps)
        shared = SortedSteps(columns, column, in_all)
        yield sweep(family, shared, shared)
        for own, reading in zip(steps, family, strict=True):
            rest = SortedSteps(columns, column, own & ~in_all)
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
