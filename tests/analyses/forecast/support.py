"""Series to forecast, and the checks that every result gets."""

import json
from dataclasses import replace

import numpy as np

from lagsift import systems
from lagsift.analyses.forecast.past import Past
from lagsift.analyses.forecast.schema import Forecast
from tests.support import analyse, as_series, shared_file

METHODS = ["auto", "linear", "local_linear", "local_constant"]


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


def past_of(values, origins):
    return Past.in_folds(as_series(values), origins, 0 * origins)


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
