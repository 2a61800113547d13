"""Pair counting, straight from the definitions."""

import numpy as np


def rows(columns, groups, terms):
    """The steps at which every term has a value, inside that step's group."""
    groups, steps = np.asarray(groups), np.arange(len(groups))
    for name, offset in terms:
        steps = steps[(steps + offset >= 0) & (steps + offset < len(groups))]
        steps = steps[groups[steps + offset] == groups[steps]]
        steps = steps[~np.isnan(columns[name][steps + offset])]
    return steps


def apart(groups, theiler, step, others, times=None):
    """Which of the other steps may be compared with this one. `times` are on a shared clock."""
    if times is not None:
        return np.abs(times[others] - times[step]) > theiler
    groups = np.asarray(groups)
    return (groups[others] != groups[step]) | (np.abs(others - step) > theiler)


def patterns(columns, groups, terms, epsilons, theiler, only=None, times=None):
    """For each row, the match pattern with each partner. `epsilons` has one for each column."""
    steps = rows(columns, groups, terms) if only is None else only
    table = np.array([columns[name][steps + offset] for name, offset in terms])
    reach = np.array([[epsilons[name]] for name, _ in terms])
    for i, step in enumerate(steps):
        partners = apart(groups, theiler, step, steps, times)
        match = np.abs(table[:, partners] - table[:, [i]]) < reach
        yield 2 ** np.arange(len(terms)) @ match


def pair_counts(columns, groups, terms, epsilons, theiler, subsets=None, only=None, times=None):
    """For each subset, the pairs of rows that match in all its terms."""
    seen, times = np.unique(
        np.concatenate(list(patterns(columns, groups, terms, epsilons, theiler, only, times))),
        return_counts=True,
    )
    subsets = range(2 ** len(terms)) if subsets is None else subsets
    return np.array([times[seen & subset == subset].sum() // 2 for subset in subsets])
