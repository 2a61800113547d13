"""`forecast` through HTTP, beside kEDM and pyEDM in this process: N = 10,000, a fifth held out.

With a given embedding, the peers return only their predictions. lagsift also validates its fit,
sizes its intervals and fits the autoregression that its backtest is compared with.
"""

from functools import partial

import kedm
import numpy as np
import pandas as pd
import pyEDM

from benchmarks.forecast_peers import edm, rmse, tune_edm
from benchmarks.forecast_series import noisy
from benchmarks.harness import median_seconds, print_row, stack
from lagsift import systems
from lagsift.analyses.forecast.schema import Forecast

LENGTH, SPLIT = 10_000, 8000
DIMENSION, THETA, PLANE_NEIGHBORS = 6, 8, 64
SERIES = {
    "Mackey-Glass": systems.mackey_glass(LENGTH),
    "Henon, 5% noise": noisy(systems.generalized_henon(LENGTH), 0.05),
    "Lorenz, 2% noise": noisy(systems.lorenz(3 * LENGTH)[::3], 0.02),
}


def tuned_kedm(values):
    return edm(kedm.smap, values, SPLIT, **tune_edm(values, SPLIT)[1])


def pyedm(method, values, **settings):
    frame = pd.DataFrame({"time": np.arange(LENGTH), "x": values})
    rows = {"lib": [1, SPLIT], "pred": [SPLIT, LENGTH - 1]}
    found = method(frame, columns="x", target="x", E=DIMENSION, **rows, **settings)
    table = found["predictions"] if isinstance(found, dict) else found
    return table["Predictions"].to_numpy()[1:]


def cases(values):
    """Each spec, with the peers that make the same fit."""
    given = partial(Forecast, holdout=LENGTH - SPLIT, embedding={"x": [*range(1 - DIMENSION, 1)]})
    kedm_given = partial(edm, values=values, split=SPLIT, E=DIMENSION, tau=1)
    yield Forecast(holdout=LENGTH - SPLIT), {"kEDM, tuned": partial(tuned_kedm, values)}
    yield (
        given(method="local_linear", neighbors=PLANE_NEIGHBORS),
        {
            "kEDM S-map": partial(kedm_given, kedm.smap, theta=THETA),
            "pyEDM S-map": partial(pyedm, pyEDM.SMap, values, theta=THETA, knn=PLANE_NEIGHBORS),
        },
    )
    yield (
        given(method="local_constant", neighbors=DIMENSION + 1),
        {
            "kEDM simplex": partial(kedm_given, kedm.simplex),
            "pyEDM simplex": partial(pyedm, pyEDM.Simplex, values),
        },
    )


def main():
    with stack(threads=2) as client:
        times = ["lagsift, s", "Peer, s", "Ratio", "lagsift RMSE", "Peer RMSE"]
        print_row(["Series", "Method", "Peer", *times], header=True)
        for name, values in SERIES.items():
            for spec, peers in cases(values):
                error = client.run(values, spec).backtest[0].rmse
                own = median_seconds(partial(client.run, values, spec))
                for peer, predict in peers.items():
                    errors = f"{error:.3g}", f"{rmse(predict(), values[SPLIT:]):.3g}"
                    seconds = median_seconds(predict, repeats=3)
                    times = f"{own:.3f}", f"{seconds:.3f}", f"{seconds / own:.1f}"
                    print_row([name, spec.method, peer, *times, *errors])


if __name__ == "__main__":
    main()
