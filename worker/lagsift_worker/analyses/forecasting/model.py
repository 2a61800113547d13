"""All that is learnt from the values before the holdout, and the forecasts that it gives."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lagsift.schemas.forecast import ForecastSettings
from lagsift_core.arrays import Bools, Floats, Ints
from lagsift_core.plans.base import MIN_ROWS, Plan
from lagsift_core.plans.forecast import SHORT_HISTORY, head, learning_rows, run_starts
from lagsift_core.rows import Term, group_range, has_terms
from lagsift_core.series import Series
from lagsift_core.transform import transformed
from lagsift_worker.analyses.forecasting.columns import filled, impulse_response, tamed
from lagsift_worker.analyses.forecasting.forecaster import Forecaster, iterated
from lagsift_worker.analyses.forecasting.intervals import Intervals
from lagsift_worker.analyses.forecasting.linear import Linear
from lagsift_worker.analyses.forecasting.past import FOLDS, Lesson, Past
from lagsift_worker.analyses.forecasting.recipe import choose_recipe
from lagsift_worker.analyses.forecasting.units import Units
from lagsift_worker.chunks import ChunkMap

_TRIAL_FORECASTS = 30_000
_TRIAL_ORIGINS = 200, 4000  # The fewest and the most.


class Paths(NamedTuple):
    """Forecasts in the series' units, as origins by steps."""

    values: Floats
    bounds: Floats
    """And then by levels by (lower, upper)."""
    linear: Floats
    """A plain autoregression's."""


class Model:
    def __init__(self, plan: Plan[ForecastSettings], series: Series, each: ChunkMap) -> None:
        settings = self._settings = plan.settings
        target, split = settings.target, series.length - (settings.holdout or 0)
        self._units = Units(series.column(target), plan.scales[target], settings.transform)
        self._raw = transformed(series, settings.transform, plan.scales)
        self.gappy = tamed(self._raw, plan.scales, split)
        self.wild = np.isnan(self.gappy.values[0]) & ~np.isnan(self._raw.values[0])
        known = head(self.gappy, split)

        rows, reach = learning_rows(head(self._raw, split), target)
        rows = rows[reach >= settings.history - 1]
        if size := settings.sampled_rows:
            rows = np.sort(np.random.default_rng(settings.seed).choice(rows, size, replace=False))
        # The plain autoregression learns from gaps that hold the latest value, then fills them.
        self._filled = filled(self.gappy)
        past = replace(self.past_at(rows), folds=np.arange(rows.size) * FOLDS // rows.size)
        lesson = Lesson(past, np.array([1]), settings.theiler, settings.seed, each)
        lags = range(min(SHORT_HISTORY, rows.size // 3))
        self._plain = Linear(lesson, [Term(target, -lag) for lag in lags])
        autoregression = self._plain.coefficients[FOLDS, :, 0]
        self._filled = filled(self.gappy, autoregression)
        past = replace(past, series=self._filled)

        self.recipe = choose_recipe(known, settings, each)
        steps = settings.validated_steps
        whole = has_terms(known, [Term(target, 1), *self.recipe.selected])[rows]
        roomy = rows + steps < group_range(known, rows)[1]
        trial = past[roomy].thinned(int(np.clip(_TRIAL_FORECASTS // steps, *_TRIAL_ORIGINS)))
        lesson = replace(lesson, past=past[_preferring(whole, np.ones_like(whole))])
        direct = past[_preferring(whole, roomy)]
        self.forecaster = Forecaster(lesson, direct, trial, self.recipe, steps, settings.horizon)

        errors = self._units.actual_sums(trial.origins, steps)
        errors -= self._units.sums(self.forecaster.trial_forecasts)
        errors[self.wild[trial.origins[:, None] + np.arange(1, steps + 1)]] = np.nan
        response = self._units.sums(impulse_response(autoregression, settings.horizon))
        self._growth = np.sqrt(np.cumsum(response**2))
        self._intervals = Intervals(
            trial, errors, self.recipe.selected, autoregression, settings.theiler, each
        )

    def past_at(self, origins: Ints) -> Past:
        starts = run_starts(self._raw, self._settings.target, origins)
        folds, ahead = np.full(origins.size, FOLDS), np.empty((origins.size, 0))
        return Past(self._filled, origins, starts, folds, ahead)

    def paths(self, past: Past, each: ChunkMap) -> Paths:
        settings, units = self._settings, self._units
        sums = units.sums(self.forecaster.predict(past, each))
        offsets = self._intervals.around(past, settings.levels, self._growth, each)
        bounds = units.restored(sums[:, None, None] + np.moveaxis(offsets, 1, -1), past.origins)
        linear = units.sums(iterated(self._plain.predict, past, settings.horizon, each))
        return Paths(
            units.restored(sums, past.origins),
            np.moveaxis(bounds, -1, 1),
            units.restored(linear, past.origins),
        )


def _preferring(whole: Bools, allowed: Bools) -> Bools:
    """Rows that needed no filling make better fits, if there are enough of them."""
    enough = np.count_nonzero(allowed & whole) >= max(whole.size / 2, MIN_ROWS)
    return allowed & whole if enough else allowed
