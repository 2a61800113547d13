"""Sparse and incremental counting: both find their pairs by sorting on one term, the anchor.

The sparse method counts each subset among the pairs that match in its newest term. It is the
one-dimensional case of box-assisted neighbour search (Theiler, 1987).

The incremental method counts what each subset gains from one epsilon to the next. Let the terms
move to the coarser epsilon one at a time, oldest first. A pair joins a subset at the move of some
term: it matches there only at the coarser epsilon, in the older terms at the coarser, and in the
newer ones at the finer. Two values are that far apart for one epsilon alone, so a whole chain of
epsilons costs hardly more than its last.
"""

from collections.abc import Iterator

import numpy as np

from lagsift.base.parallel import checkpoint
from lagsift.counting.block_design import BlockDesign
from lagsift.counting.kernels.matches import Matches
from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.sorted_steps import SortedSteps
from lagsift.counting.stencils import Family, Terms, anchor_families
from lagsift.counting.sweep import Sweep

_NO_ROW = -1


def sparse_sweeps(design: BlockDesign, terms: Terms, incremental: bool) -> list[Sweep]:
    return [
        sweep
        for family, column in anchor_families(terms, with_newer=incremental).items()
        for sweep in _family_sweeps(design, terms, family, column, incremental)
    ]


def _family_sweeps(
    design: BlockDesign, terms: Terms, family: Family, column: str, incremental: bool
) -> Iterator[Sweep]:
    """The steps that are swept are those of the anchors' values."""
    columns = design.columns

    def sweep(kinds: list[Family], *joins: tuple[SortedSteps, SortedSteps]) -> Sweep:
        def pairs(matches: Matches, finer: Matches) -> list[Pairs]:
            found = (a.pairs_with(b, matches, finer if incremental else None) for a, b in joins)
            return [some for several in found for some in several]

        return Sweep(columns, terms, kinds, pairs)

    checkpoint()
    block = np.full(columns.length, _NO_ROW, dtype=np.int32)
    block[design.rows] = design.block
    # A step is shared when every marginal finds a row there, and all in one block.
    first, differs = np.roll(block, -family[0].shift), np.zeros(columns.length, np.bool_)
    for marginal in family[1:]:
        differs |= np.roll(block, -marginal.shift) != first
    steps = np.flatnonzero(~differs & (first != _NO_ROW))
    shared = SortedSteps(columns, column, steps, first[steps].astype(np.int64))
    yield sweep([family], (shared, shared))

    # Any other step comes once for each marginal that does find a row there, as that kind.
    steps = np.flatnonzero(differs)
    found = block.take(np.add.outer([marginal.shift for marginal in family], steps), mode="wrap")
    kinds, places = np.nonzero(found != _NO_ROW)
    steps, own = steps[places], found[kinds, places].astype(np.int64)
    rest = SortedSteps(columns, column, steps, own, kinds)
    apart = SortedSteps(columns, column, steps, own * len(family) + kinds, kinds)
    yield sweep([(marginal,) for marginal in family], (rest, shared), (apart, apart))
