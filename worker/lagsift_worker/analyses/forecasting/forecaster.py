"""Forecasts of every step: iterated, direct, or a mixture, as their errors decide."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lagsift_core.arrays import Floats
from lagsift_worker.analyses.forecasting.blend import Blend
from lagsift_worker.analyses.forecasting.past import Lesson, Past
from lagsift_worker.analyses.forecasting.recipe import Recipe
from lagsift_worker.analyses.forecasting.weights import blend_weights
from lagsift_worker.chunks import ChunkMap

_MOST_DIRECT_VALUES = 500_000


class Forecaster:
    def __init__(
        self,
        lesson: Lesson,
        direct: Past,
        trial: Past,
        recipe: Recipe,
        validated: int,
        horizon: int,
    ) -> None:
        """The origins of `direct` and `trial` have `validated` known steps ahead of them."""
        self._horizon = horizon
        self.first = Blend(lesson, recipe, trial)
        self._iterated: list[Callable[[Past], Floats]] = []
        if all(term.column == trial.latest.column for term in recipe.selected):
            self._iterated.append(self.first.predict)
            if recipe.method == "auto" and horizon > 1:
                self._iterated.append(self.first.linear.predict)
        self._direct = None
        steps = np.arange(1, validated + 1)
        if validated > 1:
            past = direct.thinned(_MOST_DIRECT_VALUES // validated)
            self._direct = Blend(replace(lesson, past=past, steps=steps[1:]), recipe, trial)

        routes = self._routes(trial, lesson.each, validated)
        futures = replace(lesson, steps=steps).futures(trial)
        self._weights = np.zeros((routes.shape[1], horizon))
        self._weights[0] = 1.0
        self._weights[:, 1:validated] = blend_weights(routes - futures[:, None])[:, 1:]
        self.trial_forecasts = np.sum(routes * self._weights[:, :validated], axis=1)

    def predict(self, past: Past, each: ChunkMap) -> Floats:
        """Origins by steps."""
        forecasts: Floats = np.sum(self._routes(past, each, self._horizon) * self._weights, axis=1)
        return forecasts

    def _routes(self, past: Past, each: ChunkMap, steps: int) -> Floats:
        """Origins by routes by steps. The direct route is 0 past its last step."""
        routes = [iterated(predict, past, steps, each) for predict in self._iterated]
        if self._direct or not routes:
            first = routes[0][:, :1] if routes else past.mapped(self.first.predict, each)
            later = past.mapped(self._direct.predict, each) if self._direct else first[:, :0]
            routes.append(
                np.pad(np.hstack([first, later]), ((0, 0), (0, steps - 1 - later.shape[1])))
            )
        return np.stack(routes, axis=1)


def iterated(predict: Callable[[Past], Floats], past: Past, steps: int, each: ChunkMap) -> Floats:
    """Origins by steps, with each forecast taken as the next value."""
    for _ in range(steps):
        past = past.then(past.mapped(predict, each))
    return past.ahead
