"""The two paths that find their pairs by sorting on one term, the anchor.

The sparse path counts each subset among the pairs that match in its newest term.

The shell path counts what each subset gains from one epsilon to the next. Let the terms move to the
coarser epsilon one at a time, oldest first. A pair joins a subset at the move of some term: it
matches there only at the coarser epsilon, in the older terms at the coarser, and in the newer ones
at the finer. Two values are that far apart for one epsilon alone, so a whole chain of epsilons
costs hardly more than its last.
"""

from collections.abc import Iterator

import numpy as np

from lagsift.counting.kernels.matches import Matches
from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.panels import Panels
from lagsift.counting.sorted_steps import SortedSteps
from lagsift.counting.stencils import Family, Terms, anchor_families
from lagsift.counting.sweep import Sweep

_NO_ROW = -1


def anchored_sweeps(panels: Panels, terms: Terms, shell: bool) -> list[Sweep]:
    return [
        sweep
        for family, column in anchor_families(terms, with_newer=shell).items()
        for sweep in _family_sweeps(panels, terms, family, column, shell)
    ]


def _family_sweeps(
    panels: Panels, terms: Terms, family: Family, column: str, shell: bool
) -> Iterator[Sweep]:
    """The steps that are swept are those of the anchors' values."""
    columns = panels.columns

    def sweep(kinds: list[Family], *meetings: tuple[SortedSteps, SortedSteps]) -> Sweep:
        def pairs(matches: Matches, finer: Matches) -> list[Pairs]:
            found = (a.pairs_with(b, matches, finer if shell else None) for a, b in meetings)
            return [some for several in found for some in several]

        return Sweep(columns, terms, kinds, pairs)

    panel = np.full(columns.length, _NO_ROW, dtype=np.int32)
    panel[panels.rows] = panels.panel
    # A step is shared when every reading finds a row there, and all in one panel.
    first, differs = np.roll(panel, -family[0].shift), np.zeros(columns.length, np.bool_)
    for reading in family[1:]:
        differs |= np.roll(panel, -reading.shift) != first
    steps = np.flatnonzero(~differs & (first != _NO_ROW))
    shared = SortedSteps(columns, column, steps, first[steps].astype(np.int64))
    yield sweep([family], (shared, shared))

    # Any other step comes once for each reading that does find a row there, as that kind.
    steps = np.flatnonzero(differs)
    found = panel.take(np.add.outer([reading.shift for reading in family], steps), mode="wrap")
    kinds, places = np.nonzero(found != _NO_ROW)
    steps, own = steps[places], found[kinds, places].astype(np.int64)
    rest = SortedSteps(columns, column, steps, own, kinds)
    apart = SortedSteps(columns, column, steps, own * len(family) + kinds, kinds)
    yield sweep([(reading,) for reading in family], (rest, shared), (apart, apart))
