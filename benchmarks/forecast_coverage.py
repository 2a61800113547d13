"""How often the 80% and 95% intervals hold the truth: the least and the most over ten steps."""

import argparse
from functools import partial

import numpy as np

from benchmarks.forecast_series import DATA, forecast, noisy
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
    parser.add_argument("--length", type=int, default=1500)
    parser.add_argument("--seeds", type=int, default=4)
    options = parser.parse_args()
    print_row(["Series", "80% interval", "95% interval"], header=True)
    for name, system in SYSTEMS.items():
        runs = (system(options.length + HOLDOUT, seed=100 + seed) for seed in range(options.seeds))
        tests = [forecast(values, horizon=10, holdout=HOLDOUT).backtest for values in runs]
        covered = np.mean([[shares(row) for row in test] for test in tests], axis=0)
        print_row([name, *(f"{own.min():.1f} to {own.max():.1f}" for own in covered.T)])
    late = forecast(DATA / "files/co2_mm_mlo.txt", target="x4", horizon=24, holdout=60).backtest[
        12:
    ]
    covered = np.average([*map(shares, late)], axis=0, weights=[row.count for row in late])
    print_row(["Mauna Loa, steps 13 to 24; tuned on", *(f"{share:.1f}" for share in covered)])


def shares(row):
    return [own.covered for own in row.coverage]


if __name__ == "__main__":
    main()
