"""Which values match at one epsilon, as an interval of ranks around each value."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import inline, kernel

Ranks = NDArray[np.uint32]


class Matches(NamedTuple):
    """The cells a and b of one column match when `ends[a, 0] <= rank[b] < ends[a, 1]`."""

    rank: Ranks
    ends: Ranks


@kernel
def match_intervals(ordered: Floats, order: Ints, epsilon: float, ends: Ranks) -> None:
    """For the value at each step `order[r]`, the ranks of the values less than epsilon away."""
    # One merge of the values with themselves finds both ends: the first rank to reach a value is
    # that value's lowest match. Writing at every step, right or not yet, avoids a branch.
    lowest, highest = np.empty((2, ordered.size), np.uint32)
    rank = end = np.uint64(0)
    while end < ordered.size:
        lowest[end], highest[rank] = rank, end
        reached = np.uint64((ordered[end] - ordered[rank] < epsilon) | (end == rank))
        end, rank = end + reached, rank + np.uint64(1) - reached
    highest[rank:] = ordered.size
    for place, step in enumerate(order):
        ends[np.uint64(step), 0], ends[np.uint64(step), 1] = lowest[place], highest[place]


@kernel
def run_ends(matches: Matches, side: int, cells: Ints, keys: Ints, others: Ints) -> Ints:
    """For each cell, where the run of `others` that match it starts (side 0) or stops (side 1).

    Keys ascend; each is a base plus a rank.
    """
    places = np.empty_like(keys)
    for i in range(keys.size):
        cell = np.uint64(cells[i])
        places[i] = keys[i] - matches.rank[cell] + matches.ends[cell, np.uint64(side)]
    place = 0
    for i in range(keys.size):
        place = places[i] = _advance(others, place, places[i])
    return places


@inline
def _advance(keys: Ints, place: int, bound: int) -> int:
    """The first place from here on whose key is at least `bound`."""
    for stride in 256, 4:
        while place + stride < keys.size and keys[np.uint64(place + stride - 1)] < bound:
            place += stride
    below = 0
    for ahead in range(4):  # The last few steps are not worth a branch.
        below += place + ahead < keys.size and keys[np.uint64(place + ahead)] < bound
    return place + below
