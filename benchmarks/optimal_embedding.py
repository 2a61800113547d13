"""J*(ε) and its kin through HTTP, beside the fastest peer method's time for a single subset."""

import argparse
import os
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.harness import long_autoregression, median_seconds, print_row, servers
from lagsift import Client, MarkovOrder, OptimalEmbedding, PredictionError
from lagsift.systems import autoregressive, generalized_henon, lorenz

AR = {0: 0.4, -2: 0.4}


def peer_counts(values: np.ndarray, epsilons: list[float]) -> np.ndarray:
    """The matching pairs of one four-term subset at every epsilon: `cdist` plus `histogram`."""
    rows = np.column_stack([values[lag : values.size - 10 + lag] for lag in (0, 3, 7, 10)])
    edges = np.array([0, *epsilons])
    counts = np.zeros(len(epsilons), dtype=np.int64)
    for i in range(len(rows) - 1):
        counts += np.histogram(cdist(rows[i : i + 1], rows[i + 1 :], "chebyshev"), edges)[0]
    return counts.cumsum()


def cases() -> dict[str, tuple]:
    x, y = autoregressive(20_000, AR, seed=11), autoregressive(20_000, AR, seed=12)
    gappy = np.where(np.random.default_rng(0).random(x.size) < 0.01, np.nan, x)
    smooth, exact = lorenz(20_000, seed=14), OptimalEmbedding(pairs="all")
    noise = {f"u{seed}": np.random.default_rng(seed).standard_normal(x.size) for seed in range(4)}
    two_columns = OptimalEmbedding(pairs="all", target="x", inputs=["y"], history=5)
    return {
        "J*(ε), AR": (x, exact),
        "J*(ε), AR, 1% missing": (gappy, exact),
        "J*(ε), AR, 5 offsets of two columns": ({"x": x, "y": y}, two_columns),
        "J*(ε), generalized Henon": (generalized_henon(20_000, seed=13), exact),
        "J*(ε), Lorenz": (smooth, exact),
        "`prediction_error`, AR": (x, PredictionError()),
        "`prediction_error`, Lorenz": (smooth, PredictionError()),
        "`markov_order`, five columns": (
            {"x": x} | noise,
            MarkovOrder(target="x", inputs=[*noise]),
        ),
        "J*(ε), AR, 1,000,000 values, sampled": (long_autoregression(10**6), OptimalEmbedding()),
    }


def against_the_peer(client: Client) -> None:
    x = autoregressive(20_000, AR, seed=11)
    epsilons = client.optimal_embedding(x).settings.epsilons
    peer = median_seconds(lambda: peer_counts(x, epsilons), repeats=3)
    print_row(["20,000 values, two cores", "seconds", "units"], header=True)
    print_row(["SciPy, one subset, one core", f"{peer:.2f}", 1])
    for name, (data, spec) in cases().items():
        run = partial(client.run, client.upload(data), spec)
        seconds = median_seconds(run, repeats=7, patience=3)
        print_row([name, f"{seconds:.2f}", f"{seconds / peer:.2f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--avx2", action="store_true", help="compile the kernels without AVX-512")
    if parser.parse_args().avx2:
        os.environ |= {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
    with servers(threads=2) as stack, Client(stack.url) as client:
        against_the_peer(client)


if __name__ == "__main__":
    main()
