"""Which models draw on the inputs that are known ahead, and which of those inputs they take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lagsift.analyses.forecast.combining.lag_models import LagModels
from lagsift.analyses.forecast.combining.validation import Member, best_of
from lagsift.analyses.forecast.components.decomposition import Adjusted, Decomposition, Form
from lagsift.analyses.forecast.components.regressors import Regressors, make_regressors
from lagsift.analyses.forecast.models.linear import fit_arx
from lagsift.analyses.forecast.models.smoothing import fit_smoothing
from lagsift.analyses.forecast.plan import SHORT_HISTORY
from lagsift.analyses.forecast.windows import lags_of, padded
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
    periods: Sequence[int]

    def members(self, adjusted: Adjusted) -> list[Member]:
        """None if no input helps. `end` is then 0, and otherwise where the first of them ends."""
        validation, settings, self.end = self.lags.validation, self.lags.settings, 0
        additive = self.decompositions["additive"]
        columns = {n: padded(self.series.column(n), additive.length) for n in settings.known_inputs}
        columns = {
            n: own for n, own in columns.items() if not np.isnan(own[validation.known :]).all()
        }
        if not columns or len(validation.rows) < _FEWEST_ROWS:
            return []
        target, period = adjusted.table.values[: validation.known], min(self.periods, default=1)
        regressors = make_regressors(columns, self.series.categories, target, period)
        # Special days may be the inputs' doing, so they stay in.
        plain = additive.adjusted("additive", seasonal=False, days=False)
        if additive.effects.seasons:
            regressors = regressors.with_season(additive.effects.fitted / plain.spreads[0])
        training, terms = validation.training(plain, 1), self._terms()
        model, gains = fit_arx(training, terms, regressors)
        if not (used := regressors.useful(gains)):
            return []
        if len(used) < len(columns):
            regressors = regressors.of_only(used)
            model, _ = fit_arx(training, terms, regressors)
        self.end = min(int(np.flatnonzero(~np.isnan(columns[name]))[-1]) + 1 for name in used)
        smoothers = [
            self._smoother(form, regressors) for form in sorted({"additive", adjusted.form})
        ]
        linear = [validation.member("linear", model, plain, 1.0)]
        linear += self.lags.linear_when_adjusted(best_of(smoothers).view)
        by_method = {"linear": linear, "smoothing": smoothers}
        return [m._replace(inputs=used) for m in by_method.get(settings.method, linear + smoothers)]

    def _terms(self) -> list[Term]:
        """The recent lags, and those around each multiple of a season."""
        terms = [
            term
            for term in self.lags.own
            if -term.offset < SHORT_HISTORY
            or any((2 - term.offset) % period < _AROUND_A_SEASON for period in self.periods)
        ]
        return terms or lags_of(self.lags.settings.target, 1)

    def _smoother(self, form: Form, regressors: Regressors) -> Member:
        without = self.decompositions[form]
        view = replace(without).fit(without.tried, False, regressors).adjusted(form)
        (model,) = fit_smoothing(view.table, ["none"], max(self.periods, default=1))
        return self.lags.validation.member("smoothing", model, view, 1.0)
