"""`delay_selection` through HTTP, beside SciPy's k-d tree on one core.

Each sweep is dimensions 2, 5, 10 and 20 by delays 1 to 30, with both criteria. The peer has no
Theiler window. lagsift is checked against it without one, and timed with its default one.
"""

import argparse
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import digamma

from benchmarks.harness import median_seconds, print_row, stack
from lagsift import systems
from lagsift.analyses.delay_selection.schema import DelaySelection

DIMENSIONS = [2, 5, 10, 20]
# Out of order, so that the first few stand for the whole range.
DELAYS = [1 + (14 + 11 * turn) % 30 for turn in range(30)]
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


@dataclass
class Peer:
    seconds: float
    """For all the delays, in proportion to those that were run."""
    estimates: dict


def run_peer(values, dimension, patience):
    start, estimates = time.process_time(), {}
    for delay in DELAYS:
        estimates[delay] = scipy_information(values, dimension, delay)
        if time.process_time() - start > patience:
            break
    seconds = (time.process_time() - start) * len(DELAYS) / len(estimates)
    if len(estimates) == len(DELAYS) and seconds < 1:
        # A short run is repeated, as lagsift's are.
        seconds = seconds_of(lambda: [scipy_information(values, dimension, d) for d in DELAYS])
    return Peer(seconds, estimates)


def seconds_of(action):
    """The median of as many runs as fit in about two seconds."""
    once = median_seconds(action, repeats=1)
    return median_seconds(action, repeats=int(2 / once)) if once < 2 else once


def largest_difference(client, values, peers):
    result = client.run(values, DelaySelection(dimensions=DIMENSIONS, delays=DELAYS, theiler=0))
    return max(
        np.abs(expected - (row.input_information, row.target_information)).max()
        for row in result.rows
        if (expected := peers[row.dimension].estimates.get(row.delay)) is not None
    )


def sweep(name, values, two_cores, one_core, patience):
    peers = {dimension: run_peer(values, dimension, patience) for dimension in DIMENSIONS}
    difference = largest_difference(two_cores, values, peers)
    if difference > 1e-4:
        raise SystemExit(f"{name}: lagsift and SciPy differ by {difference:.1e} nats.")
    for dimensions in [*([dimension] for dimension in DIMENSIONS), DIMENSIONS]:
        spec = DelaySelection(dimensions=dimensions, delays=DELAYS)
        two, one = (seconds_of(partial(c.run, values, spec)) for c in (two_cores, one_core))
        peer = sum(peers[dimension].seconds for dimension in dimensions)
        whole = all(len(peers[dimension].estimates) == len(DELAYS) for dimension in dimensions)
        case = [name, f"{values.size:,}", ", ".join(map(str, dimensions))]
        times = [f"{peer:.3f}{'' if whole else '*'}", f"{two:.3f}", f"{one:.3f}"]
        print_row([*case, *times, f"{peer / two:.1f}", f"{peer / one:.1f}"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", type=int, nargs="+", default=[2000, 20_000])
    parser.add_argument(
        "--patience",
        type=float,
        default=25,
        help="seconds of SciPy for one dimension, after which its time is extrapolated and starred",
    )
    options = parser.parse_args()
    with stack(threads=2) as two_cores, stack(threads=1) as one_core:
        times = ["SciPy, s", "Two cores, s", "One core, s", "Ratio, two cores", "Ratio, one core"]
        print_row(["Series", "N", "Dimensions", *times], header=True)
        for length in options.lengths:
            for name, system in SYSTEMS.items():
                sweep(name, system(length), two_cores, one_core, options.patience)
        spec = DelaySelection(dimensions=[3], delays=[2])
        seconds = seconds_of(partial(two_cores.run, SYSTEMS["AR"](10**6), spec))
        print(f"\nOne estimate, AR, N = 1,000,000, dimension 3, two cores: {seconds:.2f} s")


if __name__ == "__main__":
    main()
