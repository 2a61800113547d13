"""Which models draw on the inputs that are known ahead, and which of those inputs they take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lagsift.analyses.forecast.combining.lag_models import LagModels
from lagsift.analyses.forecast.combining.validation import Member, best_of
from lagsift.analyses.forecast.components.calendar import Season, whole_periods
from lagsift.analyses.forecast.components.decomposition import Adjusted, Decomposition, Form
from lagsift.analyses.forecast.components.regressors import make_regressors, regression_effects
from lagsift.analyses.forecast.components.seasons import find_seasons
from lagsift.analyses.forecast.models.linear import fit_arx
from lagsift.analyses.forecast.models.smoothing import fit_smoothing
from lagsift.analyses.forecast.plan import SHORT_HISTORY
from lagsift.analyses.forecast.windows import lags_of, padded
from lagsift.base.arrays import Floats
from lagsift.series.rows import Term
from lagsift.series.series import Series

_FEWEST_ROWS = 12
_AROUND_A_SEASON = 3


@dataclass
class KnownInputs:
    """An ARX model, which also says which inputs matter; then the rest, less their effects."""

    series: Series
    lags: LagModels
    decompositions: Mapping[Form, Decomposition]
    suggested: Sequence[Season]

    def members(self, adjusted: Adjusted) -> list[Member]:
        """None if no input helps. `end` is then 0, and otherwise where the first of them ends."""
        validation, settings, self.end = self.lags.validation, self.lags.settings, 0
        additive, known = self.decompositions["additive"], validation.known
        columns = {n: padded(self.series.column(n), additive.length) for n in settings.known_inputs}
        columns = {name: own for name, own in columns.items() if not np.isnan(own[known:]).all()}
        if not columns or len(validation.rows) < _FEWEST_ROWS:
            return []
        target = adjusted.table.values[:known]
        hidden = self._hidden_seasons(columns, target) if settings.seasons is None else []
        periods = [*self.lags.periods, *whole_periods(hidden)]
        regressors = make_regressors(
            columns, self.series.categories, target, min(periods, default=1)
        )
        # Special days may be the inputs' doing, so they stay in.
        plain = additive.adjusted("additive", seasonal=False, days=False)
        if additive.effects.seasons:
            regressors = regressors.with_season(additive.effects.fitted / plain.spreads[0])
        training, terms = validation.training(plain, 1), self._terms(periods)
        model, gains = fit_arx(training, terms, regressors)
        if not (used := regressors.useful(gains)):
            return []
        if len(used) < len(columns):
            regressors = regressors.of_only(used)
            model, _ = fit_arx(training, terms, regressors)
        self.end = min(int(np.flatnonzero(~np.isnan(columns[name]))[-1]) + 1 for name in used)

        smoothers = []
        for form in sorted({"additive", adjusted.form}):
            without = self.decompositions[form]
            view = replace(without).fit([*hidden, *without.tried], False, regressors).adjusted(form)
            (smoother,) = fit_smoothing(view.table, ["none"], max(periods, default=1))
            smoothers.append(validation.member("smoothing", smoother, view, 1.0))
        seasons = [*hidden, *(season for season in additive.effects.seasons if not season.day)]
        linear = [validation.member("linear", model, plain._replace(seasons=seasons), 1.0)]
        linear += self.lags.linear_when_adjusted(best_of(smoothers).view)
        by_method = {"linear": linear, "smoothing": smoothers}
        return [m._replace(inputs=used) for m in by_method.get(settings.method, linear + smoothers)]

    def _hidden_seasons(self, columns: Mapping[str, Floats], target: Floats) -> list[Season]:
        """Those that show only when the inputs' effects are taken out."""
        additive = self.decompositions["additive"]
        regressors = make_regressors(columns, self.series.categories, target, period=1)
        effects, _ = regression_effects(regressors, target, additive.tried)
        found = find_seasons(target - effects[: target.size], self.suggested, additive.length)
        tried = {season.period for season in additive.tried if not season.day}
        return [season for season in found if not season.day and season.period not in tried]

    def _terms(self, periods: Sequence[int]) -> list[Term]:
        """The recent lags, and those around each multiple of a season."""
        terms = [
            term
            for term in self.lags.own
            if -term.offset < SHORT_HISTORY
            or any((2 - term.offset) % period < _AROUND_A_SEASON for period in periods)
        ]
        return terms or lags_of(self.lags.settings.target, 1)
