"""The method of analogues, one row at a time."""

import numpy as np

from tests.naive.pairs import apart


def levels(value, others, epsilons):
    """At how many epsilons each of the others does not match."""
    return [sum(not abs(other - value) < epsilon for epsilon in epsilons) for other in others]


def error(columns, groups, rows, target, terms, epsilons, theiler, asked=None, times=None):
    """The RMS error of Eq. 42, and the share of the rows `asked` that have a neighbour."""
    futures = columns[target[0]][rows + target[1]]
    misses, asked = [], rows if asked is None else asked
    for i, row in zip(np.searchsorted(rows, asked), asked, strict=True):
        near = apart(groups, theiler, row, rows, times)
        for name, offset in terms:
            near &= (
                np.abs(columns[name][rows + offset] - columns[name][row + offset]) < epsilons[name]
            )
        if near.any():
            misses.append(futures[near].mean() - futures[i])
    return (np.sqrt(np.mean(np.square(misses))) if misses else None), len(misses) / len(asked)
