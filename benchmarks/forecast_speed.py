"""`forecast` in this process, beside other libraries' calls in the same run. Both get one thread.

With a given embedding, the peers return only their predictions. lagsift also validates its fit,
sizes its intervals, fits an autoregression to compare with, and forecasts from the series' end.
"""

import statistics
import time
from functools import partial

import kedm
import numpy as np
import pandas as pd
import pyEDM
from statsforecast.models import AutoETS
from threadpoolctl import threadpool_limits

import lagsift
from benchmarks.forecast_competitions import competition, dated
from benchmarks.forecast_peers import edm, tune_edm
from benchmarks.forecast_series import noisy
from benchmarks.harness import print_row
from lagsift import systems

LENGTH, SPLIT = 10_000, 8000
DIMENSION, THETA, PLANE_NEIGHBORS = 6, 8, 64

forecast = partial(lagsift.forecast, threads=1)


def cpu_seconds(action, repeats=5):
    """The median, after a first call that loads what it needs."""
    seconds = []
    for _ in range(repeats + 1):
        started = time.process_time()
        action()
        seconds.append(time.process_time() - started)
    return statistics.median(seconds[1:])


def pyedm(method, values, **settings):
    frame = pd.DataFrame({"time": np.arange(LENGTH), "x": values})
    rows = {"lib": [1, SPLIT], "pred": [SPLIT, LENGTH - 1]}
    return method(frame, columns="x", target="x", E=DIMENSION, **rows, **settings)


def comparisons():
    """The work, lagsift's call, and each peer's."""
    values = noisy(systems.lorenz(3 * LENGTH)[::3], 0.02)
    held_out = partial(forecast, values, holdout=LENGTH - SPLIT)
    given = partial(held_out, embedding={"x": [*range(1 - DIMENSION, 1)]})
    kedm_given = partial(edm, values=values, split=SPLIT, E=DIMENSION, tau=1)
    yield (
        "`local_constant`, given embedding",
        partial(given, method="local_constant", neighbors=DIMENSION + 1),
        {
            "pyEDM simplex": partial(pyedm, pyEDM.Simplex, values),
            "kEDM simplex": partial(kedm_given, kedm.simplex),
        },
    )
    yield (
        "`local_linear`, given embedding",
        partial(given, method="local_linear", neighbors=PLANE_NEIGHBORS),
        {
            "pyEDM S-map": partial(pyedm, pyEDM.SMap, values, theta=THETA, knn=PLANE_NEIGHBORS),
            "kEDM S-map": partial(kedm_given, kedm.smap, theta=THETA),
        },
    )
    tuned = {
        "kEDM S-map, tuned": lambda: edm(kedm.smap, values, SPLIT, **tune_edm(values, SPLIT)[1])
    }
    yield "Defaults", held_out, tuned
    members, period, step = competition("M3 monthly")
    pasts = [dated(series, step) for series in members[::48]]
    peer = partial(AutoETS(season_length=period).forecast, h=18, level=[80, 95])
    yield (
        f"{len(pasts)} M3 monthly series, each alone",
        lambda: [forecast(past, horizon=18) for past in pasts],
        {"statsforecast AutoETS": lambda: [peer(past.to_numpy()) for past in pasts]},
    )


def main():
    print_row(["Work", "Peer", "lagsift, CPU s", "Peer, CPU s", "Times as fast"], header=True)
    for work, call, peers in comparisons():
        own = cpu_seconds(call)
        for name, peer in peers.items():
            with threadpool_limits(1):
                seconds = cpu_seconds(peer, 1 if own > 0.3 else 5)
            print_row([work, name, f"{own:.3f}", f"{seconds:.3f}", f"{seconds / own:.1f}"])


if __name__ == "__main__":
    main()
