"""Forecasts as the rows of the result, in plain data, which pydantic takes quickest.

They are made one at a time, as a large result's would otherwise keep the garbage collector busy.
"""

from collections.abc import Iterator
from itertools import chain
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

    def of_forecasts(self, groups: list[Forecasts]) -> dict[str, Iterator[Row]]:
        drawn = groups[:GROUPS_DRAWN]
        return {
            "forecast": chain.from_iterable(map(self._forecast, groups)),
            "models": chain.from_iterable(self._models(own.fit) for own in groups),
            "inputs": chain.from_iterable(self._inputs(own.fit) for own in groups),
            "analogues": chain.from_iterable(self._analogues(own.fit) for own in drawn),
            "recent": chain.from_iterable(map(self._recent, drawn)),
        }

    def of_backtests(self, groups: list[Forecasts]) -> dict[str, Iterator[Row]]:
        return {
            "backtest": chain.from_iterable(map(self._scores, groups)),
            "predictions": chain.from_iterable(map(self._predictions, groups)),
        }

    def _forecast(self, own: Forecasts) -> Iterator[Row]:
        closed = np.zeros(own.values.shape, np.bool_)
        closed[0, [step - 1 for step in own.fit.details.closed]] = True
        return self._rows(own, np.ones(closed.shape, np.bool_), "closed", closed)

    def _predictions(self, own: Forecasts) -> Iterator[Row]:
        actual = self._at(own.fit.group, own.origins[:, None] + self._steps)
        return self._rows(own, ~np.isnan(actual), "actual", actual)

    def _rows(
        self, own: Forecasts, wanted: Bools, name: str, more: Floats | Bools
    ) -> Iterator[Row]:
        """Of the `wanted` origins and steps, with one `more` field of this `name`."""
        origins, steps = np.nonzero(wanted)
        places, label = own.origins[origins] + steps + 1, self._label(own.fit.group)
        columns = (c.tolist() for c in (places, steps + 1, own.values[wanted], more[wanted]))
        bounds = iter(own.bounds[wanted].ravel().tolist())
        for time, index, step, value, other in zip(
            self._times(own.fit.group, places), *columns, strict=True
        ):
            yield {
                "index": index,
                "step": step,
                "time": time,
                "value": value,
                "intervals": [
                    {"level": level, "lower": next(bounds), "upper": next(bounds)}
                    for level in self._settings.levels
                ],
                "group": label,
                name: other,
            }

    def _models(self, fit: GroupFit) -> Iterator[Row]:
        shares = {
            n: weight for n, weight in fit.details.models.items() if weight > _NEGLIGIBLE_WEIGHT
        }
        label, total = self._label(fit.group), sum(shares.values())
        for name in sorted(shares, key=shares.__getitem__, reverse=True):
            yield {"model": name, "weight": shares[name] / total, "group": label}

    def _inputs(self, fit: GroupFit) -> Iterator[Row]:
        label, known = self._label(fit.group), self._settings.known_inputs
        for name, steps in fit.details.inputs.items():
            yield {"column": name, "known_ahead": name in known, "steps": steps, "group": label}

    def _scores(self, own: Forecasts) -> Iterator[Row]:
        ahead, latest = own.origins[:, None] + self._steps, self._column[own.origins, None]
        actual = self._at(own.fit.group, ahead)
        paths = {"": own.values, "persistence_": latest, "linear_": own.linear}
        if season := own.fit.season:
            seasonal = self._at(own.fit.group, ahead - season * -(-self._steps // season))
            paths["seasonal_naive_"] = np.where(np.isnan(seasonal), latest, seasonal)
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

    def _recent(self, own: Forecasts) -> list[Row]:
        group, origin = own.fit.group, int(own.origins[0])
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

    def _at(self, group: int, steps: Ints) -> Floats:
        """The target's values, and NaN outside the group."""
        first, end = self._series.group_bounds[group : group + 2]
        return np.where(
            (first <= steps) & (steps < end), self._column.take(steps, mode="clip"), np.nan
        )

    def _label(self, group: int) -> str | None:
        return self._series.group_labels[group] if self._series.group_labels else None

    def _times(self, group: int, steps: Ints) -> list[Any]:
        line, start = self._series.timeline, self._series.group_bounds[group]
        return line.written(np.array(group), steps - start) if line else [None] * steps.size
