"""Nested counting: only some nested sets, each with and without the target.

As in the sparse method, only the pairs that match in the first term are visited. No histogram is
kept, so the cost grows with the number of terms and not with that of their subsets.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.parallel import ParallelMap, chunk_count
from lagsift.counting.block_design import BlockDesign
from lagsift.counting.cost import nested_visit_seconds
from lagsift.counting.kernels.matches import Matches
from lagsift.counting.kernels.nested import nested_matches
from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.ranks import RankedColumns
from lagsift.counting.sorted_steps import SortedSteps
from lagsift.counting.stencils import Nesting, Terms
from lagsift.series.rows import Term


class NestedSweep:
    """Visits the pairs that match in the first term of the first set."""

    def __init__(self, design: BlockDesign, terms: Terms, nesting: Nesting) -> None:
        anchor = nesting.additions[0][0]
        rows = design.rows + anchor.offset
        self._steps = SortedSteps(design.columns, anchor.column, rows, design.block)
        self._stencil, self._ends = design.columns.nested_stencil(nesting, anchor)
        self.visit_seconds = nested_visit_seconds(nesting)
        self._cells = [
            [tuple(int(term in subset) for term in reversed(terms)) for subset in subsets]
            for subsets in (
                (given, given + nesting.target) for given in accumulate(nesting.additions)
            )
        ]

    def pairs(self, matches: Matches, finer: Matches) -> list[Pairs]:
        return self._steps.pairs_with(self._steps, matches)

    def add_to(self, counts: Ints, matches: Matches, finer: Matches, pairs: list[Pairs]) -> None:
        for some in (some for some in pairs if some.rows.size):
            (found,) = nested_matches(matches, self._stencil, some, self._ends, 1)
            for cells, both in zip(self._cells, found, strict=True):
                for cell, count in dict(zip(cells, both, strict=True)).items():
                    counts[cell] += count


def nested_sweeps(design: BlockDesign, terms: Terms, nesting: Nesting) -> list[NestedSweep]:
    return [NestedSweep(design, terms, own) for own in nesting.sweeps()]


def partner_counts(
    columns: RankedColumns,
    matches: Matches,
    of: Sequence[Term],
    given: Sequence[Term],
    rows: Ints,
    partners: Ints,
    parallel_map: ParallelMap,
) -> tuple[Ints, Ints]:
    """The rows in some order; and for each, the partners that match in `given`, and in `of` too.

    These are HK's w (Eq. 11), which error bars are made from.
    """
    anchor = given[0] if given else None
    shift = anchor.offset if anchor else 0
    if anchor:
        own, others = (SortedSteps(columns, anchor.column, s + shift) for s in (rows, partners))
        (pairs,) = own.pairs_with(others, matches)
    else:
        pairs = Pairs(rows, partners, np.zeros_like(rows), np.full_like(rows, partners.size))

    nesting = Nesting(tuple(of), (tuple(given),))
    stencil, ends = columns.nested_stencil(nesting, anchor)
    count = chunk_count(pairs.total() * nested_visit_seconds(nesting))
    runs = [run for run in pairs.split(count) if run.rows.size]
    counts = parallel_map(
        lambda run: nested_matches(matches, stencil, run, ends, run.rows.size)[:, 0].T, runs
    )
    return pairs.rows - shift, np.hstack(list(counts))
