"""The size and the power of the surrogate test, and its speed beside NumPy and SciPy."""

import argparse
import time

import numpy as np
from scipy.signal import lfilter

import lagsift
from benchmarks.harness import print_row
from lagsift import systems
from lagsift.series.series import Series
from tests.naive import nonlinearity as plain

SENSORS = {"none": np.positive, "tanh": np.tanh, "exp": np.exp, "cubic": lambda x: x**3}


def _linear(poles, zeros=(1,)):
    return lambda rng, length: lfilter(zeros, poles, rng.standard_normal(length + 1000))[1000:]


def _noisy(system, share):
    def draw(rng, length):
        x = system(length, seed=int(rng.integers(2**31)))
        return x + share * x.std() * rng.standard_normal(length)

    return draw


LINEAR = {
    "White noise": _linear([1]),
    "AR(1), 0.7": _linear([1, -0.7]),
    "AR(1), 0.95": _linear([1, -0.95]),
    "AR(1), 0.99": _linear([1, -0.99]),
    "AR(2), resonant": _linear([1, -1.6, 0.9]),
    "AR(2), smooth": _linear([1, -1.85, 0.87]),
    "Moving average": _linear([1], np.ones(6)),
    "AR(3) in noise": lambda rng, length: (
        _linear([1, -0.4, 0, -0.4])(rng, length) + rng.standard_normal(length)
    ),
    "AR(1), rounded": lambda rng, length: _linear([1, -0.8])(rng, length).round(),
    "AR(1), clipped": lambda rng, length: _linear([1, -0.8])(rng, length).clip(-1, 2),
}
NONLINEAR = {
    "Henon, 30% noise": _noisy(systems.henon, 0.3),
    "Henon, 100% noise": _noisy(systems.henon, 1.0),
    "Lorenz, 10% noise": _noisy(systems.lorenz, 0.1),
    "Mackey-Glass, 30% noise": _noisy(systems.mackey_glass, 0.3),
}


def run(values, **fields):
    return lagsift.nonlinearity(Series.of({"x": values}), threads=1, **fields)


def rejections(seeds):
    """The runs take the four sensors in turn."""
    print_row([f"Rejected at 5%, of {len(seeds)} runs", "200 values", "1,000 values"], header=True)
    for name, draw in (LINEAR | NONLINEAR).items():
        shares = []
        for length in 200, 1000:
            series = [draw(np.random.default_rng([seed, length]), length) for seed in seeds]
            sensors = [*SENSORS.values()] * len(seeds)
            seen = [sensor(x / x.std()) for x, sensor in zip(series, sensors, strict=False)]
            tests = [run(x, seed=seed, surrogates=39) for x, seed in zip(seen, seeds, strict=True)]
            shares.append(f"{np.mean([test.significant for test in tests]):.1%}")
        print_row([name, *shares])


def speed(seeds):
    print_row(
        ["199 surrogates, CPU seconds", "lagsift", "NumPy and SciPy", "times as fast"], header=True
    )
    for length in 1000, 5000:
        x = NONLINEAR["Henon, 30% noise"](np.random.default_rng(seeds[0]), length)
        settings = run(x).settings
        ours = _least_seconds(lambda x=x: run(x), 5)
        theirs = _least_seconds(lambda x=x, settings=settings: plain.p_value(x, settings), 2)
        print_row([f"{length:,} values", f"{ours:.3f}", f"{theirs:.2f}", f"{theirs / ours:.0f}"])


def _least_seconds(work, repeats):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def main():
    tables = {table.__name__: table for table in (rejections, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=tables, action="append", help="by default, all")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=200)
    options = parser.parse_args()
    for name in options.table or tables:
        tables[name](range(options.first_seed, options.first_seed + options.seeds))


if __name__ == "__main__":
    main()
