"""A series less its seasons, its known inputs' effects, its level shifts and its outliers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from lagsift.analyses.forecast.components.calendar import Season
from lagsift.analyses.forecast.components.interventions import find_interventions
from lagsift.analyses.forecast.components.regressors import Regressors, regression_effects
from lagsift.analyses.forecast.components.seasons import Effects, find_seasons, fit_effects
from lagsift.analyses.forecast.kernels.filters import moving_mean
from lagsift.analyses.forecast.windows import LIMIT, Origins, Table
from lagsift.base.arrays import Floats, Ints
from lagsift.series.series import Series

Form = Literal["additive", "multiplicative", "log"]
"""In the last two the effects multiply, and in `log` so do the trend and the noise."""

LARGEST_LOGARITHM = float(np.log(1e150))
_NEARBY_STEPS = 11
_MOST_PASSES = 3
_FITTED_STEPS = 60_000


class Adjusted(NamedTuple):
    """The series as some models see it, and the way back to its own units."""

    table: Table
    levels: Floats
    spreads: Floats
    """At each step, what the table's 0 and 1 stand for."""
    effects: Floats | None = None
    """At each step of the past and the future."""
    seasons: Sequence[Season] = ()
    """Those among the `effects`, or among the regressors of the model that sees it."""
    form: Form = "additive"
    floor: float = 0.0
    """What was subtracted before a logarithm or a ratio."""

    def restore(self, origins: Origins, paths: Floats) -> Floats:
        steps, effects = origins.steps[:, None], np.zeros(1)
        if self.effects is not None:
            effects = self.effects.take(steps + np.arange(1, paths.shape[1] + 1), mode="clip")
        values: Floats = self.levels[steps] + self.spreads[steps] * paths
        if self.form == "additive":
            return values + effects
        if self.form == "log":
            return self.floor + np.exp(np.minimum(values + effects, LARGEST_LOGARITHM))
        return self.floor + values * np.exp(effects)


@dataclass
class Decomposition:
    """Of the target itself or, with a `floor`, of the logarithm of its height above that."""

    series: Series
    """One group: the target, then the other columns, standardised."""
    known: int
    length: int
    """With the steps to be forecast."""
    floor: float | None = None
    events: Ints | None = None
    """Steps at which a known input is unusual. They tell of no season, outlier or shift."""

    def fit(
        self, seasons: Sequence[Season], search: bool, regressors: Regressors | None = None
    ) -> Self:
        """With `search`, the `seasons` are only suggestions."""
        self._values = values = self.series.values[0]
        if self.floor is not None:
            heights = values - self.floor
            self._values = np.log(np.maximum(heights, np.nanmin(heights[: self.known]) / 10))
        cleaned = self._values[: self.known].copy()
        # An outlier can hide a season, and a season's peak can pass for an outlier.
        for _ in range(_MOST_PASSES):
            cleaned[:-_FITTED_STEPS] = np.nan
            self.tried = (
                find_seasons(self._without_events(cleaned), seasons, self.length)
                if search
                else list(seasons)
            )
            self.effects = self._effects(cleaned, regressors)
            rest = self._values - self.effects.fitted[: values.size]
            self.interventions = find_interventions(self._without_events(rest), self.known)
            before, cleaned = cleaned, self._cleaned()[: self.known]
            if np.array_equal(before[-_FITTED_STEPS:], cleaned[-_FITTED_STEPS:], equal_nan=True):
                break
        return self

    def adjusted(self, form: Form, seasonal: bool = True, days: bool = True) -> Adjusted:
        """Unless it is `seasonal`, only special `days` are taken out; lags can follow the rest."""
        size, shifts = self._values.size, self.interventions.shifts
        effects = self.effects.cross_fitted if seasonal else self.effects.irregular * days
        seasons = [season for season in self.effects.seasons if seasonal or (season.day and days)]
        values = self._cleaned() - effects[:size]
        values = np.exp(values) if form == "multiplicative" else values
        known = values[: self.known][~np.isnan(values[: self.known])]
        unit = np.abs(known - known[0]).max() or 1.0  # Squares could overflow.
        level, spread = known.mean(), unit * np.std((known - known[0]) / unit) or 1e-300
        standardised = (values - level).clip(-LIMIT * spread, LIMIT * spread) / spread
        levels, spreads = level + shifts, np.full(size, spread)
        if form == "multiplicative":
            levels, spreads = level * np.exp(shifts), spread * np.exp(shifts)
        if form == "log":
            # Duan's (1983) smearing, without which the forecast would be the geometric mean.
            noise = (known - moving_mean(known, _NEARBY_STEPS)) / (1 - 1 / _NEARBY_STEPS)
            # Near the ends, a trend looks like noise.
            ends = min(_NEARBY_STEPS // 2, (noise.size - 1) // 2)
            noise = noise[ends : noise.size - ends]
            levels += np.log(np.mean(np.exp((noise - noise.mean()).clip(max=LARGEST_LOGARITHM))))
        columns = np.vstack([standardised, self.series.values[1:]])
        table = Table(Series(self.series.names, columns, self.series.group_bounds), self.known)
        return Adjusted(table, levels, spreads, effects, seasons, form, self.floor or 0.0)

    def _without_events(self, values: Floats) -> Floats:
        if self.events is None:
            return values
        return np.where(np.isin(np.arange(values.size), self.events), np.nan, values)

    def _cleaned(self) -> Floats:
        cleaned: Floats = self._values - self.interventions.shifts
        cleaned[self.interventions.outliers] = np.nan
        return cleaned

    def _effects(self, values: Floats, regressors: Regressors | None) -> Effects:
        if regressors is None:
            return fit_effects(values, self.tried, self.length)
        seasonal = np.zeros(self.known)
        for _ in range(2):
            fitted, crossed = regression_effects(regressors, values - seasonal, self.tried)
            own = fit_effects(values - fitted[: self.known], self.tried, self.length)
            seasonal = own.fitted[: self.known]
        return own._replace(fitted=fitted + own.fitted, cross_fitted=crossed + own.cross_fitted)


def decompose(
    series: Series,
    known: int,
    length: int,
    seasons: Sequence[Season],
    search: bool,
    logs: bool,
    events: Ints | None,
) -> dict[Form, Decomposition]:
    """With `logs`, a series that is never negative is decomposed in logarithms too."""
    additive = Decomposition(series, known, length, None, events).fit(seasons, search)
    values = series.values[0, :known]
    least = np.nanmin(values)
    if not (logs and 0 <= least < np.nanmax(values)):
        return {"additive": additive}
    in_logs = Decomposition(series, known, length, 0 if least else -np.nanmean(values) / 10, events)
    again = search and not additive.effects.seasons
    in_logs.fit(seasons if again else additive.tried, again)
    return {"additive": additive, "multiplicative": in_logs, "log": in_logs}
