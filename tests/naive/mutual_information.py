"""Simon & Verleysen's Eq. 3 and Eq. 4 by Kraskov's first estimator, in float64, pair by pair."""

import numpy as np
from scipy.special import digamma

from tests.naive.neighbours import count_within, distances, radius
from tests.naive.pairs import apart


def information(values, *options):
    """The information among the inputs, that about the target, and the number of rows."""
    terms = row_terms(values, *options)
    return *terms.mean(axis=1), terms.shape[1]


def row_terms(values, dimension, delay, lead=1, neighbors=4, theiler=0, groups=None, times=None):
    """What each row contributes to the two."""
    groups = np.zeros(len(values)) if groups is None else groups
    offsets = [-term * delay for term in range(dimension)] + [lead]

    def is_known(step, group):
        return 0 <= step < len(values) and groups[step] == group and not np.isnan(values[step])

    rows = np.array(
        [
            step
            for step in range(len(values))
            if all(is_known(step + offset, groups[step]) for offset in offsets)
        ]
    )
    eligible = apart(groups, theiler, rows[:, None], rows, times)
    points = values[rows[:, None] + offsets]

    def table(terms):
        return distances(points[:, terms], points[:, terms], eligible)

    def psi(terms, radii):
        return digamma(count_within(table(terms), radii) + 1)

    inputs, target = list(range(dimension)), [dimension]
    psi_rows = digamma(eligible.sum(axis=1) + 1)

    radii = radius(table(inputs), neighbors)
    among_inputs = (dimension - 1) * psi_rows - sum(psi([term], radii) for term in inputs)
    radii = radius(table(inputs + target), neighbors)
    about_target = psi_rows - psi(inputs, radii) - psi(target, radii)
    return digamma(neighbors) + np.array([among_inputs, about_target])
