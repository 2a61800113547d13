"""How one visit to a pair of steps serves several rows.

The same values serve several rows, each at another offset. So one histogram of match patterns over
a wider stencil holds the counts of each of those rows as a marginal. Terms come newest first, and
bit t of a subset stands for term t.
"""

from functools import lru_cache
from typing import NamedTuple

from lagsift.series.rows import Term, newest_first

MAX_BITS = 22
"""The widest pattern that is histogrammed."""
FAST_BITS = 16
"""The widest pattern that fits the narrow vector lanes, with its histogram in a core's cache."""

Terms = tuple[Term, ...]


class Marginal(NamedTuple):
    """The subsets that a visit counts: each subset of `terms`, joined by `anchor` if any."""

    terms: Terms
    shift: int = 0
    """The marginal's row lies this many steps after the step that is visited."""
    anchor: Term | None = None
    """A term in which all the visited pairs match. Its value is the visited step's."""

    def shifted_terms(self) -> list[Term]:
        return [term.shifted(self.shift) for term in self.terms]


Family = tuple[Marginal, ...]
"""Marginals that share their visits."""


class Nesting(NamedTuple):
    """The only subsets that are wanted: the empty one and nested ones, with `target` or without."""

    target: Terms
    additions: tuple[Terms, ...]
    """What each set adds to the one before it."""

    def sweeps(self) -> list["Nesting"]:
        """The sets are found by their first term, and the target alone by its own."""
        alone = Nesting(self.target[:1], (self.target,))
        return [alone, self] if self.additions else [alone]


@lru_cache(maxsize=1024)
def stencil_of(family: Family) -> Terms:
    return tuple(newest_first({term for marginal in family for term in marginal.shifted_terms()}))


def segment_family(terms: Terms, stride: int) -> Family:
    """The marginals of so many consecutive rows."""
    return tuple(Marginal(terms, shift) for shift in range(stride))


@lru_cache(maxsize=64)
def anchor_families(terms: Terms, with_newer: bool) -> dict[Family, str]:
    """One marginal for each term as the anchor, of the older terms or of all the others.

    Those of a column form a family while its stencil is small. Each comes with that column.
    """
    families: dict[str, list[Family]] = {}
    for place, anchor in enumerate(terms):
        others = terms[: place * with_newer] + terms[place + 1 :]
        marginal = Marginal(others, -anchor.offset, anchor)
        own = families.setdefault(anchor.column, [])
        widest = max(FAST_BITS - 1, len(stencil_of(own[-1]))) if own else 0
        if own and len(stencil_of((*own[-1], marginal))) <= widest:
            own[-1] += (marginal,)
        else:
            own.append((marginal,))
    return {family: column for column, own in families.items() for family in own}
