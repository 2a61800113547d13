"""Each plan's estimates of time and memory beside measurements, at default and extreme settings."""

import argparse
import multiprocessing
import resource
import time
from collections import defaultdict

import numpy as np
import psutil

from benchmarks.harness import long_autoregression, print_row
from lagsift.analyses.executor import Executor
from lagsift.analyses.planning import make_plan
from lagsift.analyses.registry import SPECS
from lagsift.analyses.run import analysis_for
from lagsift.base.blas import one_blas_thread
from lagsift.series.series import Series
from lagsift.systems import lorenz
from lagsift_worker.warm import warm

# Less than this goes unnoticed, so both figures of a ratio are raised to it.
LEAST_SECONDS, LEAST_BYTES = 0.1, 50e6

EPSILONS = {"epsilons": np.geomspace(0.01, 3, 250).tolist()}
WIDE = {"embeddings": [{"x": list(range(-own - 49, 1 - own))} for own in range(50)]}
NARROW = {"embeddings": [{"x": [-own, 0]} for own in range(1, 51)]}
TWO, TWENTY = ({"of": {"x": [1]}, "given": {"x": list(range(-n, 1))}} for n in (1, 19))

CASES = [
    # The analysis, the series' length and columns, and the settings.
    ("lag_selection", 20_000, 1, {}),
    ("lag_selection", 20_000, "smooth", {}),
    ("lag_selection", 20_000, "noise", {}),
    ("lag_selection", 2_000, 101, {"history": 500}),
    ("lag_selection", 100_000, 1, {"history": 500, "pairs": "all"}),
    ("lag_selection", 5_000, 1, {"required": {"x": list(range(-19, 1))}, "alpha": 0.5}),
    ("lag_selection", 3_000_000, 1, {}),
    ("optimal_embedding", 20_000, 1, {}),
    ("optimal_embedding", 20_000, "smooth", EPSILONS),
    ("optimal_embedding", 20_000, "gaps", {}),
    ("optimal_embedding", 300, 1, {"history": 20}),
    ("optimal_embedding", 5_000, 1, {"history": 18}),
    ("optimal_embedding", 5_000, 20, {"history": 500}),
    ("optimal_embedding", 2_000_000, 1, {"epsilons": [0.1, 1]}),
    ("prediction_error", 10_000, 1, {}),
    ("prediction_error", 10_000, "smooth", {}),
    ("prediction_error", 500, 1, EPSILONS | NARROW),
    ("prediction_error", 4_000, 1, EPSILONS | NARROW),
    ("prediction_error", 4_000, 1, EPSILONS | WIDE),
    ("prediction_error", 15_000, 1, {"history": 2, "epsilons": [0.1]}),
    ("markov_order", 20_000, 1, {}),
    ("markov_order", 20_000, 5, {}),
    ("markov_order", 5_000, 1, {"history": 20} | EPSILONS),
    ("markov_order", 200_000, 20, {"epsilons": [0.1, 1]}),
    ("entropy", 20_000, 1, TWO),
    ("entropy", 5_000, 1, TWENTY | EPSILONS),
    ("entropy", 100_000, 1, TWO | {"epsilons": [1], "pairs": "all", "theiler": 10_000}),
    ("entropy", 3_000_000, "smooth", TWO | {"epsilons": [0.1, 1]}),
    ("delay_selection", 20_000, 1, {}),
    ("delay_selection", 20_000, "smooth", {"dimensions": [20], "delays": [1, 5, 10]}),
    ("delay_selection", 20_000, 1, {"dimensions": [20], "delays": [1, 5, 10]}),
    ("delay_selection", 10_000, 1, {"neighbors": 256, "delays": [1, 2]}),
    ("delay_selection", 20_000, 1, {"theiler": 5_000, "delays": [1, 2, 3]}),
    ("delay_selection", 2_000, 1, {"dimensions": [2, 3], "delays": list(range(1, 201))}),
    ("delay_selection", 2_000_000, 1, {"dimensions": [2], "delays": [1]}),
    ("forecast", 10_000, 1, {"horizon": 24}),
    ("forecast", 2_000, "smooth", {"horizon": 24}),
    ("forecast", 10_000, "gaps", {"horizon": 24, "holdout": 500}),
    ("forecast", 10_000, "smooth", {"horizon": 1000}),
    ("forecast", 3_000, 20, {"horizon": 12}),
    ("forecast", 3_000, 1, {"method": "local_linear", "embedding": {"x": list(range(-49, 1))}}),
    ("forecast", 3_000_000, 1, {}),
    ("network", 5_000, 10, {}),
    ("network", 300, 50, {"history": 2}),
    ("network", 5_000, 3, {"history": 100}),
    ("network", 2_000_000, 2, {}),
    ("nonlinearity", 20_000, 1, {}),
    ("nonlinearity", 500, 1, {"surrogates": 9999}),
    ("nonlinearity", 20_000, "smooth", {"dimension": 8, "surrogates": 19}),
    ("nonlinearity", 3_000_000, 1, {"dimension": 1, "surrogates": 19}),
]


def series_of(length: int, columns: int | str) -> Series:
    x = long_autoregression(length, seed=71)
    if columns == "smooth":
        return Series.of({"x": np.resize(lorenz(20_000, seed=72), length) + 1e-3 * x})
    if columns == "noise":
        return Series.of({"x": np.random.default_rng(74).standard_normal(length)})
    if columns == "gaps":
        return Series.of(
            {"x": np.where(np.random.default_rng(73).random(length) < 0.05, np.nan, x)}
        )
    others = {f"u{own}": long_autoregression(length, seed=own) for own in range(1, int(columns))}
    return Series.of({"x": x} | others)


def measure(kind: str, series: Series, fields: dict) -> tuple[float, float, float, float]:
    """Seconds of CPU, estimated and measured; then bytes. It needs a process of its own."""
    if "target" in SPECS[kind].model_fields:
        fields = fields | {"target": "x"}
    if "inputs" in SPECS[kind].model_fields:
        fields = fields | {"inputs": list(series.names[1:])}
    with one_blas_thread():
        plan = make_plan(SPECS[kind](**fields), series)
        before, started = psutil.Process().memory_info().rss, time.process_time()
        Executor(2, plan.work).run(analysis_for(kind, plan, series)).model_dump_json()
    seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF)
    return plan.work, seconds, plan.memory, 1024 * peak.ru_maxrss - before


def measure_case(number: int) -> tuple[float, float, float, float]:
    kind, length, columns, fields = CASES[number]
    return measure(kind, series_of(length, columns), fields)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help="by default, all")
    parser.add_argument("--each", action="store_true", help="print every case")
    options, ratios = parser.parse_args(), defaultdict(list)
    warm()
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for number, (kind, length, columns, fields) in enumerate(CASES):
            if kind not in (options.kinds or [kind]):
                continue
            work, seconds, memory, used = pool.apply(measure_case, [number])
            time_ratio = max(seconds, LEAST_SECONDS) / max(work, LEAST_SECONDS)
            ratios[kind].append((time_ratio, max(used, LEAST_BYTES) / max(memory, LEAST_BYTES)))
            if options.each:
                figures = (
                    f"{work:.2f} s, {seconds:.2f} s; {memory / 1e6:.0f} MB, {used / 1e6:.0f} MB"
                )
                print(kind, length, columns, *fields, figures, flush=True)
    print_row(["Measured over estimated", "cases", "time", "memory"], header=True)
    for kind, own in ratios.items():
        ranges = (f"{min(column):.1f} to {max(column):.1f}" for column in zip(*own, strict=True))
        print_row([f"`{kind}`", len(own), *ranges])


if __name__ == "__main__":
    main()
