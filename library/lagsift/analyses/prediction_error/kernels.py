"""The method of analogues (Lorenz, 1969), for many embeddings and epsilons in one pass.

The prediction and its error are Eq. 41 and 42 of Holstein & Kantz.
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
"""The library is taken in runs of this many steps, whose levels and packed stay in cache."""
_KEY_BITS = 14
_BOUNDARY = 255


class Predictors(NamedTuple):
    """Predictor q uses the embedding `terms[bounds[q]:bounds[q + 1]]`, at one epsilon or all."""

    terms: Ints
    bounds: Ints
    epsilon: Ints
    epsilon_count: int


class Library(NamedTuple):
    """What each step offers as an analogue. A step that is no row has the level of no match."""

    packed: Ints
    """The future in fixed point, above `count_bits` low bits that hold a 1. One addition then
    keeps both the sum and the count, and exactly, in any order."""
    count_bits: int
    floor: Levels
    times: NDArray[np.int32]
    """Each step's place in order of time."""
    cells: Floats
    """The columns, laid end to end."""


class Quantiser(NamedTuple):
    """For each column, a look-up table from a distance to its level.

    A distance's key is its bits less the last `shift`, so keys ascend with distances.
    """

    epsilons: Floats
    shift: int
    first_keys: Ints
    levels: Levels
    """By key, counting from the first; `_BOUNDARY` for the key of an epsilon."""


class QueryValues(NamedTuple):
    """The values that a block of rows holds, each with the cells that it is compared with."""

    values: Floats
    columns: Ints
    cells: Ints
    """The first cell, for step 0 of the library."""
    overhang: Ints
    """How many more cells it takes than the library has steps."""
    widest: int
    """The greatest overhang."""


def quantiser_for(epsilons: Floats) -> Quantiser:
    """`epsilons` are columns by levels, and ascend."""
    bits = epsilons.view(np.int64)
    shift = max(int(np.ptp(bits, axis=1).max()).bit_length() - _KEY_BITS, 1)
    first_keys = (bits[:, 0] >> shift) - 1
    keys = (bits >> shift) - first_keys[:, None]
    levels = np.array([np.searchsorted(own, np.arange(keys.max() + 2)) for own in keys], np.uint8)
    np.put_along_axis(levels, keys, _BOUNDARY, axis=1)
    return Quantiser(epsilons, shift, first_keys, levels)


@kernel
def fill_levels(
    quantiser: Quantiser, column: int, value: float, others: Floats, out: Levels
) -> None:
    """The level of `value` with each of the others. A NaN matches at no epsilon."""
    first_key, levels = quantiser.first_keys[column], quantiser.levels[column]
    # Kept apart from the look-ups, this loop vectorises.
    keys = np.empty(others.size, np.uint16)
    for j in range(others.size):
        key = np.float64(abs(others[j] - value)).view(np.int64) >> quantiser.shift
        keys[j] = min(max(key - first_key, 0), levels.size - 1)
    epsilons = quantiser.epsilons[column]
    for j in range(others.size):
        out[j] = level = levels[keys[j]]
        if level == _BOUNDARY:
            out[j] = _level(epsilons, abs(others[j] - value))


@inline
def _level(epsilons: Floats, distance: float) -> int:
    matches = 0
    for level in range(epsilons.size):
        matches += distance < epsilons[level]
    return epsilons.size - matches


@kernel
def analogue_errors(
    queries: QueryValues,
    starts: Ints,
    rows: Ints,
    close: NDArray[np.int32],
    predictors: Predictors,
    library: Library,
    quantiser: Quantiser,
) -> Floats:
    """The squared errors of some rows and how many had a neighbour, by predictor and epsilon.

    Row i's levels in term t are those of value `starts[0, i, t]`, from `starts[1, i, t]` on. It is
    step `rows[i]` of the library, and passes over the times from `close[i, 0]` up to `close[i, 1]`.
    """
    top, size = predictors.epsilon_count, library.packed.size
    tile = -(-size // -(-size // _TILE))
    table = np.empty((queries.values.size, tile + queries.widest), np.uint8)
    sums = np.zeros((rows.size, predictors.epsilon.size, top), np.int64)
    for first in range(0, size, tile):
        end = min(first + tile, size)
        for v, cell in enumerate(queries.cells):
            others = library.cells[cell + first : cell + end + queries.overhang[v]]
            fill_levels(quantiser, queries.columns[v], queries.values[v], others, table[v])
        packed = library.packed[first:end]
        for i in range(rows.size):
            eligible = library.floor[first:end].copy()
            _exclude(eligible, library.times[first:end], close[i, 0], close[i, 1], np.uint8(top))
            _accumulate(table, starts[:, i], eligible, packed, predictors, sums[i])

    errors = np.zeros((2, predictors.epsilon.size, top))
    for i, row in enumerate(rows):
        actual = library.packed[row] >> library.count_bits
        for q in range(predictors.epsilon.size):
            for level in range(top):
                _score(errors, q, level, sums[i, q, level], library.count_bits, actual)
    return errors


@kernel
def _accumulate(
    table: Levels, starts: Ints, eligible: Levels, packed: Ints, predictors: Predictors, sums: Ints
) -> None:
    """Add what one tile offers one row to its sums, which are predictors by epsilons."""
    size, top = eligible.size, predictors.epsilon_count
    levels, held_levels, held = np.empty_like(eligible), np.empty_like(eligible), -1
    # Additions are the cost, so two predictors share one histogram, unless it is too large to pay.
    pairing = 4 * (top + 1) ** 2 < size
    for q, only in enumerate(predictors.epsilon):
        _copy(levels, eligible)
        for term in predictors.terms[predictors.bounds[q] : predictors.bounds[q + 1]]:
            _maximum(levels, table[starts[0, term], starts[1, term] :])
        if only != ALL_EPSILONS:
            sums[q, only] += _sum_up_to(levels, packed, np.uint8(only))
        elif held >= 0:
            joint = _sum_by_level(_joined(held_levels, levels, top + 1), packed, (top + 1) ** 2)
            _add_margins(joint, sums[held], sums[q])
            held = -1
        elif pairing and q + 1 < len(sums) and predictors.epsilon[q + 1] == ALL_EPSILONS:
            levels, held_levels, held = held_levels, levels, q
        else:
            _add_running(_sum_by_level(levels, packed, top + 1), sums[q])


@kernel
def _exclude(levels: Levels, times: NDArray[np.int32], first: int, end: int, top: np.uint8) -> None:
    for j in range(levels.size):
        levels[j] = top if (first <= times[j]) & (times[j] < end) else levels[j]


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
        row, total = joint[level * width : (level + 1) * width], 0
        for other_level in range(width):
            total += row[other_level]
            other[other_level] += row[other_level]
        own[level] = total
    _add_running(own, sums)
    _add_running(other, other_sums)


@inline
def _add_running(by_level: Ints, sums: Ints) -> None:
    running = 0
    for level in range(sums.size):
        running += by_level[level]
        sums[level] += running


@inline
def _score(errors: Floats, q: int, level: int, packed: int, count_bits: int, actual: int) -> None:
    count = packed & ((1 << count_bits) - 1)
    if count > 0:
        errors[0, q, level] += ((packed >> count_bits) / count - actual) ** 2
        errors[1, q, level] += 1


@kernel
def _copy(levels: Levels, other: Levels) -> None:
    """Numba's slice assignment does not vectorise."""
    for j in range(levels.size):
        levels[j] = other[j]


@kernel
def _maximum(levels: Levels, other: Levels) -> None:
    for j in range(levels.size):
        levels[j] = max(levels[j], other[j])


@kernel
def _sum_by_level(levels: NDArray[np.unsignedinteger], packed: Ints, count: int) -> Ints:
    """In four copies, since additions to one bin wait for each other."""
    out = np.zeros((4, count), np.int64)
    a, b, c, d = out[0], out[1], out[2], out[3]
    for four in range(levels.size // 4):
        j = 4 * four
        a[levels[j]] += packed[j]
        b[levels[j + 1]] += packed[j + 1]
        c[levels[j + 2]] += packed[j + 2]
        d[levels[j + 3]] += packed[j + 3]
    for j in range(levels.size // 4 * 4, levels.size):
        a[levels[j]] += packed[j]
    for level in range(count):
        a[level] += b[level] + c[level] + d[level]
    summed: Ints = a
    return summed


@kernel
def _sum_up_to(levels: Levels, packed: Ints, highest: np.uint8) -> int:
    total = 0
    for j in range(levels.size):
        total += packed[j] & -np.int64(levels[j] <= highest)
    return total
