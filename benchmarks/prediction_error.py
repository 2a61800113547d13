"""The error table through HTTP, beside SciPy computing the same table."""

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.harness import median_seconds, print_row, stack
from lagsift.analyses.prediction_error.schema import PredictionErrorResult
from lagsift.systems import autoregressive, generalized_henon

_OLDEST = 20


def peer_errors(
    x: np.ndarray, offsets: list[int], epsilons: list[float], theiler: int
) -> np.ndarray:
    """One embedding at every epsilon, from one pass over its distances."""
    rows = np.arange(_OLDEST, x.size - 1)
    vectors, futures = x[rows[:, None] + np.array(offsets, dtype=int)], x[rows + 1]
    if not offsets:
        vectors = np.zeros((rows.size, 1))
    edges, bins = np.array(epsilons), len(epsilons) + 1
    misses = np.empty((rows.size, len(epsilons)))
    for i in range(rows.size):
        distances = cdist(vectors[i : i + 1], vectors, "chebyshev")[0]
        distances[max(i - theiler, 0) : i + theiler + 1] = np.inf
        levels = np.searchsorted(edges, distances, side="right")
        counts = np.bincount(levels, minlength=bins).cumsum()[:-1]
        sums = np.bincount(levels, futures, bins).cumsum()[:-1]
        misses[i] = sums / np.where(counts, counts, np.nan) - futures[i]
    covered = np.count_nonzero(~np.isnan(misses), axis=0)
    return np.sqrt(np.nansum(misses**2, axis=0) / np.where(covered, covered, np.nan))


def check_against_the_peer(x: np.ndarray, result: PredictionErrorResult) -> None:
    """The peer is given J*, which our time includes finding."""
    wanted: dict[tuple[int, ...], dict[float, float]] = {}
    for score in result.errors:
        errors = wanted.setdefault(tuple((score.embedding or {}).get("x", [])), {})
        errors[score.epsilon] = np.nan if score.rmse is None else score.rmse
    for offsets, errors in wanted.items():
        theirs = peer_errors(x, list(offsets), list(errors), result.settings.theiler)
        np.testing.assert_allclose(list(errors.values()), theirs, rtol=1e-6)


def main() -> None:
    cases = {
        "Generalized Henon": generalized_henon(2_000, seed=21),
        "AR": autoregressive(2_000, {0: 0.4, -2: 0.4}, seed=22),
    }
    print_row(
        ["2,000 values, one core", "lagsift, seconds", "SciPy, seconds", "ratio"], header=True
    )
    with stack(threads=1) as client:
        for name, x in cases.items():
            series = client.upload(x)
            result = client.prediction_error(series)
            ours = median_seconds(lambda s=series: client.prediction_error(s))
            peer = median_seconds(lambda x=x, r=result: check_against_the_peer(x, r), repeats=1)
            print_row([name, f"{ours:.3f}", f"{peer:.1f}", f"{peer / ours:.0f}"])


if __name__ == "__main__":
    main()
