"""The criteria of Holstein & Kantz, one set at a time."""

import math
from itertools import combinations

import numpy as np

from tests.naive import pairs


def estimates(columns, groups, target, candidates, epsilons, theiler):
    """For each set of candidates with a matching pair: n[J+f], H, dH and dR."""
    counts = 2 * pairs.pair_counts(columns, groups, [target, *candidates], epsilons, theiler)
    found = {}
    for size in range(len(candidates) + 1):
        for chosen in combinations(candidates, size):
            subset = sum(2 << candidates.index(term) for term in chosen)
            given, joint = int(counts[subset]), int(counts[subset + 1])
            if joint:
                error = math.sqrt(1 / joint + (1 / given if chosen else 0))
                redundancy_error = math.sqrt(1 / counts[1] + error**2)
                found[frozenset(chosen)] = joint, math.log(given / joint), error, redundancy_error
    return found


def ignored_memory(found):
    """Q for each supported set."""
    supported = {chosen: values for chosen, values in found.items() if values[0] >= 20}
    floor = min((entropy + 5 * error for _, entropy, error, _ in supported.values()), default=None)
    return {chosen: max(values[1] - floor, 0) for chosen, values in supported.items()}


def best_sets(found, balance, max_terms):
    """The supported sets, each with its place in the ranking."""
    return {
        chosen: (
            ignored + balance * found[chosen][3],
            max((-offset for _, offset in chosen), default=-1),
            len(chosen),
        )
        for chosen, ignored in ignored_memory(found).items()
        if len(chosen) <= max_terms
    }


def markov_order(found, name, history):
    nested = [frozenset((name, -back) for back in range(m)) for m in range(history + 1)]
    ignored = ignored_memory({chosen: found[chosen] for chosen in nested if chosen in found})
    for order, chosen in enumerate(nested[: len(ignored)]):
        if found[chosen][3] >= ignored[chosen]:
            return order
    return len(ignored) - 1 if ignored else None


def standard_error(given_counts, joint_counts):
    """From every row's partners in the given terms, and in those with the target."""
    size = len(given_counts)
    influence = given_counts / given_counts.sum() - joint_counts / joint_counts.sum()
    blocks = np.array([influence[k * size // 32 : (k + 1) * size // 32].sum() for k in range(32)])
    scatter = 4 * 32 / 31 * np.sum(blocks**2)
    from_pairs = 2 * (1 / joint_counts.sum() - 1 / given_counts.sum())
    return math.sqrt(max(scatter - from_pairs, from_pairs))
