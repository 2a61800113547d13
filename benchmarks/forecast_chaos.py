"""Sixty steps of chaotic flows beside a tuned kernel ridge, and one step of Ikeda's map.

Each flow is standardised, given noise, and fitted on its first 2,400 values. The score is the mean
absolute error against the noise-free values, from 13 origins, and counts as at least 0.001.
"""

import numpy as np

from benchmarks import forecast_systems
from benchmarks.forecast_peers import kernel_ridge, one_step_errors, remember
from benchmarks.forecast_series import DATA, forecast, geometric_mean, paths_from, recorded
from benchmarks.harness import print_row

FITTED, STEPS, FLOOR = 2400, 60, 0.001
ORIGINS = np.arange(FITTED - 1, 2940, 45)
NOISES = 0, 0.03


def cases(flows, noise):
    for number, (name, values) in enumerate(flows.items()):
        clean = (values - values[:FITTED].mean()) / values[:FITTED].std()
        shocks = np.random.default_rng(number).standard_normal(clean.size)
        yield name, clean, clean + noise * shocks


def score(paths, clean):
    return max(np.abs(paths - clean[ORIGINS[:, None] + np.arange(1, STEPS + 1)]).mean(), FLOOR)


def ratios(flows, noise):
    peers = recorded("accuracy")["flows"]["mae"]
    for name, clean, values in cases(flows, noise):
        peer = peers.get(f"{name}/{noise}", {}).get("kernel_ridge")
        peer = peer or score(remember(kernel_ridge)(values, FITTED, ORIGINS, STEPS), clean)
        result = forecast(values, horizon=STEPS, holdout=values.size - FITTED)
        yield score(paths_from(result, ORIGINS), clean) / peer


def main():
    print_row(["Systems", "Count", "No noise", "3% noise", "Worst"], header=True)
    others = [*forecast_systems.flows().items()]
    sets = {
        "Reference flows": np.load(DATA / "accuracy/flows.npz"),
        "Other flows, tuned on": dict(others[::2]),
        "Other flows, unseen": dict(others[1::2]),
    }
    for name, flows in sets.items():
        own = np.array([[*ratios(flows, noise)] for noise in NOISES])
        means = [*map(geometric_mean, own), own.max()]
        print_row([name, len(flows), *(f"{ratio:.2f}" for ratio in means)])
    values = forecast_systems.ikeda(5000)
    error = forecast(values, holdout=1000).backtest[0].rmse
    ratio = error / remember(one_step_errors)(values)["smap"]
    print_row(["Ikeda's map, one step, over kEDM's tuned S-map", 1, f"{ratio:.2f}", "", ""])


if __name__ == "__main__":
    main()
