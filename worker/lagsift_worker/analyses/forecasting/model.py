"""All that is learnt from the values before the holdout, and the forecasts that it gives."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lagsift.schemas.forecast import ForecastSettings
from lagsift_core.arrays import Bools, Floats, Ints
from lagsift_core.plans.base import MIN_ROWS, Plan
from lagsift_core.plans.forecast import (
    SHORT_HISTORY,
    head,
    learning_rows,
    library_sizes,
    run_starts,
    trial_size,
)
from lagsift_core.rows import group_range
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

_DRIFTING = 0.4  # Nearly every random walk has more of its variance between the folds.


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
        self.wild = np.isnan(self.gappy.values[0]) & ~np.isnan(self._raw.column(target))
        known = head(self.gappy, split)
        self.recipe = choose_recipe(known, settings, each)
        self._searched = library_sizes(settings, len(self.recipe.selected))
        lesson = self._fit_plain(self._lesson(split, each), known)
        trial = self._fit_forecaster(lesson, known)
        self._fit_intervals(trial, lesson)

    def past_at(self, origins: Ints) -> Past:
        return self._past.at(origins, run_starts(self._raw, self._settings.target, origins))

    def paths(self, past: Past, each: ChunkMap) -> Paths:
        settings, units = self._settings, self._units
        sums = units.sums(self.forecaster.forecasts(past, each))
        offsets = self._intervals.around(past, settings.levels, self._growth, each)
        bounds = units.restored(sums[:, None, None] + np.moveaxis(offsets, 1, -1), past.origins)
        linear = units.sums(iterated(self._plain, past, settings.horizon, each))
        return Paths(
            units.restored(sums, past.origins),
            np.moveaxis(bounds, -1, 1),
            units.restored(linear, past.origins),
        )

    def _lesson(self, split: int, each: ChunkMap) -> Lesson:
        settings = self._settings
        rows, reach = learning_rows(head(self._raw, split), settings.target)
        places, series = np.flatnonzero(reach >= settings.history - 1), filled(self.gappy)
        random = np.random.default_rng(settings.seed)

        def sample(size: int) -> Past:
            own = places
            if size < places.size:
                own = np.sort(random.choice(places, size, replace=False))
            return Past.in_folds(series, rows[own], rows[own] - reach[own])

        past, searched = sample(settings.sampled_rows or places.size), self._searched[0]
        analogues = sample(searched) if searched else None
        self.samples_analogues = 0 < searched < places.size
        steps, horizon = np.array([1]), settings.validated_steps
        return Lesson(past, steps, horizon, settings.theiler, settings.seed, each, analogues)

    def _fit_plain(self, lesson: Lesson, known: Series) -> Lesson:
        """A short autoregression tells whether the series wanders, and fills its gaps."""
        past = lesson.past
        lags = [past.latest.shifted(-lag) for lag in range(min(SHORT_HISTORY, len(past) // 3))]
        self._plain = Linear(lesson, lags)
        if self.recipe.may_wander(past.latest):
            past = replace(past, band=(np.nanmin(known.values[0]), np.nanmax(known.values[0])))
            drift = past.between_folds(past.values([past.latest]))[0]
            if drift > _DRIFTING and not self._plain.favours_levels:
                past = replace(past, wanders=True)
                self._plain = Linear(replace(lesson, past=past), lags)
        self._autoregression = self._plain.coefficients[FOLDS, :, 0]
        self._past = replace(past, series=filled(self.gappy, self._autoregression))
        rows = lesson.analogues
        analogues = self._past.at(rows.origins, rows.starts) if rows else None
        return replace(lesson, past=self._past, analogues=analogues)

    def _fit_forecaster(self, lesson: Lesson, known: Series) -> Past:
        """Returns the origins on which it was tried."""
        steps = self._settings.validated_steps

        def roomy(past: Past, step: int) -> Bools:
            return past.origins + step < group_range(known, past.origins)[1]

        def usable(past: Past, step: int) -> Past:
            terms = replace(past, series=self.gappy).values(self.recipe.selected)
            whole = ~np.isnan(terms).any(axis=1) & ~self.wild[past.origins + 1]
            return past[_preferring(whole, roomy(past, step))]

        def reaching(first: int, last: int, searched: int) -> Lesson:
            rows = lesson.analogues
            analogues = usable(rows.thinned(searched), last) if rows and searched else None
            past, ahead = usable(lesson.past, last), np.arange(first, last + 1)
            return replace(lesson, past=past, steps=ahead, analogues=analogues)

        first, later = reaching(1, 1, self._searched[0]), reaching(2, steps, self._searched[1])
        trial = lesson.past[roomy(lesson.past, steps)].thinned(trial_size(steps))
        self.forecaster = Forecaster(first, later, trial, self.recipe, self._settings.horizon)
        return trial

    def _fit_intervals(self, trial: Past, lesson: Lesson) -> None:
        settings, units = self._settings, self._units
        ahead = trial.origins[:, None] + np.arange(1, settings.validated_steps + 1)
        errors = units.actual_sums(trial.origins, ahead) - units.sums(
            self.forecaster.trial_forecasts
        )
        errors[self.wild[ahead]] = np.nan
        terms = trial.telling(self.recipe.selected)
        self._intervals = Intervals(trial, errors, terms, self._autoregression, lesson)
        response = units.sums(impulse_response(self._autoregression, settings.horizon))
        self._growth = np.sqrt(np.cumsum(response**2))


def _preferring(whole: Bools, allowed: Bools) -> Bools:
    """Rows that needed no filling make better fits, if there are enough of them."""
    enough = np.count_nonzero(allowed & whole) >= max(whole.size / 2, MIN_ROWS)
    return allowed & whole if enough else allowed
