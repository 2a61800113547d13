"""Forecasts one series: decomposes it, fits the models that it can support, and stacks them."""

from dataclasses import replace
from typing import Self

import numpy as np

from lagsift.analyses.forecast.calendar import Season, periodic, suggested_seasons
from lagsift.analyses.forecast.decomposition import Decomposition, Form
from lagsift.analyses.forecast.ensemble import Ensemble, Paths
from lagsift.analyses.forecast.linear import fit_arx
from lagsift.analyses.forecast.members import LagModels
from lagsift.analyses.forecast.plan import SHORT_HISTORY, affordable_history
from lagsift.analyses.forecast.regressors import make_regressors
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.smoothing import Drift, Smoothing
from lagsift.analyses.forecast.validation import Member, Validation
from lagsift.analyses.forecast.windows import lags_of, padded
from lagsift.analyses.lag_selection.select import select_terms
from lagsift.analyses.plan import MIN_ROWS
from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term, newest_first, terms_of
from lagsift.series.scale import Scale
from lagsift.series.series import Series
from lagsift.series.transform import takes_difference, takes_logarithm

# The prior weight of each smoother is its drift's times its form's. Chosen on M3.
_DRIFTS: dict[Drift, float] = {"none": 0.17, "half": 0.38, "full": 0.45}
_FORMS: dict[Form, float] = {"additive": 0.3, "multiplicative": 0.6, "log": 0.1}
FEWEST_FOR_LAGS = 6  # Rows. With fewer, a group gets smoothing whatever was asked for.
_FEWEST_FOR_A_DRIFT = 5
_FEWEST_FOR_SELECTION = 150
_CYCLES_FOR_SEASONAL_LAGS = 8  # With fewer, what is left of one cycle tells of the others.
_FEWEST_FOR_INPUTS = 12

_SEARCHED_ROWS, _PAIRED_TERMS = 3000, 20


class Forecaster:
    """It learns from the first `known` steps of one group, and forecasts from any step."""

    def __init__(self, settings: ForecastSettings, thorough: bool = True) -> None:
        """Unless it is `thorough`, it selects no lags and fits no nonlinear model."""
        self._settings, self._thorough = settings, thorough

    def fit(self, series: Series, known: int, parallel_map: ParallelMap) -> Self:
        settings = self._settings
        self._series, self._known = series, known
        self._inputs_end, self._drifts = 0, list[Member]()
        levels, modelled = self._columns()
        summed = takes_difference(settings.transform)
        self.validation = Validation(levels, known, settings.horizon, summed, parallel_map)
        self._length = series.length + self.validation.reach
        self._decompose(modelled)
        candidates = self._candidates()
        behind = -min((term.offset for term in candidates), default=0)
        self.validation.split(
            self.plain.table, behind, settings.sampled_rows or known, settings.seed
        )
        self.selected = self._selected(candidates)
        self.lags = LagModels(self.validation, settings, candidates, self.selected)

        members = self._members()
        self.ensembles = [Ensemble(self.validation, members)]
        if informed := self._members_with_known_inputs():
            self.ensembles.insert(0, Ensemble(self.validation, members + informed))
        growth = np.sqrt(1 + np.arange(settings.horizon) * (1 if summed else self._alpha) ** 2)
        for ensemble in self.ensembles:
            ensemble.fit_intervals(settings.levels, growth, self.selected, settings.theiler)
        return self

    def predict(self, steps: Ints) -> Paths:
        """In the units of the series or, under a transform that takes them, its logarithms."""
        origins = self.validation.origins_at(steps)
        values, bounds = self.ensembles[0].predict(origins)
        if len(self.ensembles) > 1:
            ahead = steps[:, None] + np.arange(1, self._settings.horizon + 1)
            blind = ahead >= self._inputs_end
            if blind.any():
                without = self.ensembles[1].predict(origins)
                values[blind], bounds[blind] = without.values[blind], without.bounds[blind]
        return Paths(values, bounds)

    def weights(self, step: int) -> list[tuple[Member, Floats]]:
        """Each model's, at each step of the forecast from this one."""
        informed = step + np.arange(1, self._settings.horizon + 1) < self._inputs_end
        return [
            (member, weights * own)
            for ensemble, own in zip(self.ensembles[::-1], [~informed, informed], strict=False)
            for member, weights in zip(ensemble.members, ensemble.weights, strict=True)
        ]

    def with_each_drift(self, steps: Ints, values: Floats) -> list[Floats]:
        """The forecast `values`, had all its smoothers had no drift, half of it, or all of it."""
        origins, horizon = self.validation.origins_at(steps), self._settings.horizon
        if self._thorough or len(self._drifts) < len(_DRIFTS) or self._inputs_end:
            return [values] * len(_DRIFTS)
        return [self.validation.forecast(m.model, m.view, origins, horizon) for m in self._drifts]

    def _columns(self) -> tuple[Series, Series]:
        """The target's levels; and the columns that are modelled, the others standardised."""
        settings, bounds = self._settings, self._series.group_bounds
        names = (settings.target, *settings.inputs)
        levels = np.array([self._series.column(name) for name in names])
        levels = np.log(levels) if takes_logarithm(settings.transform) else levels
        differences = takes_difference(settings.transform)
        values = np.diff(levels, prepend=np.nan) if differences else levels.copy()
        for column in values[1:]:
            scale = Scale.of(column[: self._known])
            column[:] = scale.clipped(column) if scale.spread else 0.0
        return Series(names[:1], levels[:1], bounds), Series(names, values, bounds)

    def _decompose(self, modelled: Series) -> None:
        settings, length = self._settings, self._length
        self._free = settings.max_terms is not None and settings.method in (
            "auto",
            "linear",
            "smoothing",
        )
        search = self._free and settings.seasons is None
        seasons = [periodic(period, length) for period in settings.seasons or []] * self._free
        if search:
            seasons = suggested_seasons(self._series.timeline, length)
        self.suggested = seasons
        self.parts = parts = Decomposition(modelled, self._known, length).fit(seasons, search)
        self.plain = parts.adjusted("additive", seasonal=False)
        self._decompositions: dict[Form, Decomposition] = {"additive": parts}
        values = modelled.values[0, : self._known]
        least = np.nanmin(values)
        if self._free and settings.transform is None and 0 <= least < np.nanmax(values):
            logs = Decomposition(
                modelled, self._known, length, 0 if least else -np.nanmean(values) / 10
            )
            again = search and not parts.effects.seasons
            logs.fit(seasons if again else parts.tried, again)
            self._decompositions |= {"multiplicative": logs, "log": logs}
        found = max((d.effects.seasons for d in self._decompositions.values()), key=len)
        self.seasons: list[Season] = found
        whole = [int(s.period) for s in found if s.period % 1 == 0 and not s.day]
        self.periods = whole
        self._alpha = 1.0

    def _candidates(self) -> list[Term]:
        settings, present = (
            self._settings,
            np.flatnonzero(~np.isnan(self.plain.table.values[: self._known])),
        )
        terms = newest_first(terms_of(settings.candidates))
        if settings.max_terms is None or not settings.default_history:
            return terms
        history = affordable_history(present.size, int(present[-1] - present[0]) + 1)
        history = max(history, settings.method not in ("auto", "smoothing"))
        return [term for term in terms if -term.offset < history]

    def _selected(self, candidates: list[Term]) -> list[Term]:
        settings, table = self._settings, self.plain.table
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
        method, lags, members = self._settings.method, self.lags, list[Member]()
        self._best = self.plain
        if len(self.validation.rows) < FEWEST_FOR_LAGS and not self._free:
            return self._smoothers()
        if self._free:
            smoothers = self._smoothers()
            self._best = self.validation.best(smoothers).view
            form = max(smoothers, key=lambda member: member.prior).view
            self._drifts = [member for member in smoothers if member.view is form]
            members += smoothers * (method != "linear")
        if method in ("auto", "linear") and lags.candidates:
            adjusted = self._free and (self._best.form != "additive" or bool(self.seasons))
            if adjusted:
                members += lags.linear(self._best, self._lags_when_adjusted())
            if not (adjusted and lags.is_short and self._lags_when_adjusted()):
                members += lags.linear(self.plain, lags.own)
            members += lags.linear_with_inputs(self.plain)
        enough = len(self.validation.rows) >= 4 * MIN_ROWS and self._thorough
        if method == "kernel_ridge" or (method == "auto" and enough):
            kernels = lags.kernels(self.plain, members)
            members += kernels + (
                lags.analogues(self.plain) if kernels and method == "auto" and lags.selected else []
            )
        return members + (lags.analogues(self.plain) if method.startswith("local") else [])

    def _smoothers(self) -> list[Member]:
        fitting = [period for period in self.periods if 2 * period < self._known]
        period, members = max(fitting, default=1), []
        drifts: dict[Drift, float] = (
            _DRIFTS if self.validation.known_values.size >= _FEWEST_FOR_A_DRIFT else {"none": 1.0}
        )
        forms = {form: _FORMS[form] for form in self._decompositions}
        if not self.seasons and "multiplicative" in forms:
            forms["additive"] += forms.pop("multiplicative")
        for form, share in forms.items():
            view = self._decompositions[form].adjusted(form)
            for drift, weight in drifts.items():
                model = Smoothing(drift, period).fit(view.table)
                name, prior = (
                    "theta" if drift == "half" else "smoothing",
                    share * weight / sum(forms.values()),
                )
                members.append(self.validation.member(name, model, view, prior))
                self._alpha = model.alpha if len(members) == 1 else self._alpha
        return members

    def _lags_when_adjusted(self) -> list[Term]:
        few = [s.period for s in self.seasons if s.period * _CYCLES_FOR_SEASONAL_LAGS > self._known]
        return [term for term in self.lags.own if 2 - term.offset < min(few, default=np.inf)]

    def _members_with_known_inputs(self) -> list[Member]:
        """An ARX model, which also says which inputs matter; then the rest, less their effects."""
        series, validation, known = self._series, self.validation, self._known
        columns = {
            name: padded(series.column(name), self._length) for name in self._settings.known_inputs
        }
        columns = {name: own for name, own in columns.items() if not np.isnan(own[known:]).all()}
        if not columns or len(validation.rows) < _FEWEST_FOR_INPUTS:
            return []
        target, period = self._best.table.values[:known], min(self.periods, default=1)
        regressors = make_regressors(columns, series.categories, target, period)
        if self.seasons:
            regressors = regressors.with_season(self.parts.effects.fitted / self.plain.spreads[0])
        near = [
            t
            for t in self.lags.own
            if min((2 - t.offset) % p for p in [*self.periods, 1000]) < 3
            or t.offset > -SHORT_HISTORY
        ]
        terms, training = (
            near or lags_of(self._settings.target, 1),
            validation.training(self.plain, 1),
        )
        model, gains = fit_arx(training, terms, regressors)
        used = regressors.useful(gains)
        if not used:
            return []
        if len(used) < len(columns):
            regressors = regressors.of_only(used)
            model, _ = fit_arx(training, terms, regressors)
        self._inputs_end = min(np.flatnonzero(~np.isnan(columns[name]))[-1] + 1 for name in used)
        smoothers = []
        for form in {"additive", self._best.form}:
            parts = replace(self._decompositions[form])
            view = parts.fit(self._decompositions[form].tried, False, regressors).adjusted(form)
            smoother = Smoothing("none", max(self.periods, default=1)).fit(view.table)
            smoothers.append(validation.member("smoothing", smoother, view, 1.0))
        view = validation.best(smoothers).view
        members = [
            validation.member("linear", model, self.plain, 1.0),
            *self.lags.linear(view, self._lags_when_adjusted()),
        ]
        method = self._settings.method
        members = members * (method != "smoothing") + smoothers * (method != "linear")
        return [member._replace(inputs=used) for member in members]
