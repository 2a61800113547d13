"""`delay_selection` through HTTP, beside SciPy's k-d tree, each on one core.

Both make the same estimates in full, with no Theiler window, and are checked to agree.
"""

from functools import partial

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import digamma

from benchmarks.harness import median_seconds, print_row, stack
from lagsift import systems
from lagsift.analyses.delay_selection.schema import DelaySelection

DIMENSIONS = [2, 5, 10]
DELAYS = [1, 6, 11, 16, 21, 26]
LENGTH = 5000
NEIGHBORS = 4
SYSTEMS = {
    "Lorenz": systems.lorenz,
    "AR": partial(systems.autoregressive, coefficients={0: 0.4, -2: 0.4}),
}


def scipy_information(values, dimension, delay):
    """Eq. 3 and Eq. 4. One tree of the inputs serves both, and single terms are only sorted."""
    rows = np.arange((dimension - 1) * delay, values.size - 1)
    joint = values[rows[:, None] + np.append(-delay * np.arange(dimension), 1)]
    inputs = joint[:, :-1].copy()
    tree_of = partial(cKDTree, leafsize=16 if dimension < 10 else 48)  # The quickest that we found.
    tree = tree_of(inputs)

    def just_inside(tree):
        return tree.query(tree.data, [NEIGHBORS + 1], p=np.inf)[0][:, 0] - 1e-13

    def mean_psi(term, radii):
        order = np.argsort(term)
        term, radii = term[order], radii[order]
        return digamma(term.searchsorted(term + radii) - term.searchsorted(term - radii)).mean()

    radii, joint_radii = just_inside(tree), just_inside(tree_of(joint))
    near_inputs = tree.query_ball_point(inputs, joint_radii, p=np.inf, return_length=True)
    among_inputs = (dimension - 1) * digamma(rows.size) - sum(mean_psi(x, radii) for x in inputs.T)
    about_target = digamma(rows.size) - digamma(near_inputs).mean()
    about_target -= mean_psi(joint[:, -1], joint_radii)
    return digamma(NEIGHBORS) + np.array([among_inputs, about_target])


def compare(client, values, dimension):
    """SciPy's seconds, then lagsift's."""
    spec, theirs = DelaySelection(dimensions=[dimension], delays=DELAYS, theiler=0), []
    peer = median_seconds(
        lambda: theirs.extend(scipy_information(values, dimension, d) for d in DELAYS), repeats=1
    )
    ours = [
        (row.input_information, row.target_information) for row in client.run(values, spec).rows
    ]
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    return peer, median_seconds(partial(client.run, values, spec))


def main():
    header = [f"{LENGTH:,} values, one core", "lagsift, seconds", "SciPy, seconds", "ratio"]
    print_row(header, header=True)
    with stack(threads=1) as client:
        for name, system in SYSTEMS.items():
            for dimension in DIMENSIONS:
                peer, ours = compare(client, system(LENGTH), dimension)
                case = f"{name}, dimension {dimension}"
                print_row([case, f"{ours:.3f}", f"{peer:.2f}", f"{peer / ours:.0f}"])


if __name__ == "__main__":
    main()
