"""How a batch scales with its number of items, its threads and its workers."""

import sys
import time

import numpy as np
from scipy.signal import lfilter

import lagsift
from benchmarks.harness import median_seconds, print_row, servers
from lagsift.analyses.planning import make_plan
from lagsift.series.series import Series

QUICK = lagsift.Batch(analysis=lagsift.MarkovOrder(history=2, epsilons=[1]))
LAGS = lagsift.Batch(analysis=lagsift.LagSelection())


def panel(groups: int, length: int) -> np.ndarray:
    return lfilter([1], [1, -0.6], np.random.default_rng(71).standard_normal(groups * length))


def by_items(most: int) -> None:
    headings = ["admission, ms", "CPU seconds", "ms each", "`to_pandas()`, seconds"]
    print_row(["`markov_order` at one ε, groups of 50", *headings], header=True)
    lagsift.run(Series.of({"x": panel(2, 50)}, [50] * 2), QUICK)
    for groups in (10**power for power in range(2, len(str(most)))):
        series = Series.of({"x": panel(groups, 50)}, [50] * groups)
        started = time.process_time()
        make_plan(QUICK, series)
        admitted = time.process_time()
        result = lagsift.run(series, QUICK, threads=1)
        ended = time.process_time()
        result.to_pandas()
        run, table = ended - admitted, time.process_time() - ended
        figures = 1e3 * (admitted - started), run, 1e3 * run / groups, table
        print_row([f"{groups:,}", *(f"{figure:.2f}" for figure in figures)])


def by_workers(groups: int = 400, length: int = 200) -> None:
    table = {"group": np.repeat(np.arange(groups), length), "x": panel(groups, length)}
    series = lagsift.read(table, group="group")
    expected = lagsift.run(series, LAGS)
    print_row([f"`lag_selection`, {groups} groups of {length}", "seconds"], header=True)
    for threads in 1, 2:
        seconds = median_seconds(lambda n=threads: lagsift.run(series, LAGS, threads=n), 3)
        print_row([f"In process, threads: {threads}", f"{seconds:.1f}"])
    for workers in 1, 2:
        with servers(threads=1, workers=workers) as stack, lagsift.Client(stack.url) as client:
            stored = client.upload(table, group="group")
            assert client.run(stored, LAGS) == expected
            seconds = median_seconds(lambda stored=stored: client.run(stored, LAGS), 3)
        print_row([f"Through HTTP, workers of one thread: {workers}", f"{seconds:.1f}"])


if __name__ == "__main__":
    by_items(int(sys.argv[1]) if sys.argv[1:] else 100_000)
    by_workers()
