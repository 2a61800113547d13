"""Which kernel ridge models are fitted: none, unless pilot fits show that they can compete."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lagsift.analyses.forecast.combining.lag_models import NONLINEAR_PRIOR, LagModels
from lagsift.analyses.forecast.combining.validation import Member
from lagsift.analyses.forecast.components.decomposition import Adjusted
from lagsift.analyses.forecast.models.interpolant import fit_interpolant
from lagsift.analyses.forecast.models.nystrom import (
    HELD_FOLDS,
    Features,
    KernelRidge,
    Median,
    MetricSearch,
    Pilot,
    Window,
)
from lagsift.analyses.forecast.tasks import evenly
from lagsift.analyses.forecast.windows import Model, lags_of
from lagsift.base.arrays import Ints
from lagsift.series.rows import Term, newest_first

# All of these were chosen on the flows, and on the long series.
_MEMORIES = 1.5, 3.5, 8, 18, 40  # Steps over which a lag's weight in the kernel falls by e.
_UNIFORM_LAGS = 18
_RECENT_LAGS, _RECENT_WEIGHT = 12, 0.3  # Of the target, beside the terms of other columns.
# In nats for each row, over a linear fit to the same terms.
_NONLINEAR_GAIN, _DETERMINISTIC_GAIN = 0.01, 0.25
_CLEARLY_BETTER, _HOPELESS = 0.93, 1.25  # A pilot's error, over the best other model's.
_DOMINANT_PRIOR = 10.0
_CENTRES_FOR_EACH_PARAMETER = 5  # Of the pilot's effective ones.
# Times the likeliest penalty. Iterating compounds a bias, but averages out noise.
_PENALTY_FACTORS = 0.04, 0.6, 10
_STRIDE = 3  # How many steps a noisy map is also iterated by.

_PILOT_ORIGINS, _PILOT_FORECASTS = 240, 3000
_PILOT_CENTRES, _DETERMINISTIC_PILOT_CENTRES = 100, 250
_KERNEL_WORK = 1.5e9  # Rows times centres squared.
_FEWEST_CENTRES, _MOST_CENTRES = 200, 800
_MAPS, _DOMINANT_MAPS, _ROWS_OF_ALL_MAPS = 2, 4, 20_000
_MOST_ROWS = 12_000
_INTERPOLATED_ROWS, _MOST_TO_INTERPOLATE = 2400, 5000


@dataclass
class KernelModels:
    lags: LagModels
    view: Adjusted
    rivals: Sequence[Member]
    """With none, the kernels are fitted whatever the pilots show."""

    def members(self) -> list[Member]:
        lags, members = self.lags, []
        if windows := self._own_windows():
            members += self._members(windows, 1, ())
        if lags.inputs:
            terms = dict.fromkeys(self._terms_of_later_steps(), 1.0)
            recent = dict.fromkeys(lags.own[:_RECENT_LAGS], _RECENT_WEIGHT)
            members += self._members([terms, recent | terms], lags.direct_steps, lags.inputs)
        return members

    def _own_windows(self) -> list[Window]:
        """The selected terms, and then pasts that fade ever more slowly."""
        own = self.lags.own
        chosen = [term for term in self.lags.selected if term in own]
        windows = [dict.fromkeys(chosen, 1.0)] if chosen else []
        for memory in () if self.lags.is_given else _MEMORIES:
            window = {t: math.exp(t.offset / memory) for t in own if -t.offset < 3 * memory}
            if window and (len(windows) < 2 or len(window) > len(windows[-1])):
                windows.append(window | {t: 0.5 for t in chosen if t not in window and memory < 4})
        if uniform := self._uniform_window:
            windows.append(uniform)
        return windows

    @property
    def _uniform_window(self) -> Window:
        """Consecutive lags of equal weight, which suit a flow."""
        lags = lags_of(self.lags.settings.target, _UNIFORM_LAGS)
        is_open = not self.lags.is_given and self.lags.own[:_UNIFORM_LAGS] == lags
        return dict.fromkeys(lags, 1.0) if is_open else {}

    def _terms_of_later_steps(self) -> list[Term]:
        """For a later target, what another column says of it comes that much later."""
        lags, shifts = self.lags, range(min(self.lags.direct_steps, _RECENT_LAGS))
        later = {t.shifted(by) for t in lags.selected if t.column in lags.inputs for by in shifts}
        return newest_first({*lags.selected, *(later & {*lags.candidates})})

    def _members(self, windows: list[Window], steps: int, inputs: tuple[str, ...]) -> list[Member]:
        lags, validation = self.lags, self.lags.validation
        search, ratio = self._search(windows, steps, inputs)
        if ratio > _HOPELESS:
            return []
        pilots, dominant = [pilot for _, pilot in search.ranking], ratio < _CLEARLY_BETTER
        most = max(_ROWS_OF_ALL_MAPS // len(validation.rows), _MAPS + 1)
        count = min(most, _DOMINANT_MAPS) if dominant else _MAPS
        is_iterated = dominant and steps == 1 and validation.steps > _STRIDE and not inputs
        fitted = _STRIDE if is_iterated else steps
        fits = [self._fit(own, n, fitted, dominant, steps) for n, own in enumerate(pilots[:count])]
        median = self._iterated(fits) if is_iterated else Median([fit.model() for fit in fits])
        prior = 0 if inputs else (_DOMINANT_PRIOR if dominant else NONLINEAR_PRIOR) * lags.trust
        priors: dict[Model, float] = {median: prior}
        if not inputs and fits[0].is_noise_free and (interpolant := self._interpolant(search)):
            priors[interpolant] = prior
        elif steps < lags.direct_steps:
            direct = self._fit(pilots[0], 0, lags.direct_steps, dominant).model()
            priors[direct] = NONLINEAR_PRIOR * lags.trust
        return [
            validation.member("kernel_ridge", m, self.view, p, inputs) for m, p in priors.items()
        ]

    def _search(
        self, windows: list[Window], steps: int, inputs: tuple[str, ...]
    ) -> tuple[MetricSearch, float]:
        """With its best error over the best rival's, which is infinite if nothing is nonlinear."""
        validation, held = self.lags.validation, self._some_origins()
        held = held[np.isin(validation.origins.folds[held], HELD_FOLDS)]
        training, seed = validation.training(self.view, steps), self.lags.settings.seed
        search = MetricSearch(training, lambda model: self._error(model, held), seed)
        gain = search.gain(windows[::2] if len(windows) > 2 else windows)
        if gain < _NONLINEAR_GAIN and self.rivals:
            return search, math.inf
        is_deterministic = gain > _DETERMINISTIC_GAIN
        search.run(windows, _DETERMINISTIC_PILOT_CENTRES if is_deterministic else _PILOT_CENTRES)
        rivals = (m.validated[held, : steps if inputs else None] for m in self.rivals)
        best_rival = min((validation.error(paths, held) for paths in rivals), default=math.inf)
        return search, search.ranking[0][0] / best_rival

    def _interpolant(self, search: MetricSearch) -> Model | None:
        validation, window = self.lags.validation, self._uniform_window
        if not window or len(validation.rows) > _MOST_TO_INTERPOLATE:
            return None
        rows = validation.with_early_rows(validation.rows, window).thinned(_INTERPOLATED_ROWS)
        return fit_interpolant(validation.training(self.view, 1, rows), search.metric_of(window))

    def _fit(
        self, pilot: Pilot, number: int, steps: int, dominant: bool, tuned_steps: int | None = None
    ) -> KernelRidge:
        validation = self.lags.validation
        rows = validation.with_early_rows(validation.rows.thinned(_MOST_ROWS), pilot.metric.terms)
        needed = int(_CENTRES_FOR_EACH_PARAMETER * pilot.freedom) if dominant else 0
        affordable = min(math.isqrt(int(_KERNEL_WORK / len(rows))), _MOST_CENTRES)
        centres = min(max(needed, _FEWEST_CENTRES), affordable)
        features = Features(pilot.metric, centres, self.lags.settings.seed + number)
        return KernelRidge(features, tuned_steps).fit(validation.training(self.view, steps, rows))

    def _iterated(self, fits: list[KernelRidge]) -> Median:
        """Step by step and, as that compounds noise, also a few steps at a time."""
        parallel_map, some = self.lags.validation.parallel_map, self._some_origins()
        errors = parallel_map(
            lambda own: self._error(fits[0].model(own).iterated(1), some), _PENALTY_FACTORS
        )
        factor = _PENALTY_FACTORS[int(np.argmin([*errors]))]
        strides = [1] if fits[0].is_noise_free else [1, _STRIDE]
        models = parallel_map(lambda fit: fit.model(factor), fits)
        return Median([model.iterated(stride) for model in models for stride in strides])

    def _some_origins(self) -> Ints:
        validation = self.lags.validation
        count = max(_PILOT_ORIGINS, _PILOT_FORECASTS // validation.steps)
        return evenly(len(validation.origins), count)

    def _error(self, model: Model, some: Ints) -> float:
        validation = self.lags.validation
        origins = validation.origins[some]
        return validation.error(
            validation.forecast(model, self.view, origins, validation.steps, map), some
        )
