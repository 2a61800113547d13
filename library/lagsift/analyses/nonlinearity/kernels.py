"""Ranking many series, and predicting each from its analogues."""

import numpy as np
from numpy.typing import NDArray

from lagsift.base.jit import kernel

Singles = NDArray[np.float32]
Integers = NDArray[np.int32]


@kernel
def match_ranks(series: Singles, values: Singles, orders: Integers) -> None:
    """Gives each row the ascending `values` in its own rank order, which goes into `orders`.

    It is a bucket sort, and so takes linear time where a row is about standard Gaussian.
    """
    length = values.size
    buckets, ends = np.empty(length, np.uint32), np.empty(2 * length + 1, np.uint32)
    keys = np.empty(length, np.float32)
    for number in range(len(series)):
        row, order = series[number], orders[number]
        for step in range(length):
            # This is near enough to the Gaussian distribution function to fill buckets evenly.
            share = row[step] / (np.float32(1) + abs(row[step]))
            buckets[step] = np.int32((share + np.float32(1)) * np.float32(length))
        for bucket in range(ends.size):
            ends[bucket] = 0
        for step in range(length):
            ends[buckets[step]] += 1
        total = np.uint32(0)
        for bucket in range(ends.size):
            total, ends[bucket] = np.uint32(total + ends[bucket]), total
        for step in range(length):
            place = ends[buckets[step]]
            ends[buckets[step]] = place + 1
            keys[place], order[place] = row[step], step
        for place in range(1, length):
            key, own, back = keys[place], order[place], np.uint32(place)
            while back and keys[np.uint32(back - 1)] > key:
                before = np.uint32(back - 1)
                keys[back], order[back], back = keys[before], order[before], before
            keys[back], order[back] = key, own
        for place in range(length):
            row[np.uint32(order[place])] = values[place]


@kernel
def analogue_sums(points: NDArray[np.int16], radius: int, theiler: int) -> Integers:
    """For each row, the sum of its analogues' futures and their number.

    `points` is the coordinates, then the time, then the future, by rows that ascend in the first
    coordinate. So the rows that match in that one lie together.
    """
    size = points.shape[1]
    found, matches = np.empty((2, size), np.int32), np.empty(size, np.int16)
    leading, times, futures = points[0], points[-2], points[-1]
    reach, window = np.int16(radius), np.int16(theiler)
    first = end = np.uint32(0)
    for row in range(size):
        while leading[first] < leading[row] - reach:
            first = np.uint32(first + 1)
        while end < size and leading[end] <= leading[row] + reach:
            end = np.uint32(end + 1)
        time = times[row]
        for other in range(first, end):
            matches[other] = np.int16(abs(np.int16(times[other] - time))) > window
        for axis in range(1, len(points) - 2):
            coordinates, own = points[axis], points[axis, row]
            for other in range(first, end):
                matches[other] &= np.int16(abs(np.int16(coordinates[other] - own))) <= reach
        total = count = np.int32(0)
        for other in range(first, end):
            total = np.int32(total + np.int16(matches[other] * futures[other]))
            count = np.int32(count + matches[other])
        found[0, row], found[1, row] = total, count
    return found
