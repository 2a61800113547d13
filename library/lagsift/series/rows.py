"""Terms, the rows on which they have values, and which rows may be compared."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Bools, Ints
from lagsift.base.schema import Embedding, embedding_of
from lagsift.series.series import Series


class Term(NamedTuple):
    column: str
    offset: int

    def shifted(self, steps: int) -> "Term":
        return Term(self.column, self.offset + steps)


def newest_first(terms: Iterable[Term]) -> list[Term]:
    """An order that shifting all the terms leaves as it is."""
    return sorted(terms, key=lambda term: (-term.offset, term.column))


def terms_of(embedding: Embedding) -> list[Term]:
    return [Term(column, offset) for column, offsets in embedding.items() for offset in offsets]


def has_terms(series: Series, terms: Iterable[Term]) -> Bools:
    """For each step taken as offset 0: do all the terms have values, inside that step's group?"""
    embedding = embedding_of(terms)
    offsets = [0, *(offset for own in embedding.values() for offset in own)]
    lengths = np.diff(series.group_bounds)
    early = np.minimum(-min(offsets), lengths)
    inside = np.maximum(lengths - early - max(offsets), 0)
    stretches = np.column_stack([early, inside, lengths - early - inside])
    usable = np.repeat(np.tile([False, True, False], lengths.size), stretches.ravel())
    for column, own in embedding.items():
        present = ~np.isnan(series.column(column))
        for offset in [] if present.all() else own:
            usable &= np.roll(present, -offset)
    return usable


def rows_of(series: Series, terms: Iterable[Term]) -> Ints:
    """The steps, ascending, that `has_terms` marks. A row's value of a term is at row + offset."""
    return np.flatnonzero(has_terms(series, terms))


def group_range(series: Series, steps: Ints) -> tuple[Ints, Ints]:
    """The first step of each step's group, and the first step after that group."""
    group = np.searchsorted(series.group_bounds, steps, side="right")
    return series.group_bounds[group - 1], series.group_bounds[group]


def too_close(series: Series, rows: Ints, theiler: int) -> tuple[Ints, Ints]:
    """For each row, the half-open range of steps that it is not compared with, itself included."""
    first, end = group_range(series, rows)
    return np.maximum(rows - theiler, first), np.minimum(rows + theiler + 1, end)


def close_ranges(series: Series, theiler: int) -> NDArray[np.int32]:
    """`too_close` for every step, as steps by (first, end), in the type that the kernels take."""
    return np.stack(too_close(series, np.arange(series.length), theiler), axis=1, dtype=np.int32)


def count_pairs(series: Series, rows: Ints, theiler: int) -> int:
    """How many pairs of rows lie in different groups or further apart than the Theiler window."""
    _, first_partner = too_close(series, rows, theiler)
    return int(np.sum(rows.size - np.searchsorted(rows, first_partner)))
