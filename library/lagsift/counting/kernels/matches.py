"""Which values match at one epsilon, as an interval of ranks around each value."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import inline, kernel

Ranks = NDArray[np.uint32]

_BATCH = 1024


class Matches(NamedTuple):
    """The cells a and b of one column match when `ends[a, 0] <= rank[b] < ends[a, 1]`."""

    rank: Ranks
    ends: Ranks
    close: Ranks
    """The ends of time, the last column, which are the same at every epsilon."""


@kernel
def match_intervals(
    ordered: Floats, order: Ints, wanted: Ints, epsilon: float, ends: Ranks
) -> None:
    """For the value at each step `order[r]`, the ranks of the values less than epsilon away.

    The ranks r are those `wanted`, ascending, or all if that is empty.
    """
    count, low, high = wanted.size or ordered.size, 0, 0
    # Apart from the search, whose branches would hold them up, the scattered writes overlap.
    found, below = np.empty((_BATCH, 3), np.uint32), np.nextafter(-epsilon, 0)
    for first in range(0, count, _BATCH):
        size = min(_BATCH, count - first)
        for i in range(size):
            rank = wanted[np.uint64(first + i)] if wanted.size else first + i
            value = ordered[np.uint64(rank)]
            low, high = (
                _advance(ordered, low, value, below),
                _advance(ordered, high, value, epsilon),
            )
            found[i, 0], found[i, 1] = order[np.uint64(rank)], min(low, rank)
            found[i, 2] = max(high, rank + 1)
        for i in range(size):
            ends[found[i, 0], 0], ends[found[i, 0], 1] = found[i, 1], found[i, 2]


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
        place = places[i] = _advance(others, place, 0, places[i])
    return places


@inline
def _advance(keys: Ints | Floats, place: int, origin: float, bound: float) -> int:
    """The first place from here on whose key is at least `bound` above `origin`."""
    while place + 8 < keys.size and keys[np.uint64(place + 7)] - origin < bound:
        far = place + 256 < keys.size and keys[np.uint64(place + 255)] - origin < bound
        place += 256 if far else 8
    below = 0
    if place + 8 < keys.size:
        for ahead in range(8):  # The last few steps are not worth a branch.
            below += keys[np.uint64(place + ahead)] - origin < bound
    else:
        for rest in range(place, keys.size):
            below += keys[rest] - origin < bound
    return place + below
