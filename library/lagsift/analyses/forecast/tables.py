"""Forecasts as the rows of the result, in plain data, which pydantic takes quickest."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lagsift.analyses.forecast.fits import GroupFit
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.base.arrays import Bools, Floats, Ints, number
from lagsift.series.series import Series

Row = dict[str, Any]

GROUPS_DRAWN = 6
_RECENT_VALUES = 40, 1000  # The fewest and the most.
_NEGLIGIBLE_WEIGHT = 0.005


class Forecasts(NamedTuple):
    """One group's, in the units of the series."""

    fit: GroupFit
    origins: Ints
    values: Floats
    """Origins by steps."""
    bounds: Floats
    """And then by levels by (lower, upper)."""
    linear: Floats


class Tables:
    def __init__(self, settings: ForecastSettings, series: Series) -> None:
        self._settings, self._series = settings, series
        self._column = series.column(settings.target)
        self._steps = np.arange(1, settings.horizon + 1)

    def of_forecasts(self, groups: list[Forecasts]) -> dict[str, list[Row]]:
        tables: dict[str, list[Row]] = {
            name: [] for name in ("forecast", "models", "inputs", "analogues", "recent")
        }
        for place, own in enumerate(groups):
            fit, label = own.fit, self._label(own.fit.group)
            rows = self._rows(own, np.ones(own.values.shape, np.bool_))
            for step in fit.details.closed:
                rows[step - 1]["closed"] = True
            tables["forecast"] += rows
            shares = {
                name: weight
                for name, weight in fit.details.models.items()
                if weight > _NEGLIGIBLE_WEIGHT
            }
            tables["models"] += [
                {"model": name, "weight": shares[name] / sum(shares.values()), "group": label}
                for name in sorted(shares, key=shares.__getitem__, reverse=True)
            ]
            tables["inputs"] += [
                {
                    "column": name,
                    "known_ahead": name in self._settings.known_inputs,
                    "steps": steps,
                    "group": label,
                }
                for name, steps in fit.details.inputs.items()
            ]
            if place < GROUPS_DRAWN:
                tables["analogues"] += self._analogues(fit)
                tables["recent"] += self._recent(fit.group, int(own.origins[0]))
        return tables

    def of_backtests(self, groups: list[Forecasts]) -> dict[str, list[Row]]:
        tables: dict[str, list[Row]] = {"backtest": [], "predictions": []}
        for own in groups:
            first, end = self._series.group_bounds[own.fit.group : own.fit.group + 2]
            ahead = own.origins[:, None] + self._steps
            actual = np.where(ahead < end, self._column.take(ahead, mode="clip"), np.nan)
            known, latest = ~np.isnan(actual), self._column[own.origins, None]
            rows = zip(self._rows(own, known), actual[known].tolist(), strict=True)
            tables["predictions"] += [row | {"actual": value} for row, value in rows]
            paths = {"": own.values, "persistence_": latest, "linear_": own.linear}
            if season := own.fit.season:
                before = ahead - season * -(-self._steps // season)
                seasonal = np.where(before >= first, self._column.take(before, mode="clip"), np.nan)
                paths["seasonal_naive_"] = np.where(np.isnan(seasonal), latest, seasonal)
            tables["backtest"] += self._scores(own, actual, paths)
        return tables

    def _rows(self, own: Forecasts, wanted: Bools) -> list[Row]:
        origins, steps = np.nonzero(wanted)
        places, levels = own.origins[origins] + steps + 1, self._settings.levels
        columns = (c.tolist() for c in (places, steps + 1, own.values[wanted], own.bounds[wanted]))
        label = self._label(own.fit.group)
        return [
            {
                "index": index,
                "step": step,
                "time": time,
                "value": value,
                "intervals": [
                    {"level": level, "lower": lower, "upper": upper}
                    for level, (lower, upper) in zip(levels, bounds, strict=True)
                ],
                "group": label,
            }
            for time, index, step, value, bounds in zip(
                self._times(own.fit.group, places), *columns, strict=True
            )
        ]

    def _scores(self, own: Forecasts, actual: Floats, paths: dict[str, Floats]) -> Iterator[Row]:
        counts = np.count_nonzero(~np.isnan(actual), axis=0)
        lower, upper = np.moveaxis(own.bounds, -1, 0)
        inside = np.sum((lower <= actual[..., None]) & (actual[..., None] <= upper), axis=0)
        scores = {}
        for prefix, values in paths.items():
            misses = np.abs(np.nan_to_num(values - actual))
            # Squares could overflow.
            scores[f"{prefix}rmse"] = np.hypot.reduce(misses, initial=0) / np.sqrt(counts.clip(1))
            scores[f"{prefix}mae"] = misses.sum(axis=0) / counts.clip(1)
        for step in np.flatnonzero(counts).tolist():
            covered = zip(self._settings.levels, 100 * inside[step] / counts[step], strict=True)
            yield {name: values[step] for name, values in scores.items()} | {
                "step": step + 1,
                "count": counts[step],
                "coverage": [{"level": level, "covered": share} for level, share in covered],
                "group": self._label(own.fit.group),
            }

    def _analogues(self, fit: GroupFit) -> list[Row]:
        times = self._times(
            fit.group, np.array([step for _, step in fit.details.analogues], np.int64)
        )
        return [
            {
                "index": step,
                "time": time,
                "group": self._label(fit.group),
                "distance": distance,
                "next_value": self._column[step + 1],
            }
            for (distance, step), time in zip(fit.details.analogues, times, strict=True)
        ]

    def _recent(self, group: int, origin: int) -> list[Row]:
        count = int(np.clip(4 * self._settings.horizon, *_RECENT_VALUES))
        steps = np.arange(max(origin + 1 - count, self._series.group_bounds[group]), origin + 1)
        return [
            {
                "index": step,
                "time": time,
                "value": number(self._column[step]),
                "group": self._label(group),
            }
            for step, time in zip(steps.tolist(), self._times(group, steps), strict=True)
        ]

    def _label(self, group: int) -> str | None:
        return self._series.group_labels[group] if self._series.group_labels else None

    def _times(self, group: int, steps: Ints) -> list[Any]:
        line, start = self._series.timeline, self._series.group_bounds[group]
        return line.written(np.array(group), steps - start) if line else [None] * steps.size
