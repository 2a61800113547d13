"""Series to forecast, and the checks that every result gets."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

import lagsift
from lagsift import systems
from lagsift.analyses.forecast.schema import Forecast
from lagsift.analyses.forecast.windows import Origins, Table
from tests.support import analyse, as_series, shared_file

METHODS = ["auto", "linear", "local_linear", "local_constant", "kernel_ridge", "smoothing"]


def series_of(values, group_lengths=(), **fields):
    labels = tuple(f"run{number}" for number in range(len(group_lengths)))
    return replace(as_series(values, group_lengths), group_labels=labels, **fields)


def forecast(values, threads=1, **spec):
    """Every result is checked to be finite, with its intervals nested around its values."""
    result = analyse(Forecast(**spec), values, threads=threads)
    json.dumps(result.model_dump(), allow_nan=False)
    for row in [*result.forecast, *result.predictions]:
        lower, upper = ([getattr(i, side) for i in row.intervals] for side in ("lower", "upper"))
        nested = [*reversed(lower), row.value, *upper]
        assert nested == sorted(nested)
    return result


def table_and_origins(values):
    steps = np.arange(1, len(values))
    return Table(as_series(values), len(values)), Origins(steps, 0 * steps, steps, steps).in_folds()


def dated(values, frequency, start="2019-01-07"):
    return lagsift.read(
        pd.Series(values, pd.date_range(start, periods=len(values), freq=frequency))
    )


def inside(rows, actual, level=-1):
    bounds = np.array([(row.intervals[level].lower, row.intervals[level].upper) for row in rows])
    return (bounds[:, 0] <= actual) & (actual <= bounds[:, 1])


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def values_of(rows):
    return np.array([row.value for row in rows])


def widths_of(rows):
    return np.array([row.intervals[0].upper - row.intervals[0].lower for row in rows])


def codes(result):
    return [note.code for note in result.notes]


def noise(length, seed=0):
    return np.random.default_rng(seed).standard_normal(length)


def autoregressive(length, seed=0):
    return systems.autoregressive(length, {0: 0.4, -2: 0.4}, seed)


def sine(length, period=17.3):
    return np.sin(2 * np.pi * np.arange(length) / period)


def with_gaps(values, gaps):
    values = np.array(values, dtype=float)
    values[gaps] = np.nan
    return values


def real_series(name):
    """With the least one-step error that the peers reached on its last fifth."""
    errors = json.loads(shared_file("forecast/peers.json").read_text())["series"][name]["rmse"]
    return np.loadtxt(shared_file(f"forecast/{name}.txt")), min(errors.values())
