"""J*(ε) through HTTP, beside the fastest peer method's time for a single subset."""

import argparse
import os

import numpy as np
import psutil
from scipy.spatial.distance import cdist

from benchmarks.harness import (
    PeakMemory,
    children,
    median_seconds,
    print_row,
    servers,
)
from lagsift import Client, OptimalEmbedding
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


def against_the_peer(client: Client) -> None:
    x, y = autoregressive(20_000, AR, seed=11), autoregressive(20_000, AR, seed=12)
    gappy = np.where(np.random.default_rng(0).random(x.size) < 0.01, np.nan, x)
    two_columns = {"target": "x", "inputs": ["y"], "history": 5}
    cases = {
        "AR": (x, {}),
        "AR, 1% missing": (gappy, {}),
        "AR, 5 offsets of two columns": ({"x": x, "y": y}, two_columns),
        "AR, rounded to 0.1": (x.round(1), {}),
        "Generalized Henon": (generalized_henon(20_000, seed=13), {}),
        "Lorenz": (lorenz(20_000, seed=14), {}),
    }
    epsilons = client.optimal_embedding(x).settings.epsilons
    peer = median_seconds(lambda: peer_counts(x, epsilons), repeats=3)
    print_row(["N = 20,000, 10 terms, all pairs", "seconds", "of the peer's time"], header=True)
    print_row(["The peer, one subset", f"{peer:.3f}", 1])
    for name, (data, fields) in cases.items():
        series, spec = client.upload(data), OptimalEmbedding(pairs="all", **fields)
        seconds = median_seconds(lambda s=series, q=spec: client.run(s, q), repeats=7)
        print_row([name, f"{seconds:.3f}", f"{seconds / peer:.2f}"])


def tiny_job(client: Client) -> None:
    values = autoregressive(200, AR, seed=15)
    series = client.upload(values)
    print_row(["N = 200", "milliseconds"], header=True)
    for name, data in {"Submit to result": series, "With the upload": values}.items():
        seconds = median_seconds(lambda data=data: client.optimal_embedding(data), repeats=51)
        print_row([name, f"{1000 * seconds:.0f}"])


def long_series(client: Client, worker: psutil.Process) -> None:
    series = client.upload(autoregressive(100_000, AR, seed=16))
    with PeakMemory(worker) as memory:
        seconds = median_seconds(lambda: client.optimal_embedding(series, pairs="all"), repeats=1)
    print_row(["N = 100,000", "seconds", "peak MB, job's process", "with its parent"], header=True)
    print_row(["All pairs", f"{seconds:.1f}", f"{memory.largest:.0f}", f"{memory.together:.0f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--avx2", action="store_true", help="compile the kernels without AVX-512")
    if avx2 := parser.parse_args().avx2:
        os.environ |= {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
    with servers(threads=2) as stack, Client(stack.url) as client:
        against_the_peer(client)
        if not avx2:
            tiny_job(client)
            long_series(client, children(stack, "worker")[0])


if __name__ == "__main__":
    main()
