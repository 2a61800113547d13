"""How far `pairs: auto` lies from `pairs: all`, in the series' own standard errors."""

import numpy as np

from benchmarks.harness import print_row, stack
from lagsift import Client
from lagsift.series.schema import SeriesInfo
from lagsift.systems import autoregressive, generalized_henon, lorenz

LENGTH = 200_000
GIVEN = [[0], [-1, 0], [-2, -1, 0]]


def periodic(period: float) -> np.ndarray:
    noise = np.random.default_rng(43).standard_normal(LENGTH)
    return np.sin(2 * np.pi * np.arange(LENGTH) / period) + 0.1 * noise


def misses(client: Client, series: SeriesInfo) -> tuple[list[float], list[float]]:
    """For each set, the RMS miss: counted on its own, and among the ten terms of a search."""
    searched = [client.markov_order(series, pairs=pairs).entropies for pairs in ("auto", "all")]
    alone, among = [], []
    for given in GIVEN:
        sets = {"of": {"x": [1]}, "given": {"x": given}}
        own = [client.entropy(series, pairs=pairs, **sets).rows for pairs in ("auto", "all")]
        nested = [[row for row in rows if row.order == len(given)] for rows in searched]
        errors = np.array([row.standard_error for row in own[1]])
        for found, both in (alone, own), (among, nested):
            auto, exact = np.array([[row.conditional_entropy for row in rows] for rows in both])
            found.append(np.sqrt(np.mean(((auto - exact) / errors) ** 2)))
    return alone, among


def main() -> None:
    cases = {
        "AR": autoregressive(LENGTH, {0: 0.4, -2: 0.4}, seed=41),
        "Generalized Henon": generalized_henon(LENGTH, seed=42),
        "Lorenz": lorenz(LENGTH, seed=44),
        "Sine of period 24, 10% noise": periodic(24),
        "Sine of period 1,440, 10% noise": periodic(1440),
    }
    header = ["N = 200,000; one, two, three terms", "`entropy`", "`markov_order`", "same lags"]
    print_row(header, header=True)
    with stack() as client:
        for name, values in cases.items():
            series = client.upload(values)
            cells = [", ".join(f"{miss:.2f}" for miss in some) for some in misses(client, series)]
            lags = [client.lag_selection(series, pairs=p).embedding for p in ("all", "auto")]
            print_row([name, *cells, "yes" if lags[0] == lags[1] else f"no: {lags}"])


if __name__ == "__main__":
    main()
