"""Running the analysis in this process."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lagsift import systems
from lagsift.schemas.forecast import Forecast
from lagsift_core.plans.forecast import plan_forecast
from lagsift_core.series import Series
from lagsift_worker.analyses.crew import Crew
from lagsift_worker.analyses.forecast import ForecastAnalysis

METHODS = ["auto", "linear", "local_linear", "local_constant"]

_DATA = Path(__file__).parents[3] / "shared/data/forecast"


def series_of(values, group_lengths=(), **fields):
    columns = values if isinstance(values, dict) else {"x": values}
    labels = tuple(f"run{number}" for number in range(len(group_lengths)))
    return replace(Series.of(columns, group_lengths), group_labels=labels, **fields)


def forecast(values, threads=1, **spec):
    """Every result is checked to be finite, with its intervals nested around its values."""
    series = values if isinstance(values, Series) else series_of(values)
    result = Crew(threads).run(ForecastAnalysis(plan_forecast(Forecast(**spec), series), series))
    json.dumps(result.model_dump(), allow_nan=False)
    for row in [*result.forecast, *result.predictions]:
        lower, upper = ([getattr(i, side) for i in row.intervals] for side in ("lower", "upper"))
        nested = [*reversed(lower), row.value, *upper]
        assert nested == sorted(nested)
    return result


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
    if not _DATA.exists():
        pytest.skip("The forecasting series are not in ../shared.")
    errors = json.loads((_DATA / "peers.json").read_text())["series"][name]["rmse"]
    return np.loadtxt(_DATA / f"{name}.txt"), min(errors.values())
