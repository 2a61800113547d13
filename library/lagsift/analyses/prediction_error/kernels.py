"""The method of analogues (HK Eq. 41 and 42), for many embeddings and epsilons in one pass.

A pair's level is the number of epsilons at which it does not match. Its level in an embedding is
the highest among the terms, so one histogram of futures by level serves every epsilon.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import inline, kernel

Levels = NDArray[np.uint8]

ALL_EPSILONS = -1

_TILE = 2**15
"""The library is taken in runs of this many steps, whose levels and tallies stay in cache."""
_KEY_BITS = 14
_UNSURE = 255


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
    cells: Floats
    """The columns, laid end to end."""


class Rulers(NamedTuple):
    """For each column, what turns a distance into a level.

    A distance's key is its bits less the last `shift`, so keys ascend with distances.
    """

    epsilons: Floats
    shift: int
    first_keys: Ints
    levels: Levels
    """By key, counting from the first; `_UNSURE` for the key of an epsilon."""


class Lines(NamedTuple):
    """The values that a block of rows holds, each with the cells that it is compared with."""

    values: Floats
    columns: Ints
    cells: Ints
    """The first cell, for step 0 of the library."""
    overhang: Ints
    """How many more cells it takes than the library has steps."""
    widest: int
    """The greatest overhang."""


def rulers_for(epsilons: Floats) -> Rulers:
    """`epsilons` are columns by levels, and ascend."""
    bits = epsilons.view(np.int64)
    shift = max(int(np.ptp(bits, axis=1).max()).bit_length() - _KEY_BITS, 1)
    first_keys = (bits[:, 0] >> shift) - 1
    keys = (bits >> shift) - first_keys[:, None]
    levels = np.array([np.searchsorted(own, np.arange(keys.max() + 2)) for own in keys], np.uint8)
    np.put_along_axis(levels, keys, _UNSURE, axis=1)
    return Rulers(epsilons, shift, first_keys, levels)


@kernel
def fill_levels(rulers: Rulers, column: int, value: float, others: Floats, out: Levels) -> None:
    """The level of `value` with each of the others. A NaN matches at no epsilon."""
    first_key, levels = rulers.first_keys[column], rulers.levels[column]
    # Kept apart from the look-ups, this loop vectorises.
    keys = np.empty(others.size, np.uint16)
    for j in range(others.size):
        key = np.float64(abs(others[j] - value)).view(np.int64) >> rulers.shift
        keys[j] = min(max(key - first_key, 0), levels.size - 1)
    epsilons = rulers.epsilons[column]
    for j in range(others.size):
        out[j] = level = levels[keys[j]]
        if level == _UNSURE:
            out[j] = _level(epsilons, abs(others[j] - value))


@inline
def _level(epsilons: Floats, distance: float) -> int:
    matches = 0
    for level in range(epsilons.size):
        matches += distance < epsilons[level]
    return epsilons.size - matches


@kernel
def analogue_errors(
    lines: Lines,
    starts: Ints,
    rows: Ints,
    close: Ints,
    questions: Questions,
    library: Library,
    rulers: Rulers,
) -> Floats:
    """The squared errors of some rows and how many had a neighbour, by question and epsilon.

    Row i's levels in term t are those of line `starts[0, i, t]`, from `starts[1, i, t]` on. It is
    step `rows[i]` of the library, and passes over the steps from `close[i, 0]` up to `close[i, 1]`.
    """
    top, size = questions.epsilon_count, library.tallies.size
    tile = -(-size // -(-size // _TILE))
    table = np.empty((lines.values.size, tile + lines.widest), np.uint8)
    sums = np.zeros((rows.size, questions.epsilon.size, top), np.int64)
    for first in range(0, size, tile):
        end = min(first + tile, size)
        for line, cell in enumerate(lines.cells):
            others = library.cells[cell + first : cell + end + lines.overhang[line]]
            fill_levels(rulers, lines.columns[line], lines.values[line], others, table[line])
        for i in range(rows.size):
            eligible = library.floor[first:end].copy()
            eligible[max(close[i, 0] - first, 0) : max(close[i, 1] - first, 0)] = top
            _tally(table, starts[:, i], eligible, library.tallies[first:end], questions, sums[i])

    errors = np.zeros((2, questions.epsilon.size, top))
    for i, row in enumerate(rows):
        actual = library.tallies[row] >> library.count_bits
        for q in range(questions.epsilon.size):
            for level in range(top):
                _score(errors, q, level, sums[i, q, level], library.count_bits, actual)
    return errors


@kernel
def _tally(
    table: Levels, starts: Ints, eligible: Levels, tallies: Ints, questions: Questions, sums: Ints
) -> None:
    """Add what one tile offers one row to its sums, which are questions by epsilons."""
    size, top = eligible.size, questions.epsilon_count
    levels, waiting_levels, waiting = np.empty_like(eligible), np.empty_like(eligible), -1
    # Additions are the cost, so two questions share one histogram, unless it is too large to pay.
    pairing = 4 * (top + 1) ** 2 < size
    for q, only in enumerate(questions.epsilon):
        _copy(levels, eligible)
        for term in questions.terms[questions.bounds[q] : questions.bounds[q + 1]]:
            _raise(levels, table[starts[0, term], starts[1, term] :])
        if only != ALL_EPSILONS:
            sums[q, only] += _sum_up_to(levels, tallies, np.uint8(only))
        elif waiting >= 0:
            joint = _sum_by_level(_joined(waiting_levels, levels, top + 1), tallies, (top + 1) ** 2)
            _add_margins(joint, sums[waiting], sums[q])
            waiting = -1
        elif pairing and q + 1 < len(sums) and questions.epsilon[q + 1] == ALL_EPSILONS:
            levels, waiting_levels, waiting = waiting_levels, levels, q
        else:
            _add_running(_sum_by_level(levels, tallies, top + 1), sums[q])


@kernel
def _joined(levels: Levels, others: Levels, width: int) -> NDArray[np.uint16]:
    bins = np.empty(levels.size, np.uint16)
    for j in range(levels.size):
        bins[j] = levels[j] * width + others[j]
    return bins


@kernel
def _add_margins(joint: Ints, sums: Ints, other_sums: Ints) -> None:
    width = sums.size + 1
    own, other = np.zeros(width, np.int64), np.zeros(width, np.int64)
    for level in range(width):
        line, total = joint[level * width : (level + 1) * width], 0
        for other_level in range(width):
            total += line[other_level]
            other[other_level] += line[other_level]
        own[level] = total
    _add_running(own, sums)
    _add_running(other, other_sums)


@inline
def _add_running(by_level: Ints, sums: Ints) -> None:
    tally = 0
    for level in range(sums.size):
        tally += by_level[level]
        sums[level] += tally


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
def _sum_by_level(levels: NDArray[np.unsignedinteger], tallies: Ints, count: int) -> Ints:
    """In four copies, since additions to one bin wait for each other."""
    out = np.zeros((4, count), np.int64)
    a, b, c, d = out[0], out[1], out[2], out[3]
    for four in range(levels.size // 4):
        j = 4 * four
        a[levels[j]] += tallies[j]
        b[levels[j + 1]] += tallies[j + 1]
        c[levels[j + 2]] += tallies[j + 2]
        d[levels[j + 3]] += tallies[j + 3]
    for j in range(levels.size // 4 * 4, levels.size):
        a[levels[j]] += tallies[j]
    for level in range(count):
        a[level] += b[level] + c[level] + d[level]
    summed: Ints = a
    return summed


@kernel
def _sum_up_to(levels: Levels, tallies: Ints, highest: np.uint8) -> int:
    total = 0
    for j in range(levels.size):
        total += tallies[j] & -np.int64(levels[j] <= highest)
    return total
