"""A series less its seasons, its known inputs' effects, its level shifts and its outliers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lagsift.analyses.forecast.calendar import Season
from lagsift.analyses.forecast.interventions import level_shifts
from lagsift.analyses.forecast.kernels.filters import moving_mean
from lagsift.analyses.forecast.regressors import Regressors, regression_effects
from lagsift.analyses.forecast.seasons import Effects, find_seasons, fit_effects
from lagsift.analyses.forecast.windows import LIMIT, Origins, Table
from lagsift.base.arrays import Floats
from lagsift.series.series import Series

Form = Literal["additive", "multiplicative", "log"]

_NEARBY_STEPS = 11
_LARGEST_LOGARITHM = 345.0
_FITTED_STEPS = 60_000


class Adjusted(NamedTuple):
    """The series as some models see it, and the way back to its own units."""

    table: Table
    levels: Floats
    spreads: Floats
    """At each step, what the table's 0 and 1 stand for."""
    effects: Floats | None = None
    """At each step of the past and the future."""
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
            return self.floor + np.exp(np.minimum(values + effects, _LARGEST_LOGARITHM))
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

    def fit(
        self, seasons: Sequence[Season], search: bool, regressors: Regressors | None = None
    ) -> "Decomposition":
        """With `search`, the `seasons` are only suggestions."""
        self._values = self.series.values[0]
        if self.floor is not None:
            heights = self._values - self.floor
            self._values = np.log(np.maximum(heights, np.nanmin(heights[: self.known]) / 10))
        shifts = np.zeros(self._values.size)
        # An outlier can hide a season, and a season's peak can pass for an outlier.
        for _ in range(2):
            values = (self._values - shifts)[: self.known]
            values[:-_FITTED_STEPS] = np.nan
            self.tried = find_seasons(values, seasons, self.length) if search else list(seasons)
            self.effects = self._effects(values, regressors)
            shifts = level_shifts(self._values - self.effects.fitted[: shifts.size], self.known)
            if not shifts[: self.known].any():
                break
        self.shifts = shifts
        return self

    def adjusted(self, form: Form, seasonal: bool = True) -> Adjusted:
        fitted, crossed, _ = self.effects
        size, shifts = self._values.size, np.nan_to_num(self.shifts)
        outliers = np.flatnonzero(np.isnan(self.shifts))
        for step in outliers.tolist():
            shifts[step] = shifts[step - 1]
        effects = np.append(crossed[: self.known], fitted[self.known :]) * seasonal
        values = self._values - self.shifts - effects[:size]
        values = np.exp(values) if form == "multiplicative" else values
        known = values[: self.known][~np.isnan(values[: self.known])]
        unit = np.abs(known - known[0]).max() or 1.0  # Squares could overflow.
        level, spread = known.mean(), unit * np.std((known - known[0]) / unit) or 1e-300
        table = np.vstack(
            [
                (values - level).clip(-LIMIT * spread, LIMIT * spread) / spread,
                self.series.values[1:],
            ]
        )
        levels, spreads = level + shifts, np.full(size, spread)
        if form == "multiplicative":
            levels, spreads = level * np.exp(shifts), spread * np.exp(shifts)
        if form == "log":
            # Duan's (1983) smearing, without which the forecast would be the geometric mean.
            noise = (known - moving_mean(known, _NEARBY_STEPS)) / (1 - 1 / _NEARBY_STEPS)
            levels += np.log(np.mean(np.exp((noise - noise.mean()).clip(max=_LARGEST_LOGARITHM))))
        series = Series(self.series.names, table, self.series.group_bounds)
        return Adjusted(
            Table(series, self.known), levels, spreads, effects, form, self.floor or 0.0
        )

    def _effects(self, values: Floats, regressors: Regressors | None) -> Effects:
        if regressors is None:
            return fit_effects(values, self.tried, self.length)
        width = 4 * max([round(s.period) for s in self.tried if s.period < self.known / 20] + [14])
        seasonal = np.zeros(self.known)
        for _ in range(2):
            fitted, crossed = regression_effects(regressors, values - seasonal, width)
            own = fit_effects(values - fitted[: self.known], self.tried, self.length)
            seasonal = own.fitted[: self.known]
        return Effects(fitted + own.fitted, crossed + own.cross_fitted, own.seasons)
