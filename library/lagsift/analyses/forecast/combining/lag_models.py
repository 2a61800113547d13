"""Which models of lagged values are fitted, and to which terms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lagsift.analyses.forecast.combining.stacking import stack
from lagsift.analyses.forecast.combining.validation import Member, Validation
from lagsift.analyses.forecast.components.decomposition import Adjusted
from lagsift.analyses.forecast.models.analogues import Analogues
from lagsift.analyses.forecast.models.linear import fit_linear
from lagsift.analyses.forecast.models.nystrom import (
    HELD_FOLDS,
    KernelRidge,
    Median,
    Metric,
    MetricSearch,
)
from lagsift.analyses.forecast.plan import MOST_ANALOGUES
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.tasks import evenly
from lagsift.analyses.forecast.windows import Model
from lagsift.series.rows import Term, newest_first

# Prior weights, beside about 1 for all of smoothing, when there are many rows.
_LINEAR, _NONLINEAR, _DETERMINISTIC = 1.0, 0.2, 10.0
_ON_CHANGES = 0.7  # Of the linear prior, the rest being on levels. Chosen on the long series.
_ROWS_FOR_HALF_THE_PRIOR = 300
_ROWS_FOR_EACH_DIRECT_STEP = 15  # With fewer, the folds of a direct fit share too many futures.
_MEMORIES = 1.5, 3.5, 8, 18, 40  # Steps over which a lag's weight in the kernel falls by e.
# In nats for each row, over a linear fit to the same terms.
_NONLINEAR_GAIN, _DETERMINISTIC_GAIN = 0.01, 0.25
_UNDERSMOOTHING = 0.1  # Iterating compounds a bias, but averages out noise. Chosen on the flows.
_CLEARLY_BETTER, _HOPELESS = 0.93, 1.25  # A pilot's error, over the best other model's.
_SHORT = 150  # Rows. On M3, more linear models than one add nothing.
_CYCLES_FOR_SEASONAL_LAGS = 8
_RECENT = 12
_LAGS_OF_INPUTS = 100

_PILOT_ORIGINS, _MOST_MAPS = 80, 5
_KERNEL_WORK = 1.5e9  # Rows times centres squared.
_MOST_CENTRES, _MOST_KERNEL_ROWS = 800, 12_000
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
        self.is_short = len(validation.rows) < _SHORT
        self.analogue_model: Analogues | None = None
        rows = len(validation.rows)
        self._trust = min(rows / _ROWS_FOR_HALF_THE_PRIOR, 3) ** 2
        self._direct = min(validation.steps, max(rows // _ROWS_FOR_EACH_DIRECT_STEP, 1))
        self._given = self.settings.max_terms is None
        if self._given and self.inputs:
            self._direct, self.own = validation.horizon, []

    def linear(self, view: Adjusted, terms: list[Term]) -> list[Member]:
        """Iterated, and fitted directly to each step."""
        return [
            m
            for steps in sorted({1, 1 if self.is_short else self._direct})
            if terms
            for m in self._linear(view, terms, steps, ())
        ]

    def linear_when_adjusted(self, view: Adjusted) -> list[Member]:
        """With few cycles, what is left of one tells of the others: no lag may span such a season."""
        known = self.validation.known
        rare = [s.period for s in view.seasons if s.period * _CYCLES_FOR_SEASONAL_LAGS > known]
        return self.linear(view, [t for t in self.own if 2 - t.offset < min(rare, default=np.inf)])

    def linear_with_inputs(self, view: Adjusted) -> list[Member]:
        others = [term for term in self.candidates if term.column in self.inputs]
        terms = newest_first({*self.own, *others[:_LAGS_OF_INPUTS], *self.selected})
        return self._linear(view, terms, self._direct, self.inputs) if self.inputs else []

    def kernels(self, view: Adjusted, rivals: list[Member]) -> list[Member]:
        """Only where pilot fits show that they can stand beside the `rivals`."""
        members = []
        if windows := self._windows():
            members += self._kernels(view, windows, 1, rivals, ())
        if self.inputs:
            terms = self._moving_with_the_step()
            recent = dict.fromkeys(self.own[:_RECENT], 0.3)
            windows = [dict.fromkeys(terms, 1.0), recent | dict.fromkeys(terms, 1.0)]
            members += self._kernels(view, windows, self._direct, rivals, self.inputs)
        return members

    def analogues(self, view: Adjusted) -> list[Member]:
        validation, settings, members = self.validation, self.settings, []
        terms = self.selected or self.candidates[:1]
        direct = self._direct if settings.method == "auto" or self.inputs else 1
        fits = [(terms, steps, self.inputs) for steps in sorted({direct, self._direct})]
        if self.inputs and self.own and settings.method != "auto":
            # Other columns cannot be iterated, so the later steps need a fit without them.
            fits.append(([term for term in terms if term in self.own] or self.own[:1], 1, ()))
        for terms, steps, inputs in fits:
            most = min(MOST_ANALOGUES >> max(len(terms) - 8, 0), 2 * _MOST_DIRECT_VALUES // steps)
            rows = validation.candidates.thinned(max(most, len(validation.rows)))
            model = Analogues(
                terms, settings.method if "local" in settings.method else "auto", settings.neighbors
            )
            model.fit(validation.training(view, steps, rows), settings.theiler)
            if len(model.names) > 1:
                origins = validation.origins
                sizes = origins.mapped(model.each_size, steps, validation.parallel_map)
                actual = validation.following(origins, view.table.values)[:, None, :steps]
                errors = sizes[..., : actual.shape[2]] - actual
                weights = stack(errors, validation.weights, model.weights[:, 0], validation.counts)
                own = np.flatnonzero(weights.any(axis=0))
                model.weights[:, own] = weights[:, own]
            self.analogue_model = self.analogue_model or model
            name = model.names[int(model.weights[:, 0].argmax())]
            members.append(validation.member(name, model, view, _NONLINEAR * self._trust, inputs))
        return members

    def _linear(
        self, view: Adjusted, terms: list[Term], steps: int, inputs: tuple[str, ...]
    ) -> list[Member]:
        rows = self.validation.rows.thinned(_MOST_DIRECT_VALUES // steps)
        models = fit_linear(
            self.validation.training(view, steps, rows), terms, self.selected, self.periods
        )
        prior = 0 if inputs else _LINEAR * self._trust
        shares = 1 - _ON_CHANGES, _ON_CHANGES
        return [
            self.validation.member("linear", model, view, prior * share, inputs)
            for model, share in zip(models, shares, strict=False)
        ]

    def _windows(self) -> list[dict[Term, float]]:
        """The selected terms, and then pasts that fade ever more slowly."""
        chosen = [term for term in self.selected if term in self.own]
        windows = [dict.fromkeys(chosen, 1.0)] * bool(chosen)
        if self._given:
            return windows
        for memory in _MEMORIES:
            near = [term for term in self.own if -term.offset < 3 * memory]
            window = {term: math.exp(term.offset / memory) for term in near}
            if window and (not windows or len(window) > len(windows[-1]) or len(windows) == 1):
                windows.append(window | {t: 0.5 for t in chosen if t not in window and memory < 4})
        return windows

    def _moving_with_the_step(self) -> list[Term]:
        """For a later target, what another column says of it comes that much later."""
        others = [term for term in self.selected if term.column in self.inputs]
        later = {term.shifted(steps) for term in others for steps in range(min(self._direct, 12))}
        return newest_first({*self.selected, *(later & {*self.candidates})})

    def _kernels(
        self,
        view: Adjusted,
        windows: list[dict[Term, float]],
        steps: int,
        rivals: list[Member],
        inputs: tuple[str, ...],
    ) -> list[Member]:
        validation, seed = self.validation, self.settings.seed
        some = evenly(len(validation.origins), 3 * max(_PILOT_ORIGINS, 1000 // validation.steps))
        some = some[np.isin(validation.origins.folds[some], HELD_FOLDS)]

        def error(model: Model) -> float:
            paths = validation.forecast(
                model, view, validation.origins[some], validation.steps, map
            )
            return validation.error(paths, some)

        search = MetricSearch(validation.training(view, steps), error, seed)
        gain = search.gain(windows[::2] if len(windows) > 2 else windows)
        if gain < _NONLINEAR_GAIN and rivals:
            return []
        search.run(windows, centres=250 if gain > _DETERMINISTIC_GAIN else 100)
        reached = [m.validated[some, : steps if inputs else None] for m in rivals]
        ratio = search.pilots[0].error / min(
            (validation.error(own, some) for own in reached), default=np.inf
        )
        if ratio > _HOPELESS:
            return []
        strong = ratio < _CLEARLY_BETTER
        rows = validation.rows.thinned(_MOST_KERNEL_ROWS)
        centres = min(int(math.sqrt(_KERNEL_WORK / len(rows))), _MOST_CENTRES if strong else 200)

        def fitted(metric: Metric, number: int, steps: int) -> KernelRidge:
            training = validation.training(view, steps, rows)
            return KernelRidge(
                metric,
                centres,
                seed + number,
                undersmoothing=_UNDERSMOOTHING if strong and steps == 1 < validation.steps else 1,
            ).fit(training)

        best = [pilot.model.metric for pilot in search.pilots[: _MOST_MAPS if strong else 2]]
        models = [fitted(metric, number, steps) for number, metric in enumerate(best)]
        prior = 0 if inputs else (_DETERMINISTIC if strong else _NONLINEAR) * self._trust
        members = [validation.member("kernel_ridge", Median(models), view, prior, inputs)]
        if steps < self._direct:
            direct = fitted(best[0], 0, self._direct)
            members.append(
                validation.member("kernel_ridge", direct, view, _NONLINEAR * self._trust)
            )
        return members
