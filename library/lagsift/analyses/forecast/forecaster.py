"""Forecasts of every step: iterated, direct, or a mixture, as their errors decide."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from lagsift.analyses.forecast.blend import Blend
from lagsift.analyses.forecast.linear import Linear
from lagsift.analyses.forecast.past import Lesson, Past
from lagsift.analyses.forecast.plan import MOST_SHIFTS
from lagsift.analyses.forecast.recipe import Recipe
from lagsift.analyses.forecast.weights import blend_weights
from lagsift.base.arrays import Floats
from lagsift.base.parallel import ParallelMap

_MOST_DIRECT_VALUES = 500_000


class Forecaster:
    def __init__(
        self, first: Lesson, later: Lesson, trial: Past, recipe: Recipe, horizon: int
    ) -> None:
        """`later` has the steps after the first that can be validated, as `trial` allows."""
        self.first = Blend(first, recipe, trial)
        self._iterated: list[Blend | Linear] = []
        if recipe.draws_only_on(trial.latest.column):
            self._iterated.append(self.first)
            if recipe.method == "auto" and horizon > 1:
                self._iterated.append(self.first.linear)

        every = replace(first, steps=np.append(first.steps, later.steps))
        validated = every.steps.size
        later = replace(later, past=later.past.thinned(_MOST_DIRECT_VALUES // validated))
        # Steps that have the same terms share one fit.
        runs = groupby(later.steps.tolist(), lambda step: recipe.later(min(step - 1, MOST_SHIFTS)))
        self._direct = [
            Blend(replace(later, steps=np.array([*steps])), own, trial) for own, steps in runs
        ]

        routes = self._routes(trial, first.parallel_map, validated)
        self._weights = np.zeros((routes.shape[1], horizon))
        self._weights[0] = 1.0
        errors = routes - every.futures(trial)[:, None]
        self._weights[:, 1:validated] = blend_weights(errors, every.doubts)[:, 1:]
        self.trial_forecasts = np.sum(routes * self._weights[:, :validated], axis=1)

    def forecasts(self, past: Past, parallel_map: ParallelMap) -> Floats:
        """Origins by steps."""
        routes = self._routes(past, parallel_map, self._weights.shape[1])
        forecasts: Floats = np.sum(routes * self._weights, axis=1)
        return forecasts

    def _routes(self, past: Past, parallel_map: ParallelMap, steps: int) -> Floats:
        """Origins by routes by steps. The direct route comes last, and is 0 past its last step."""
        routes = [iterated(model, past, steps, parallel_map) for model in self._iterated]
        first = routes[0][:, :1] if routes else self.first.forecasts(past, parallel_map)
        direct = np.hstack(
            [first, *(blend.forecasts(past, parallel_map) for blend in self._direct)]
        )
        return np.stack([*routes, np.pad(direct, [(0, 0), (0, steps - direct.shape[1])])], axis=1)


def iterated(model: Blend | Linear, past: Past, steps: int, parallel_map: ParallelMap) -> Floats:
    """Origins by steps, with each forecast taken as the next value."""
    for _ in range(steps):
        past = past.then(model.forecasts(past, parallel_map))
    return past.ahead
