"""Which linear and analogue models are fitted, and to which terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lagsift.analyses.forecast.combining.stacking import stack
from lagsift.analyses.forecast.combining.validation import Member, Validation
from lagsift.analyses.forecast.components.decomposition import Adjusted
from lagsift.analyses.forecast.models.analogues import Analogues
from lagsift.analyses.forecast.models.linear import fit_linear
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.tasks import MOST_ANALOGUES
from lagsift.series.rows import Term, newest_first

# Prior weights, beside about 1 for all of smoothing, when there are many rows.
_LINEAR_PRIOR, NONLINEAR_PRIOR = 1.0, 0.2
_ON_CHANGES = 0.7  # Of the linear prior, the rest being on levels. Chosen on the long series.
_ROWS_FOR_THE_PRIOR = 300
_ROWS_FOR_EACH_DIRECT_STEP = 15  # With fewer, the folds of a direct fit share too many futures.
_SHORT = 150  # Rows. On M3, more linear models than one add nothing.
_CYCLES_FOR_SEASONAL_LAGS = 8

_LAGS_OF_INPUTS = 100
_MOST_DIRECT_VALUES = 2_000_000


@dataclass
class LagModels:
    """`candidates` and `selected` run from the newest."""

    validation: Validation
    settings: ForecastSettings
    candidates: list[Term]
    selected: list[Term]
    periods: Sequence[int] = ()

    def __post_init__(self) -> None:
        validation, target = self.validation, self.settings.target
        self.own = [term for term in self.candidates if term.column == target]
        self.inputs = tuple(sorted({term.column for term in self.selected} - {target}))
        self.is_given = self.settings.max_terms is None
        self.analogue_model: Analogues | None = None
        rows = len(validation.rows)
        self.is_short = rows < _SHORT
        self.trust = min(rows / _ROWS_FOR_THE_PRIOR, 3) ** 2
        """What the rows multiply the prior weights by."""
        self.direct_steps = min(validation.steps, max(rows // _ROWS_FOR_EACH_DIRECT_STEP, 1))
        """How many steps can be fitted directly."""
        if self.is_given and self.inputs:
            self.direct_steps, self.own = min(validation.horizon, validation.most_steps), []

    def linear(self, view: Adjusted, terms: list[Term]) -> list[Member]:
        """Iterated, and fitted directly to each step."""
        routes = sorted({1, 1 if self.is_short else self.direct_steps}) if terms else []
        return [member for steps in routes for member in self._linear(view, terms, steps, ())]

    def linear_when_adjusted(self, view: Adjusted) -> list[Member]:
        """With few cycles, what is left of one tells of the others, so no lag may span it."""
        known = self.validation.known
        rare = [s.period for s in view.seasons if s.period * _CYCLES_FOR_SEASONAL_LAGS > known]
        return self.linear(view, [t for t in self.own if 2 - t.offset < min(rare, default=np.inf)])

    def linear_with_inputs(self, view: Adjusted) -> list[Member]:
        others = [term for term in self.candidates if term.column in self.inputs]
        terms = newest_first({*self.own, *others[:_LAGS_OF_INPUTS], *self.selected})
        return self._linear(view, terms, self.direct_steps, self.inputs) if self.inputs else []

    def analogues(self, view: Adjusted) -> list[Member]:
        terms, is_auto = self.selected or self.candidates[:1], self.settings.method == "auto"
        routes = {self.direct_steps} if is_auto or self.inputs else {1, self.direct_steps}
        members = [self._analogues(view, terms, steps, self.inputs) for steps in sorted(routes)]
        if self.inputs and self.own and not is_auto:
            # Other columns cannot be iterated, so the later steps need a fit without them.
            own = [term for term in terms if term in self.own] or self.own[:1]
            members.append(self._analogues(view, own, 1, ()))
        return members

    def _analogues(
        self, view: Adjusted, terms: list[Term], steps: int, inputs: tuple[str, ...]
    ) -> Member:
        validation, settings = self.validation, self.settings
        most = min(MOST_ANALOGUES >> max(len(terms) - 8, 0), 2 * _MOST_DIRECT_VALUES // steps)
        rows = validation.candidates.thinned(max(most, len(validation.rows)))
        training = validation.training(view, steps, validation.with_early_rows(rows, terms))
        model = Analogues(terms, settings.method, settings.neighbors).fit(
            training, settings.theiler
        )
        if len(model.names) > 1:
            origins = validation.origins
            sizes = origins.mapped(model.each_size, steps, validation.parallel_map)
            actual = validation.following(origins, view.table.values)[:, None, :steps]
            errors = sizes[..., : actual.shape[2]] - actual
            weights = stack(errors, validation.weights, model.weights[:, 0], validation.counts)
            measured = np.flatnonzero(weights.any(axis=0))
            model.weights[:, measured] = weights[:, measured]
        self.analogue_model = self.analogue_model or model
        name = model.names[int(model.weights[:, 0].argmax())]
        return validation.member(name, model, view, NONLINEAR_PRIOR * self.trust, inputs)

    def _linear(
        self, view: Adjusted, terms: list[Term], steps: int, inputs: tuple[str, ...]
    ) -> list[Member]:
        rows = self.validation.rows.thinned(_MOST_DIRECT_VALUES // steps)
        models = fit_linear(
            self.validation.training(view, steps, rows), terms, self.selected, self.periods
        )
        prior = 0 if inputs else _LINEAR_PRIOR * self.trust
        shares = 1 - _ON_CHANGES, _ON_CHANGES
        return [
            self.validation.member("linear", model, view, prior * share, inputs)
            for model, share in zip(models, shares, strict=False)
        ]
