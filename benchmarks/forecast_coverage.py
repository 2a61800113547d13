"""How often the 80% and 95% intervals hold the truth, at steps 1 and 10, on stationary series."""

import argparse
from functools import partial

import numpy as np

from benchmarks.forecast_series import forecast, noisy
from benchmarks.harness import print_row
from lagsift import systems

HOLDOUT = 2000


def garch(length, seed):
    values, variance = np.random.default_rng(seed).standard_normal(length), 1.0
    for step in range(length):
        values[step] *= variance**0.5
        variance = 0.05 + 0.15 * values[step] ** 2 + 0.8 * variance
    return values


SYSTEMS = {
    "White noise": partial(systems.autoregressive, coefficients={}),
    "Skewed noise": lambda length, seed: np.random.default_rng(seed).exponential(size=length),
    "AR": partial(systems.autoregressive, coefficients={0: 0.4, -2: 0.4}),
    "GARCH": garch,
    "Henon": systems.henon,
    "Henon, 5% noise": lambda length, seed: noisy(systems.henon(length, seed), 0.05, seed),
    "Mackey-Glass": systems.mackey_glass,
    "Mackey-Glass, 3% noise": lambda n, seed: noisy(systems.mackey_glass(n, seed=seed), 0.03, seed),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", type=int, nargs="+", default=[500, 4000])
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    columns = [f"Step {step}, {level}%" for step in (1, 10) for level in (80, 95)]
    print_row(["Series", "Fitted values", *columns], header=True)
    for length in options.lengths:
        for name, system in SYSTEMS.items():
            runs = (system(length + HOLDOUT, seed=seed) for seed in range(options.seeds))
            tests = [forecast(values, horizon=10, holdout=HOLDOUT).backtest for values in runs]
            covered = [[c.covered for row in test[::9] for c in row.coverage] for test in tests]
            print_row([name, f"{length:,}", *(f"{share:.1f}" for share in np.mean(covered, 0))])


if __name__ == "__main__":
    main()
