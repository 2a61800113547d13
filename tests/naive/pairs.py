"""Pair counting, straight from the definitions."""

import numpy as np


def rows(columns, groups, terms):
    """The steps at which every term has a value, inside that step's group."""
    return np.array(
        [
            step
            for step in range(len(groups))
            if all(
                0 <= step + offset < len(groups)
                and groups[step + offset] == groups[step]
                and not np.isnan(columns[name][step + offset])
                for name, offset in terms
            )
        ],
        dtype=int,
    )


def patterns(columns, groups, terms, epsilons, theiler, only=None):
    """For each row, the match pattern with each partner. `epsilons` has one for each column."""
    steps = rows(columns, groups, terms) if only is None else only
    table = np.array([columns[name][steps + offset] for name, offset in terms])
    reach = np.array([[epsilons[name]] for name, _ in terms])
    group = np.asarray(groups)[steps]
    for i, step in enumerate(steps):
        partners = (group != group[i]) | (np.abs(steps - step) > theiler)
        match = np.abs(table[:, partners] - table[:, [i]]) < reach
        yield 2 ** np.arange(len(terms)) @ match


def pair_counts(columns, groups, terms, epsilons, theiler, subsets=None, only=None):
    """For each subset, the pairs of rows that match in all its terms."""
    seen, times = np.unique(
        np.concatenate(list(patterns(columns, groups, terms, epsilons, theiler, only))),
        return_counts=True,
    )
    subsets = range(2 ** len(terms)) if subsets is None else subsets
    return np.array([times[seen & subset == subset].sum() // 2 for subset in subsets])
