"""Many series as one job: M3 through HTTP beside statsforecast, and ever more groups."""

import argparse
import time

import numpy as np
import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS, AutoTheta

import lagsift
from benchmarks.forecast_competitions import competition, long_table
from benchmarks.harness import long_autoregression, median_seconds, print_row, servers


def through_http():
    members, period, step = competition("M3 monthly")
    table = long_table(members, step)
    peer = StatsForecast([AutoETS(period), AutoTheta(period)], freq=step, n_jobs=2)
    theirs = median_seconds(lambda: peer.forecast(18, table, level=[80, 95]), 1)
    print_row([f"M3's {len(members):,} monthly series", "Seconds", "Times as fast"], header=True)
    print_row(["statsforecast's AutoETS and AutoTheta, two processes", f"{theirs:.1f}", ""])
    results = []
    for workers, threads in (2, 1), (1, 2), (1, 1):
        with servers(threads, workers) as stack, lagsift.Client(stack.url) as client:
            seconds = median_seconds(lambda: results.append(client.forecast(table, horizon=18)), 1)
        name = f"lagsift through HTTP; workers: {workers}, threads each: {threads}"
        print_row([name, f"{seconds:.1f}", f"{theirs / seconds:.1f}" * (workers * threads == 2)])
    assert results[0] == results[1] == results[2]


def by_groups(most, length=24):
    print_row([f"Groups of {length} months", "CPU seconds", "ms each"], header=True)
    months = pd.date_range("2020", periods=length, freq="MS")
    for groups in (10**power for power in range(1, len(str(most)))):
        ids, times = np.arange(groups).repeat(length), np.tile(months, groups)
        table = pd.DataFrame({"unique_id": ids, "ds": times, "y": long_autoregression(ids.size)})
        started = time.process_time()
        lagsift.forecast(table, horizon=3, threads=1)
        seconds = time.process_time() - started
        if groups > 10:  # The first call loads the kernels.
            print_row([f"{groups:,}", f"{seconds:.1f}", f"{1e3 * seconds / groups:.1f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, help="scale up to so many, instead")
    most = parser.parse_args().groups
    by_groups(most) if most else through_http()
