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
from lagsift.base.kernels.simd import BYTES, Lanes, load, store, total, unsigned_max

Levels = NDArray[np.uint8]

ALL_EPSILONS = -1

_TILE = 2**15
"""The library is taken in runs of this many steps, whose levels and futures stay in cache."""
_RUN = 1024
"""And within those, in runs whose bins stay in the first cache."""
_ROWS = 4
"""Additions to one bin wait for each other, so this many rows take turns."""
_KEY_BITS = 14
_BOUNDARY = 255


class Predictors(NamedTuple):
    """Predictor q uses the embedding `terms[bounds[q]:bounds[q + 1]]`, at one epsilon or all.

    Those at all epsilons come first.
    """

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
    # Lanes are read past the end of a line. A level that is no row's hides what they find there.
    table = np.empty((queries.values.size + _ROWS, tile + queries.widest + BYTES), np.uint8)
    eligible, line = table[queries.values.size :], table.shape[1]
    sums = np.zeros((rows.size + _ROWS, predictors.epsilon.size, top), np.int64)
    # Where each row's levels start in the table: in each term, and last as a partner at all.
    lines = np.empty((_ROWS, starts.shape[2] + 1), np.int64)
    for first in range(0, size, tile):
        end = min(first + tile, size)
        for v, cell in enumerate(queries.cells):
            others = library.cells[cell + first : cell + end + queries.overhang[v]]
            fill_levels(quantiser, queries.columns[v], queries.values[v], others, table[v])
        for block in range(0, rows.size, _ROWS):
            for turn in range(_ROWS):
                i = min(block + turn, rows.size - 1)
                for t in range(starts.shape[2]):
                    lines[turn, t] = starts[0, i, t] * line + starts[1, i, t]
                lines[turn, -1] = (queries.values.size + turn) * line
                _mark_partners(eligible[turn], library, first, end, close[i], np.uint8(top))
            _accumulate(table, lines, library.packed[first:end], predictors, sums[block:])

    errors = np.zeros((2, predictors.epsilon.size, top))
    for i, row in enumerate(rows):
        actual = library.packed[row] >> library.count_bits
        for q in range(predictors.epsilon.size):
            for level in range(top):
                _score(errors, q, level, sums[i, q, level], library.count_bits, actual)
    return errors


@kernel
def _mark_partners(
    out: Levels, library: Library, first: int, end: int, close: NDArray[np.int32], top: np.uint8
) -> None:
    """Level 0 for the steps that may be a row's partners, and `top` for the rest of `out`."""
    floor, times, low, high = library.floor[first:end], library.times[first:end], close[0], close[1]
    for j in range(floor.size):
        out[j] = floor[j] | top * np.uint8((low <= times[j]) & (times[j] < high))
    out[floor.size :] = top


@kernel
def _accumulate(
    table: Levels, lines: Ints, packed: Ints, predictors: Predictors, sums: Ints
) -> None:
    """Add what one tile offers `_ROWS` rows to their sums, which are predictors by epsilons."""
    width, at_all = predictors.epsilon_count + 1, 0
    for q, only in enumerate(predictors.epsilon):
        at_all += only == ALL_EPSILONS
        for turn in range(_ROWS * (only != ALL_EPSILONS)):
            own = _lines_of(predictors, q, lines, turn)
            sums[turn, q, only] += _sum_up_to(table, own, packed, only)
    # Additions are the cost, so two predictors share one histogram, unless it is too large to pay.
    pairing = 2 * width**2 < packed.size
    levels, bins = np.zeros((2, _RUN), np.uint8), np.empty((_ROWS, _RUN), np.uint16)
    for q in range(0, at_all, 1 + pairing):
        count = min(1 + pairing, at_all - q)
        joint = np.zeros((_ROWS, width**count), np.int64)
        for first in range(0, packed.size, _RUN):
            run = packed[first : first + _RUN]
            for turn in range(_ROWS):
                for k in range(count):
                    _fill_run(levels, k, table, predictors, q + k, lines, turn, first, run.size)
                scale = np.uint16(width * (count - 1))
                for j in range(_RUN):
                    bins[turn, j] = levels[0, j] + levels[1, j] * scale
            _add_by_bin(joint, bins, run)
        for turn in range(_ROWS):
            _add_margins(joint[turn], sums[turn, q : q + count])


@inline
def _lines_of(predictors: Predictors, q: int, lines: Ints, turn: int) -> Ints:
    terms = predictors.terms[predictors.bounds[q] : predictors.bounds[q + 1]]
    own = np.full(terms.size + 1, lines[turn, -1])
    for t, term in enumerate(terms):
        own[t] = lines[turn, term]
    return own


@inline
def _fill_run(
    levels: Levels,
    k: int,
    table: Levels,
    predictors: Predictors,
    q: int,
    lines: Ints,
    turn: int,
    first: int,
    size: int,
) -> None:
    """Line k of `levels` gets a row's levels in predictor q, for `size` steps from `first`."""
    start, j = lines[turn, -1] + first, 0
    while j < size:
        store(levels, k * _RUN + j, load(table, start + j))
        j += BYTES
    t, end = predictors.bounds[q], predictors.bounds[q + 1]
    while t < end:
        one = lines[turn, predictors.terms[t]] + first
        two, j = lines[turn, predictors.terms[min(t + 1, end - 1)]] + first, 0
        while j < size:
            highest = unsigned_max(load(table, one + j), load(table, two + j))
            store(levels, k * _RUN + j, unsigned_max(load(levels, k * _RUN + j), highest))
            j += BYTES
        t += 2


@kernel
def _add_by_bin(joint: Ints, bins: NDArray[np.uint16], packed: Ints) -> None:
    a, b, c, d = joint[0], joint[1], joint[2], joint[3]
    for j in range(packed.size):
        future = packed[j]
        at = bins[0, j], bins[1, j], bins[2, j], bins[3, j]
        a[at[0]] += future
        b[at[1]] += future
        c[at[2]] += future
        d[at[3]] += future


@kernel
def _add_margins(joint: Ints, sums: Ints) -> None:
    """From a histogram over the levels of one predictor or two, to the sums up to each level."""
    width = sums.shape[1] + 1
    margins = np.zeros((2, width), np.int64)
    for other in range(joint.size // width):
        line, own, whole = joint[other * width : (other + 1) * width], margins[0], 0
        for level in range(width):
            own[level] += line[level]
            whole += line[level]
        margins[1, other] = whole
    for k in range(len(sums)):
        running = 0
        for level in range(width - 1):
            running += margins[k, level]
            sums[k, level] += running


@kernel
def _sum_up_to(table: Levels, lines: Ints, packed: Ints, highest: int) -> int:
    """Over the steps whose level is at most `highest` in all these lines. Often few are."""
    near, whole = np.empty(BYTES, np.int8), 0
    for first in range(0, packed.size, BYTES):
        levels: Lanes = load(table, lines[0] + first)
        for t in range(1, lines.size):
            levels = unsigned_max(levels, load(table, lines[t] + first))
        matching = unsigned_max(levels, highest) == highest
        if not total(matching):
            continue
        store(near, 0, 0 - matching)
        start = np.uint64(first)
        if first + BYTES <= packed.size:
            for j in range(BYTES):  # A constant length, which vectorises without a remainder.
                whole += packed[start + np.uint64(j)] & near[j]
        else:
            for j in range(packed.size - first):
                whole += packed[first + j] & near[j]
    return whole


@inline
def _score(errors: Floats, q: int, level: int, packed: int, count_bits: int, actual: int) -> None:
    count = packed & ((1 << count_bits) - 1)
    if count > 0:
        errors[0, q, level] += ((packed >> count_bits) / count - actual) ** 2
        errors[1, q, level] += 1
