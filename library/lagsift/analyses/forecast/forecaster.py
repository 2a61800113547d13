"""Forecasts one series: decomposes it, fits the models that it can support, and stacks them."""

from typing import Self

import numpy as np

from lagsift.analyses.forecast.combining.ensemble import Ensemble
from lagsift.analyses.forecast.combining.kernel_models import KernelModels
from lagsift.analyses.forecast.combining.known_inputs import KnownInputs
from lagsift.analyses.forecast.combining.lag_models import LagModels
from lagsift.analyses.forecast.combining.smoothers import Smoothers
from lagsift.analyses.forecast.combining.uncertainty import IntervalForecaster, Paths
from lagsift.analyses.forecast.combining.validation import Member, Validation
from lagsift.analyses.forecast.components.calendar import (
    Season,
    periodic,
    suggested_seasons,
    whole_periods,
)
from lagsift.analyses.forecast.components.decomposition import decompose
from lagsift.analyses.forecast.components.regressors import rare_events
from lagsift.analyses.forecast.plan import affordable_history
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.lag_selection.select import select_terms
from lagsift.analyses.plan import MIN_ROWS
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term, newest_first, terms_of
from lagsift.series.scale import Scale
from lagsift.series.series import Series
from lagsift.series.transform import takes_difference, takes_logarithm

FEWEST_FOR_LAGS = 6  # Rows. With fewer, a group gets smoothing whatever was asked for.
_FEWEST_FOR_KERNELS, _FEWEST_FOR_SELECTION = 80, 150

_SEARCHED_ROWS, _PAIRED_TERMS = 2400, 20


class Forecaster:
    """It learns from the first `known` steps of one group, and forecasts from any step."""

    def __init__(self, settings: ForecastSettings, thorough: bool = True) -> None:
        """Unless it is `thorough`, it selects no lags and fits no nonlinear model."""
        self.settings, self._thorough = settings, thorough
        given = settings.max_terms is None
        self._is_seasonal = not given and settings.method in ("auto", "linear", "smoothing")
        """Otherwise it has only its terms to go by."""

    def fit(self, series: Series, known: int, parallel_map: ParallelMap) -> Self:
        settings = self.settings
        self.series, self._known = series, known
        levels, modelled = self._columns()
        summed = takes_difference(settings.transform)
        self.validation = validation = Validation(
            levels, known, settings.horizon, summed, parallel_map
        )
        self._decompose(modelled)
        candidates = self._candidates()
        behind = -min((term.offset for term in candidates), default=0)
        validation.split(
            self.plain.table, behind, settings.sampled_rows or known, settings, self._latest_shift()
        )
        self._smooth()
        self.selected = self._selected(candidates)
        self.lags = LagModels(validation, settings, candidates, self.selected, self.periods)

        members = self._members()
        if max(member.model.reach for member in members) < validation.reach:
            members += Smoothers(validation, 1).fit(self._decompositions).members
        self._inputs = KnownInputs(series, self.lags, self._decompositions, self.suggested)
        self.ensembles = [Ensemble(validation, members)]
        """With the known inputs, if any helps; and last without them."""
        if informed := self._inputs.members(self._adjusted):
            self.ensembles.insert(0, Ensemble(validation, members + informed))
        alpha = self._smoothers.alpha if self._smoothers and not summed else 1.0
        growth = np.sqrt(1 + np.arange(settings.horizon) * alpha**2)
        self._predictors = [
            IntervalForecaster(own, settings.levels).fit(growth, self.selected, settings.theiler)
            for own in self.ensembles
        ]
        return self

    def predict(self, steps: Ints) -> Paths:
        """In the units of the series or, under a transform that takes them, its logarithms."""
        origins, blind = self.validation.origins_at(steps), ~self._informed(steps)
        paths = self._predictors[0].predict(origins)
        if len(self.ensembles) > 1 and blind.any():
            for own, without in zip(paths, self._predictors[1].predict(origins), strict=True):
                own[blind] = without[blind]
        return paths

    def weights(self, step: int) -> list[tuple[Member, Floats]]:
        """Each model's, at each step of the forecast from this one."""
        (informed,) = self._informed(np.array([step]))
        return [
            (member, weights * own)
            for ensemble, own in zip(self.ensembles[::-1], [~informed, informed], strict=False)
            for member, weights in zip(ensemble.members, ensemble.weights, strict=True)
        ]

    @property
    def has_inputs(self) -> bool:
        """Does any model that has weight draw on another column?"""
        return any(member.inputs for member in self.ensembles[0].members)

    def _informed(self, steps: Ints) -> Bools:
        """Origins by steps: do the known inputs reach so far?"""
        return steps[:, None] + np.arange(1, self.settings.horizon + 1) < self._inputs.end

    def _columns(self) -> tuple[Series, Series]:
        """The target's levels; and the columns that are modelled, the others standardised."""
        settings, bounds = self.settings, self.series.group_bounds
        names = (settings.target, *settings.inputs)
        levels = np.array([self.series.column(name) for name in names])
        levels = np.log(levels) if takes_logarithm(settings.transform) else levels
        differences = takes_difference(settings.transform)
        values = np.diff(levels, prepend=np.nan) if differences else levels.copy()
        for column in values[1:]:
            scale = Scale.of(column[: self._known])
            column[:] = scale.clipped(column) if scale.spread else 0.0
        return Series(names[:1], levels[:1], bounds), Series(names, values, bounds)

    def _decompose(self, modelled: Series) -> None:
        settings, length = self.settings, self.series.length + self.validation.reach
        search = self._is_seasonal and settings.seasons is None
        self.suggested = [periodic(period, length) for period in settings.seasons or []]
        if search:
            self.suggested = suggested_seasons(self.series.timeline, length)
        logs = self._is_seasonal and settings.transform is None
        events = rare_events([self.series.column(n) for n in settings.known_inputs], self._known)
        self._decompositions = decompose(
            modelled, self._known, length, self.suggested, search, logs, events
        )
        self.decomposition = self._decompositions["additive"]
        self.plain = self._adjusted = self.decomposition.adjusted("additive", seasonal=False)
        """With its seasons left in."""
        found = (own.effects.seasons for own in self._decompositions.values())
        self.seasons: list[Season] = max(found, key=len)
        self.periods = whole_periods(self.seasons)

    def _latest_shift(self) -> int:
        found = (own.interventions for own in self._decompositions.values())
        return max(own.latest_shift(self._known) or 0 for own in found)

    def _smooth(self) -> None:
        """The smoothers are quick, so it is they that choose the form for the other models."""
        self._smoothers = None
        if self._is_seasonal or len(self.validation.rows) < FEWEST_FOR_LAGS:
            period = max((own for own in self.periods if 2 * own < self._known), default=1)
            self._smoothers = Smoothers(self.validation, period).fit(self._decompositions)
            self._adjusted = self._smoothers.best
            if self._adjusted.form != "additive" and self.validation.latest_shift:
                self.decomposition = self._decompositions["multiplicative"]
                self.plain = self.decomposition.adjusted("multiplicative", seasonal=False)

    def _candidates(self) -> list[Term]:
        settings = self.settings
        terms = newest_first(terms_of(settings.candidates))
        if settings.max_terms is None or not settings.default_history:
            return terms
        present = np.flatnonzero(~np.isnan(self.plain.table.values[: self._known]))
        history = affordable_history(present.size, int(present[-1] - present[0]) + 1)
        history = max(history, settings.method not in ("auto", "smoothing"))
        return [term for term in terms if -term.offset < history]

    def _selected(self, candidates: list[Term]) -> list[Term]:
        settings, table = self.settings, self.plain.table
        if settings.max_terms is None:
            return candidates
        asked = settings.inputs or settings.method not in ("auto", "smoothing")
        fewest = MIN_ROWS if asked else _FEWEST_FOR_SELECTION
        if len(self.validation.rows) < fewest or not (self._thorough or asked) or not candidates:
            return []
        known = Series(
            table.series.names, table.series.values[:, : self._known], np.array([0, self._known])
        )
        scales = {name: Scale.of(known.column(name)) for name in known.names}
        if not scales[settings.target].spread:
            return []
        scales = {name: scale for name, scale in scales.items() if scale.spread}
        return select_terms(
            known,
            Term(settings.target, 1),
            [term for term in candidates if term.column in scales],
            scales,
            theiler=settings.theiler,
            seed=settings.seed,
            max_terms=settings.max_terms,
            rows=_SEARCHED_ROWS,
            paired=_PAIRED_TERMS,
            parallel_map=self.validation.parallel_map,
        )

    def _members(self) -> list[Member]:
        method, lags, rows = self.settings.method, self.lags, len(self.validation.rows)
        smoothers = self._smoothers.members if self._smoothers else []
        if method == "smoothing" or (smoothers and not self._is_seasonal):
            return smoothers
        if method in ("local_linear", "local_constant"):
            return lags.analogues(self.plain)
        if method == "kernel_ridge":
            return KernelModels(lags, self.plain, []).members()
        if method == "linear":
            return self._linear() or smoothers
        members = smoothers + self._linear()
        if rows >= _FEWEST_FOR_KERNELS and self._thorough:
            # Where a smooth map finds nothing nonlinear, analogues do not either.
            kernels = KernelModels(lags, self.plain, members).members()
            members += kernels + (lags.analogues(self.plain) if kernels and lags.selected else [])
        return members

    def _linear(self) -> list[Member]:
        """Of the adjusted series, and of the plain one, whose lags can follow a changing season."""
        lags, view = self.lags, self._adjusted
        differs = self._is_seasonal and (view.form != "additive" or self.seasons)
        members = lags.linear_when_adjusted(view) if differs else []
        if not (members and lags.is_short):
            members += lags.linear(self.plain, lags.own)
        return members + lags.linear_with_inputs(self.plain)
