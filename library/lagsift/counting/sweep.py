"""A sweep visits some pairs once and adds them to the counts of many subsets.

Every method shares one sweep among several marginals wherever they all fall on rows. What is left,
beside gaps and at the ends of groups, is swept for one marginal at a time.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile

from lagsift.base.arrays import Ints
from lagsift.counting.cost import visit_seconds
from lagsift.counting.kernels.matches import Matches
from lagsift.counting.kernels.patterns import Pairs, add_patterns, new_histogram, superset_sums
from lagsift.counting.ranks import RankedColumns
from lagsift.counting.stencils import Family, Marginal, Terms, stencil_of
from lagsift.series.rows import Term

_FREE = slice(None)
_Index = tuple[slice | int, ...]


class Sweep:
    """`pairs` gives the pairs to visit, from the matches at an epsilon and at the one before.

    Each of their rows is of one of the `kinds`, and counts for that kind's marginals.
    """

    def __init__(
        self,
        columns: RankedColumns,
        terms: Terms,
        kinds: Sequence[Family],
        pairs: Callable[[Matches, Matches], list[Pairs]],
    ) -> None:
        self.pairs, anchor = pairs, kinds[0][0].anchor
        self._stencils = [stencil_of(family) for family in kinds]
        # Pairs found by value may be too close in time; pairs found by time never are.
        self._stencil = columns.stencil(self._stencils, anchor is not None)
        if anchor:
            newer = {t.shifted(r.shift) for own in kinds for r in own for t in _newer(r, terms)}
            self._stencil = self._stencil._replace(finer=len(newer))
        self.visit_seconds = visit_seconds(max(map(len, self._stencils)))
        self._slices = [[_slices(one, stencil_of(own), terms) for one in own] for own in kinds]

    def add_to(self, counts: Ints, matches: Matches, finer: Matches, pairs: list[Pairs]) -> None:
        if not (pairs := [some for some in pairs if some.rows.size]):
            return
        histogram = new_histogram(self._stencil)
        for some in pairs:
            add_patterns(histogram, matches, finer, self._stencil, some)
        # Time is the top bit, so the bins that are left out hold the pairs that are too close.
        for base, own, slices in zip(
            self._stencil.bases, self._stencils, self._slices, strict=False
        ):
            sums = superset_sums(histogram, base, len(own)).reshape((2,) * len(own))
            for source, target in slices:
                counts[target] += sums[source]


def _newer(marginal: Marginal, terms: Terms) -> set[Term]:
    """Its terms that come before the anchor. Increments compare them at the finer epsilon."""
    return {*marginal.terms} & {*takewhile(lambda term: term != marginal.anchor, terms)}


def _slices(marginal: Marginal, stencil: Terms, terms: Terms) -> tuple[_Index, _Index]:
    """With counts shaped 2 × 2 × ..., a marginal is a slice: each bit is free, or fixed."""
    read, own = set(marginal.shifted_terms()), set(marginal.terms)
    source = [_FREE if term in read else 0 for term in stencil]
    target = [_FREE if term in own else int(term == marginal.anchor) for term in terms]
    return tuple(source[::-1]), tuple(target[::-1])
