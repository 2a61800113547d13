"""Forecast errors with default settings, one step and twelve steps ahead, beside the peers'."""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
from joblib import Memory

from benchmarks.forecast_peers import many_step_forecasts, one_step_errors, rmse
from benchmarks.forecast_series import GENERATED, SEASONS, SETS, forecast, recorded_errors
from benchmarks.harness import print_row

STEPS = 12
ORIGINS = 200
FLOOR = 0.1  # So that no one series decides a mean.

remember = Memory(Path(tempfile.gettempdir()) / "lagsift-peers", verbose=0).cache


def one_step(name, values):
    peers = recorded_errors().get(name) or remember(one_step_errors)(values)
    best = min(peers, key=peers.get)
    error = forecast(values, holdout=values.size // 5).backtest[0].rmse
    return [f"{error:.4g}", best, f"{peers[best]:.4g}"], [error / peers[best]]


def twelve_steps(name, values):
    """The RMSE over steps 1 to 12, from a seeded sample of the holdout's origins."""
    holdout, ahead = values.size // 5, np.arange(1, STEPS + 1)
    origins = np.arange(values.size - holdout - 1, values.size - STEPS)
    origins = np.sort(np.random.default_rng(0).permutation(origins)[:ORIGINS])
    season = next((length for start, length in SEASONS.items() if name.startswith(start)), 1)
    peers = remember(many_step_forecasts)(values, season, origins, STEPS)
    predictions = forecast(values, holdout=holdout, horizon=STEPS).predictions
    found = {(row.index - row.step, row.step): row.value for row in predictions}
    actual = values[origins[:, None] + ahead]
    error = rmse(np.array([[found[origin, step] for step in ahead] for origin in origins]), actual)
    ratios = [error / rmse(paths, actual) for paths in peers.values()]
    return [f"{error:.4g}"], [*ratios, max(ratios)]


def print_table(header, score, series):
    print_row(["Series", *header], header=True)
    ratios = {"real": [], "generated": []}
    for name, values in series.items():
        cells, own = score(name, values)
        ratios["generated" if name.startswith(GENERATED) else "real"].append(own)
        print_row([name, *cells, *(f"{ratio:.3f}" for ratio in own)])
    for kind, rows in ratios.items():
        means = np.exp(np.log(np.maximum(rows, FLOOR)).mean(axis=0))
        print_row([f"Geometric mean, {kind}", *[""] * len(cells), *(f"{m:.3f}" for m in means)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--steps", type=int, nargs="+", choices=[1, STEPS], default=[1, STEPS])
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="statsforecast")
    for name in options.sets:
        print(f"\nThe {name} set")
        if 1 in options.steps:
            print_table(["RMSE", "Best peer", "Its RMSE", "Ratio"], one_step, SETS[name]())
        if STEPS in options.steps:
            peers = [f"Over {peer}" for peer in ("AutoETS", "AutoARIMA", "S-map", "the best")]
            print_table([f"RMSE, steps 1-{STEPS}", *peers], twelve_steps, SETS[name]())


if __name__ == "__main__":
    main()
