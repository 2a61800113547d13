"""All that is learnt from the values before the holdout, and the forecasts that it gives."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lagsift.analyses.forecast.columns import impulse_response, tamed
from lagsift.analyses.forecast.forecaster import Forecaster, iterated
from lagsift.analyses.forecast.gaps import Gaps, preferring
from lagsift.analyses.forecast.intervals import Intervals, widened
from lagsift.analyses.forecast.linear import Linear
from lagsift.analyses.forecast.losses import Losses
from lagsift.analyses.forecast.past import Lesson, Past, lags_of
from lagsift.analyses.forecast.plan import (
    SHORT_HISTORY,
    head,
    learning_rows,
    library_sizes,
    run_starts,
    trial_size,
)
from lagsift.analyses.forecast.recipe import choose_recipe
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.units import Units
from lagsift.analyses.plan import Plan
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import group_range
from lagsift.series.series import Series
from lagsift.series.transform import transformed

_FEWEST_WHOLE_TRIALS = 100
_DRIFTING = 0.4  # Nearly every random walk has more of its variance between the folds.


class Paths(NamedTuple):
    """Forecasts in the series' units, as origins by steps."""

    values: Floats
    bounds: Floats
    """And then by levels by (lower, upper)."""
    linear: Floats
    """A plain autoregression's."""


class Model:
    def __init__(
        self, plan: Plan[ForecastSettings], series: Series, parallel_map: ParallelMap
    ) -> None:
        settings = self._settings = plan.settings
        target, split = settings.target, series.length - (settings.holdout or 0)
        self._units = Units(series.column(target), plan.scales[target], settings.transform)
        self._raw = transformed(series, settings.transform, plan.scales)
        gappy = tamed(self._raw, plan.scales, split)
        self.wild = np.isnan(gappy.values[0]) & ~np.isnan(self._raw.column(target))
        known = head(gappy, split)
        self.recipe = choose_recipe(known, settings, parallel_map)
        self.gaps = Gaps(gappy, self.recipe.long)
        self._searched = library_sizes(settings, len(self.recipe.selected))
        lesson = self._fit_plain(self._lesson(split, parallel_map), known)
        trial = self._fit_forecaster(lesson, known)
        self._fit_intervals(trial, lesson)

    def past_at(self, origins: Ints) -> Past:
        return self._past.at(origins, run_starts(self._raw, self._settings.target, origins))

    def paths(self, past: Past, parallel_map: ParallelMap) -> Paths:
        settings, units = self._settings, self._units

        def forecast(some: Past) -> Floats:
            return units.sums(self.forecaster.forecasts(some, parallel_map))

        def answers(some: Past) -> tuple[Floats, Floats, Floats]:
            offsets = self._intervals.around(some, settings.levels, self._growth, parallel_map)
            linear = iterated(self._plain, some, settings.horizon, parallel_map)
            return forecast(some), offsets, units.sums(linear)

        sums, offsets, linear = answers(past)
        for rows, bridged in self.gaps.bridged_batches(past):
            sums[rows], offsets[rows], linear[rows] = answers(bridged)
            losses = self._losses.at(past[rows], sums[rows], forecast)
            offsets[rows] = widened(offsets[rows], settings.levels, losses)
        bounds = units.restored(sums[:, None, None] + np.moveaxis(offsets, 1, -1), past.origins)
        return Paths(
            units.restored(sums, past.origins),
            np.moveaxis(bounds, -1, 1),
            units.restored(linear, past.origins),
        )

    def _lesson(self, split: int, parallel_map: ParallelMap) -> Lesson:
        settings = self._settings
        rows, reach = learning_rows(head(self._raw, split), settings.target)
        places, series = np.flatnonzero(reach >= settings.history - 1), self.gaps.filled()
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
        return Lesson(
            past, steps, horizon, settings.theiler, settings.seed, parallel_map, analogues
        )

    def _fit_plain(self, lesson: Lesson, known: Series) -> Lesson:
        """A short autoregression tells whether the series wanders, and fills its gaps."""
        past = lesson.past
        lags = lags_of(past.latest.column, min(SHORT_HISTORY, len(past) // 3))
        self._plain = Linear(lesson, lags)
        if self.recipe.may_wander(past.latest):
            past = replace(past, band=(np.nanmin(known.values[0]), np.nanmax(known.values[0])))
            drift = past.between_folds(past.values([past.latest]))[0]
            if drift > _DRIFTING and not self._plain.favours_levels:
                past = replace(past, wanders=True)
                self._plain = Linear(replace(lesson, past=past), lags)
        self.gaps.learn(replace(lesson, past=past), self._plain)
        if np.isnan(known.values[0]).any():
            # So far each gap held the latest value, which biases the fit to persistence.
            again = replace(lesson, past=replace(past, series=self.gaps.filled()))
            self._plain = Linear(again, lags)
            self.gaps.learn(again, self._plain)
        for name in sorted({term.column for term in self.recipe.long} - {past.latest.column}):
            self._learn_input(lesson, name, len(lags))
        self._past = replace(past, series=self.gaps.filled())
        rows = lesson.analogues
        analogues = self._past.at(rows.origins, rows.starts) if rows else None
        return replace(lesson, past=self._past, analogues=analogues)

    def _learn_input(self, lesson: Lesson, name: str, lags: int) -> None:
        past, column = lesson.past, lesson.past.series.column(name)
        past = replace(past, series=replace(past.series, names=(name,), values=column[None]))
        following = past.at(past.origins + 1, past.starts)
        lesson = replace(lesson, past=past[preferring(self.gaps.whole(following, [past.latest]))])
        self.gaps.learn(lesson, Linear(lesson, lags_of(name, lags)))

    def _fit_forecaster(self, lesson: Lesson, known: Series) -> Past:
        """Returns the origins on which it was tried."""
        steps = self._settings.validated_steps

        def roomy(past: Past, step: int) -> Bools:
            return past.origins + step < group_range(known, past.origins)[1]

        def usable(past: Past, step: int) -> Past:
            """Rows that needed no filling make better fits."""
            least, past = len(past) / 2, past[roomy(past, step)]
            whole = self.gaps.whole(past, self.recipe.selected) & ~self.wild[past.origins + 1]
            return past[preferring(whole, least)]

        def reaching(first: int, last: int, searched: int) -> Lesson:
            rows = lesson.analogues
            analogues = usable(rows.thinned(searched), last) if rows and searched else None
            past, ahead = usable(lesson.past, last), np.arange(first, last + 1)
            return replace(lesson, past=past, steps=ahead, analogues=analogues)

        first, later = reaching(1, 1, self._searched[0]), reaching(2, steps, self._searched[1])
        trial = lesson.past[roomy(lesson.past, steps)].thinned(trial_size(steps))
        self._losses = Losses(self.gaps, self.recipe, trial)
        trial = self.gaps.bridged(trial)
        self.forecaster = Forecaster(first, later, trial, self.recipe, self._settings.horizon)
        return trial

    def _fit_intervals(self, trial: Past, lesson: Lesson) -> None:
        settings, units = self._settings, self._units
        ahead = trial.origins[:, None] + np.arange(1, settings.validated_steps + 1)
        errors = units.actual_sums(trial.origins, ahead) - units.sums(
            self.forecaster.trial_forecasts
        )
        errors[self.wild[ahead]] = np.nan
        # What filled values add is gauged apart, so it must not be counted here too.
        felt = self.gaps.felt(trial, self.recipe.selected, settings.validated_steps)
        errors[~preferring(~felt, _FEWEST_WHOLE_TRIALS)] = np.nan
        terms = trial.telling(self.recipe.selected)
        self._intervals = Intervals(trial, errors, terms, self.gaps, lesson)
        autoregression = self.gaps.fillers[settings.target].coefficients
        response = units.sums(impulse_response(autoregression, settings.horizon))
        self._growth = np.sqrt(np.cumsum(response**2))
