"""The method of analogues (HK Eq. 41 and 42), for many embeddings and epsilons in one pass.

A pair's level is the number of epsilons at which it does not match. Its level in an embedding is
the highest among the terms, so one histogram of futures by level serves every epsilon.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift_core.arrays import Floats, Ints
from lagsift_worker.kernels.jit import inline, kernel

Levels = NDArray[np.uint8]

ALL_EPSILONS = -1


class Questions(NamedTuple):
    """Question q is about the embedding `terms[bounds[q]:bounds[q + 1]]`, at one epsilon or all."""

    terms: Ints
    bounds: Ints
    epsilon: Ints
    epsilon_count: int


class Library(NamedTuple):
    """What each step offers as an analogue. A step that is no row has the level of no match."""

    tallies: Ints
    """The future in fixed point, above `count_bits` low bits that hold a 1. One addition then
    keeps both the sum and the count, and exactly, in any order."""
    count_bits: int
    floor: Levels


@kernel
def fill_levels(
    ordered: Floats, order: Ints, epsilons: Floats, values: Floats, out: Levels
) -> None:
    """`out[v, step]` becomes the level of `values[v]` with that step's value. Epsilons ascend."""
    for v, value in enumerate(values):
        levels = out[v]
        below = above = int(np.searchsorted(ordered, value))
        for level, epsilon in enumerate(epsilons):
            while above < ordered.size and ordered[above] - value < epsilon:
                levels[order[above]] = level
                above += 1
            while below > 0 and value - ordered[below - 1] < epsilon:
                below -= 1
                levels[order[below]] = level


@kernel
def analogue_errors(
    table: Levels, starts: Ints, rows: Ints, close: Ints, questions: Questions, library: Library
) -> Floats:
    """The squared errors of some rows and how many had a neighbour, by question and epsilon.

    Row i's levels in term t begin at `table[starts[i, t]]`. It is step `rows[i]` of the library,
    and passes over the steps from `close[i, 0]` up to `close[i, 1]`.
    """
    top, size = questions.epsilon_count, library.tallies.size
    errors = np.zeros((2, questions.epsilon.size, top))
    eligible, levels = np.empty(size, dtype=np.uint8), np.empty(size, dtype=np.uint8)
    histogram = np.empty((4, top + 1), dtype=np.int64)
    for i, row in enumerate(rows):
        _copy(eligible, library.floor)
        eligible[close[i, 0] : close[i, 1]] = top
        actual = library.tallies[row] >> library.count_bits
        for q, only in enumerate(questions.epsilon):
            _copy(levels, eligible)
            for term in questions.terms[questions.bounds[q] : questions.bounds[q + 1]]:
                _raise(levels, table[starts[i, term] : starts[i, term] + size])
            if only != ALL_EPSILONS:
                tally = _sum_up_to(levels, library.tallies, np.uint8(only))
                _score(errors, q, only, tally, library.count_bits, actual)
                continue
            _sum_by_level(levels, library.tallies, histogram)
            tally = 0
            for level in range(top):
                for copy in range(4):
                    tally += histogram[copy, level]
                _score(errors, q, level, tally, library.count_bits, actual)
    return errors


@inline
def _score(errors: Floats, q: int, level: int, tally: int, count_bits: int, actual: int) -> None:
    count = tally & ((1 << count_bits) - 1)
    if count > 0:
        errors[0, q, level] += ((tally >> count_bits) / count - actual) ** 2
        errors[1, q, level] += 1


@kernel
def _copy(levels: Levels, other: Levels) -> None:
    """Numba's slice assignment does not vectorise."""
    for j in range(levels.size):
        levels[j] = other[j]


@kernel
def _raise(levels: Levels, other: Levels) -> None:
    for j in range(levels.size):
        levels[j] = max(levels[j], other[j])


@kernel
def _sum_by_level(levels: Levels, tallies: Ints, out: Ints) -> None:
    """In four copies, since additions to one bin wait for each other."""
    out[:] = 0
    a, b, c, d = out[0], out[1], out[2], out[3]
    for four in range(levels.size // 4):
        j = 4 * four
        a[levels[j]] += tallies[j]
        b[levels[j + 1]] += tallies[j + 1]
        c[levels[j + 2]] += tallies[j + 2]
        d[levels[j + 3]] += tallies[j + 3]
    for j in range(levels.size // 4 * 4, levels.size):
        a[levels[j]] += tallies[j]


@kernel
def _sum_up_to(levels: Levels, tallies: Ints, highest: np.uint8) -> int:
    total = 0
    for j in range(levels.size):
        total += tallies[j] & -np.int64(levels[j] <= highest)
    return total
