"""How far `pairs: auto` lies from `pairs: all`, in the series' own standard errors."""

import numpy as np

from benchmarks.harness import print_row, stack
from lagsift.systems import autoregressive, generalized_henon

LENGTH = 200_000


def periodic(period: float) -> np.ndarray:
    noise = np.random.default_rng(43).standard_normal(LENGTH)
    return np.sin(2 * np.pi * np.arange(LENGTH) / period) + 0.1 * noise


def main() -> None:
    cases = {
        "AR": autoregressive(LENGTH, {0: 0.4, -2: 0.4}, seed=41),
        "Generalized Henon": generalized_henon(LENGTH, seed=42),
        "Sine of period 24, 10% noise": periodic(24),
        "Sine of period 1,440, 10% noise": periodic(1440),
    }
    header = ["N = 200,000, three terms", "epsilons sampled", "RMS over all", "RMS over those"]
    print_row([*header, "same lags"], header=True)
    with stack() as client:
        for name, values in cases.items():
            series, sets = client.upload(values), {"of": {"x": [1]}, "given": {"x": [-3, -2, 0]}}
            exact, auto = (client.entropy(series, pairs=p, **sets).rows for p in ("all", "auto"))
            misses, sampled = np.transpose(
                [
                    (
                        (ours.conditional_entropy - full.conditional_entropy) / full.standard_error,
                        ours.total_pairs < full.total_pairs,
                    )
                    for ours, full in zip(auto, exact, strict=True)
                ]
            )
            errors = (f"{np.sqrt(np.mean(some**2)):.2f}" for some in (misses, misses[sampled > 0]))
            lags = [client.lag_selection(series, pairs=p, history=10) for p in ("all", "auto")]
            same = "yes" if lags[0].embedding == lags[1].embedding else "no"
            print_row([name, int(sampled.sum()), *errors, same])


if __name__ == "__main__":
    main()
