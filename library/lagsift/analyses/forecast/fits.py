"""One group, fitted alone: its forecasts as arrays, and what the result says of the fit."""

import base64
import io
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, PlainSerializer, PlainValidator

from lagsift.analyses.forecast.combining.validation import best_of
from lagsift.analyses.forecast.details import Describer, Details
from lagsift.analyses.forecast.forecaster import Forecaster
from lagsift.analyses.forecast.models.linear import fit_linear
from lagsift.analyses.forecast.plan import SHORT_HISTORY
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.tasks import FEWEST_VALUES, MOST_ANALOGUES
from lagsift.analyses.forecast.windows import lags_of
from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.series import Series

_ZEROS_BEFORE_A_LAUNCH = 5  # Times the longest later run of them, plus one.


def _dumped(array: Floats) -> str:
    np.save(file := io.BytesIO(), array)
    return base64.b64encode(file.getvalue()).decode()


def _loaded(array: Any) -> Any:
    return np.load(io.BytesIO(base64.b64decode(array))) if isinstance(array, str) else array


Array = Annotated[Any, PlainValidator(_loaded), PlainSerializer(_dumped)]


class GroupFit(BaseModel):
    """Under a transform, values may be logarithms."""

    group: int
    values: Array
    """Origins by steps."""
    spreads: Array
    """Their errors' standard deviations."""
    offsets: Array
    """Origins by steps by levels by (lower, upper), from the values."""
    never_negative: bool
    has_inputs: bool
    details: Details = Details()
    """Of a forecast. The rest is of a backtest."""
    linear: Array = np.empty(0)
    """The baseline autoregression's values."""
    season: int | None = None
    """The period of the seasonal naive baseline."""


class GroupFitter:
    """Origins are places in the whole series."""

    def __init__(
        self, settings: ForecastSettings, series: Series, group: int, end: int, thorough: bool
    ) -> None:
        """The fit learns from the group's steps before `end`."""
        first, last = series.group_bounds[group : group + 2].tolist()
        present = first + np.flatnonzero(~np.isnan(series.column(settings.target)[first:end]))
        earliest = present.searchsorted(end - max(MOST_ANALOGUES, 2 * settings.history))
        earliest = max(earliest, _launch(series.column(settings.target)[present]))
        self._start = start = int(present[min(earliest, present.size - FEWEST_VALUES)])
        if line := series.timeline:
            line = replace(line, starts=(line.starts[group] + (start - first) * line.step,))
        self._series = replace(
            series,
            values=series.values[:, start:last],
            group_bounds=np.array([0, last - start]),
            timeline=line,
            category_codes={n: codes[start:last] for n, codes in series.category_codes.items()},
        )
        self._settings, self._group, self._known = settings, group, end - start
        self._values = self._series.column(settings.target)[: self._known]
        self._forecaster = Forecaster(settings, thorough)

    def forecast(self, origins: Ints, parallel_map: ParallelMap) -> GroupFit:
        fit = self.predictions(origins, parallel_map)
        fit.details = Describer(self._forecaster, self._start).details()
        return fit

    def backtest(self, origins: Ints, parallel_map: ParallelMap) -> GroupFit:
        fit = self.predictions(origins, parallel_map)
        fit.linear, fit.season = self._linear_baseline(origins), self._naive_season()
        return fit

    def predictions(self, origins: Ints, parallel_map: ParallelMap) -> GroupFit:
        forecaster = self._forecaster.fit(self._series, self._known, parallel_map)
        paths = forecaster.predict(origins - self._start)
        return GroupFit(
            group=self._group,
            **paths._asdict(),
            never_negative=np.nanmin(self._values) >= 0,
            has_inputs=forecaster.has_inputs,
        )

    def _linear_baseline(self, origins: Ints) -> Floats:
        validation, view = self._forecaster.validation, self._forecaster.plain
        order = int(np.clip(len(validation.rows) // 3, 1, SHORT_HISTORY))
        models = fit_linear(validation.training(view, 1), lags_of(self._settings.target, order), ())
        best = best_of(validation.member("", model, view, 0) for model in models)
        asked = validation.origins_at(origins - self._start)
        return validation.forecast(best.model, view, asked, self._settings.horizon)

    def _naive_season(self) -> int | None:
        def error(period: int) -> float:
            changes = np.abs(self._values[period:] - self._values[:-period])
            return float(np.nanmean(changes)) if np.isfinite(changes).any() else np.inf

        seasons = [*self._forecaster.seasons, *self._forecaster.suggested]
        periods = [round(season.period) for season in seasons if not season.day]
        return min((period for period in periods if period < self._known), key=error, default=None)


def _launch(values: Floats) -> int:
    """How many leading zeros say only that the series had not begun, as before a launch."""
    sold = np.flatnonzero(values)
    if sold.size < FEWEST_VALUES:
        return 0
    longest = np.diff(sold, append=values.size).max()
    return int(sold[0]) if sold[0] >= _ZEROS_BEFORE_A_LAUNCH * longest else 0
