"""Forecasts as the rows of the result."""

from typing import Any

import numpy as np

from lagsift.analyses.forecast.model import Paths
from lagsift.analyses.forecast.schema import BacktestRow, Coverage
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.series.rows import group_range
from lagsift.series.series import Series

Cells = dict[str, Any]
"""One row as plain data, from which Pydantic makes many rows quickest."""


def forecast_cells(origins: Ints, paths: Paths, levels: list[float], wanted: Bools) -> list[Cells]:
    rows, steps = np.nonzero(wanted)
    columns = origins[rows] + steps + 1, steps + 1, paths.values[wanted], paths.bounds[wanted]
    return [
        {
            "index": index,
            "step": step,
            "value": value,
            "intervals": [
                {"level": level, "lower": lower, "upper": upper}
                for level, (lower, upper) in zip(levels, bounds, strict=True)
            ],
        }
        for index, step, value, bounds in zip(*(c.tolist() for c in columns), strict=True)
    ]


def backtest_tables(
    series: Series, target: str, origins: Ints, paths: Paths, levels: list[float]
) -> Cells:
    column = series.column(target)
    ahead = origins[:, None] + np.arange(1, paths.values.shape[1] + 1)
    actual = column.take(ahead, mode="clip")
    known = ~np.isnan(actual) & (ahead < group_range(series, origins)[1][:, None])
    predictions = forecast_cells(origins, paths, levels, known)
    for cells, value in zip(predictions, actual[known].tolist(), strict=True):
        cells["actual"] = value

    scores = []
    for step in np.flatnonzero(known.any(axis=0)).tolist():
        rows = known[:, step]
        truth, (lower, upper) = actual[rows, step], paths.bounds[rows, step].T
        covered = 100 * np.mean((lower <= truth) & (truth <= upper), axis=1)
        row = BacktestRow(
            step=step + 1,
            count=truth.size,
            **_errors("", paths.values[rows, step] - truth),
            **_errors("persistence_", column[origins[rows]] - truth),
            **_errors("linear_", paths.linear[rows, step] - truth),
            coverage=[Coverage(level=a, covered=b) for a, b in zip(levels, covered, strict=True)],
        )
        scores.append(row)
    return {"backtest": scores, "predictions": predictions}


def _errors(prefix: str, errors: Floats) -> Cells:
    rmse = np.hypot.reduce(errors, initial=0) / np.sqrt(errors.size)  # Squares could overflow.
    return {f"{prefix}rmse": rmse, f"{prefix}mae": np.abs(errors).mean()}
