"""Terms, the rows on which they have values, and which rows may be compared."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lagsift.base.arrays import Bools, Ints
from lagsift.base.schema import Embedding, embedding_of
from lagsift.series.series import Series

_TRIAL_SPACING = 2**32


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


def times_of(series: Series, steps: Ints) -> Ints:
    """Each step's time, counted in steps. Separate trials lie further apart than any window."""
    bounds, starts = series.group_bounds, series.shared_clock
    if bounds.size == 2:
        return steps
    if starts is None:
        starts = np.arange(bounds.size - 1) * _TRIAL_SPACING
    times: Ints = steps + (starts - bounds[:-1])[bounds.searchsorted(steps, side="right") - 1]
    return times


def in_time_order(series: Series, steps: Ints) -> Ints:
    """Ascending steps, put in order of time across the groups where those share a clock."""
    if series.shared_clock is None:
        return steps
    return steps[np.argsort(times_of(series, steps), kind="stable")]


def count_times(series: Series, steps: Ints) -> int:
    """At how many different times these steps lie."""
    return steps.size if series.shared_clock is None else np.unique(times_of(series, steps)).size


def simultaneous(series: Series, marked: Bools) -> bool:
    """Do the marked steps of several groups all lie at one time, so that none may be compared?"""
    few = series.shared_clock is not None and np.count_nonzero(marked) < series.group_bounds.size
    return bool(few) and count_times(series, np.flatnonzero(marked)) == 1


def theiler_ranges(series: Series, rows: Ints, theiler: int) -> Ints:
    """(First, end) by rows: the places among `rows` that each is not compared with, its own too.

    The rows must be `in_time_order`, which makes those places one range.
    """
    times = times_of(series, rows)
    return np.array([times.searchsorted(times + reach) for reach in (-theiler, theiler + 1)])


class TheilerWindows(NamedTuple):
    """Steps a and b are too close in time to compare if `ends[a, 0] <= rank[b] < ends[a, 1]`."""

    rank: NDArray[np.int32]
    """Each step's place in order of time."""
    ends: NDArray[np.int32]

    @classmethod
    def of(cls, series: Series, theiler: int) -> Self:
        steps = np.arange(series.length, dtype=np.int32)
        if series.shared_clock is None:
            # The same as below, without the searches, which a long series would feel.
            lengths = np.diff(series.group_bounds)
            ends = np.repeat(sliding_window_view(series.group_bounds.astype("i4"), 2), lengths, 0)
            np.maximum(ends[:, 0], steps - theiler, out=ends[:, 0])
            np.minimum(ends[:, 1], steps + theiler + 1, out=ends[:, 1])
            return cls(steps, ends)
        ordered, rank = in_time_order(series, np.arange(series.length)), np.empty_like(steps)
        rank[ordered] = steps
        return cls(rank, theiler_ranges(series, ordered, theiler).T[rank].astype(np.int32, "C"))


def widest_window(series: Series, theiler: int) -> int:
    """The most steps that any one step is too close to, itself included."""
    if series.shared_clock is None:
        return min(2 * theiler + 1, int(np.diff(series.group_bounds).max()))
    return int(np.diff(TheilerWindows.of(series, theiler).ends).max())


def count_pairs(series: Series, rows: Ints, theiler: int) -> int:
    """How many pairs of rows lie outside each other's Theiler window."""
    _, first_partner = theiler_ranges(series, in_time_order(series, rows), theiler)
    return int(np.sum(rows.size - first_partner))
