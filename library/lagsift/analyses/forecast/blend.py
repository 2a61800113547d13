"""The models of a method, weighted by their errors on rows that they were not fitted to."""

from itertools import compress

import numpy as np

from lagsift.analyses.forecast.linear import Linear
from lagsift.analyses.forecast.local import Local
from lagsift.analyses.forecast.past import Lesson, Past
from lagsift.analyses.forecast.radial import Radial
from lagsift.analyses.forecast.recipe import Recipe
from lagsift.analyses.forecast.weights import blend_weights
from lagsift.base.arrays import Floats
from lagsift.base.parallel import ParallelMap

_FEWEST_RADIAL_ROWS = 100
_RECENT_CENTRES = 300
_SELECTED_CENTRES = 150
_LEAST_SHARE = 0.03  # A model with less is not worth its time.
_MARGIN = 0.1


class Blend:
    def __init__(self, lesson: Lesson, recipe: Recipe, trial: Past) -> None:
        """The weights come from the origins of `trial`."""
        method, selected = recipe.method, trial.telling(recipe.selected)
        self._with_linear = method in ("auto", "linear")
        self.linear = Linear(
            lesson, recipe.long if self._with_linear else selected, recipe.selected
        )
        self.local: Local | None = None
        self._models: list[Local | Radial] = []
        if selected and method != "linear":
            self.local = Local(lesson, selected, method, recipe.neighbors)
            self._models.append(self.local)
        if selected and method == "auto" and len(lesson.past) >= _FEWEST_RADIAL_ROWS:
            self._models += self._radials(lesson, recipe)

        futures = lesson.futures(lesson.past)
        self._low, self._high = futures.min(), futures.max()
        members = trial.mapped(self._members, lesson.parallel_map)
        errors = members - lesson.futures(trial)[:, None]
        sizes = [int(self._with_linear), *(len(model.names) for model in self._models)]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        kept = np.bincount(owners, blend_weights(errors).mean(axis=1)) >= _LEAST_SHARE
        kept[0] = True
        self._models = list(compress(self._models, kept[1:]))
        self.names = ["linear"] * sizes[0] + [name for m in self._models for name in m.names]
        self.weights = blend_weights(errors[:, kept[owners]], lesson.doubts * self._with_linear)
        """Members by steps."""
        self._trial, self._trial_members = trial, members[:, kept[owners]]

    def forecasts(self, past: Past, parallel_map: ParallelMap) -> Floats:
        """Origins by steps."""
        members = (
            self._trial_members if past is self._trial else past.mapped(self._members, parallel_map)
        )
        forecasts: Floats = np.sum(members * self.weights, axis=1)
        return forecasts

    def _radials(self, lesson: Lesson, recipe: Recipe) -> list[Radial]:
        linear = self.linear.forecasts(lesson.past, lesson.parallel_map)
        recent, selected = map(lesson.past.telling, (recipe.recent, recipe.selected))
        radials = [Radial(lesson, linear, recent, "radial_recent", _RECENT_CENTRES)]
        if selected != recent:
            radials += [Radial(lesson, linear, selected, "radial", _SELECTED_CENTRES)]
        sketches = list(lesson.parallel_map(Radial.sketch, radials))
        for radial, sketch in zip(radials, sketches, strict=True):
            radial.fit(sketch)
        return radials

    def _members(self, past: Past) -> Floats:
        """Origins by members by steps. None strays far past both the linear one and the data."""
        linear = self.linear.predict(past)
        members = [linear[None]] * self._with_linear
        members += [model.predict(past, linear) for model in self._models]
        margin = _MARGIN * (self._high - self._low)
        low, high = np.minimum(linear, self._low) - margin, np.maximum(linear, self._high) + margin
        return np.concatenate(members).clip(low, high).transpose(1, 0, 2)
