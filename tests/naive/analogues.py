"""The method of analogues, one row at a time."""

import numpy as np


def error(columns, groups, rows, target, terms, epsilons, theiler):
    """The RMS error of Eq. 42, and the share of the rows that have a neighbour."""
    futures, group = columns[target[0]][rows + target[1]], np.asarray(groups)[rows]
    misses = []
    for i, row in enumerate(rows):
        near = (group != group[i]) | (np.abs(rows - row) > theiler)
        for name, offset in terms:
            near &= (
                np.abs(columns[name][rows + offset] - columns[name][row + offset]) < epsilons[name]
            )
        if near.any():
            misses.append(futures[near].mean() - futures[i])
    return (np.sqrt(np.mean(np.square(misses))) if misses else None), len(misses) / len(rows)
