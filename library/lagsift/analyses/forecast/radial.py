"""A radial basis network that corrects the linear forecast."""

from collections.abc import Sequence

import numpy as np

from lagsift.analyses.forecast.bumps import Bumps, place_centres
from lagsift.analyses.forecast.past import Lesson, Past
from lagsift.analyses.forecast.ridge import by_fold, cross_fit, fold_moments
from lagsift.analyses.forecast.sketch import Sketch, huber_weights, matrix_power
from lagsift.base.arrays import Floats
from lagsift.series.rows import Term

_ROWS_FOR_EACH_CENTRE = 4
_SKETCH_ROWS = 2500
_SKETCH_STEPS = 4
_LINEAR_STRETCH = 0.2


class Radial:
    """Its axes are the terms and the linear forecast, which brings in the long lags."""

    def __init__(
        self, lesson: Lesson, linear: Floats, terms: Sequence[Term], name: str, centres: int
    ) -> None:
        self.names, self._terms, self._lesson = [name], terms, lesson
        self._random = np.random.default_rng(lesson.seed)
        self._count = min(centres, len(linear) // _ROWS_FOR_EACH_CENTRE)
        self._sketched = np.unique(np.linspace(0, lesson.steps.size - 1, _SKETCH_STEPS, dtype=int))
        axes = self._axes(lesson.past, linear)
        self._mean = axes.mean(axis=0)
        axes -= self._mean
        # A smooth series lies along one direction. Whitening halfway lets the others be seen.
        self._whitening = matrix_power(axes.T @ axes, -0.25, floor=1e-3)
        self._points = axes @ self._whitening
        self._misses = lesson.futures(lesson.past) - linear

    def sketch(self) -> Sketch:
        rows, steps = self._random.permutation(len(self._points))[:_SKETCH_ROWS], self._sketched
        recency = [1 / (1 - term.offset) for term in self._terms] + [_LINEAR_STRETCH] * steps.size
        return Sketch(
            self._points[rows],
            self._misses[rows][:, steps],
            self._lesson.steps[steps],
            guess=np.linalg.inv(self._whitening) * recency,
            count=max(self._count // 3, min(self._count, 50)),
            random=self._random,
        )

    def fit(self, sketch: Sketch) -> None:
        """More centres go where the sketch did badly, and its worst rows count for less."""
        lesson, points, misses, count = self._lesson, self._points, self._misses, self._count
        parts = lesson.parallel_map(
            lambda rows: sketch.errors(points[rows], misses[rows, self._sketched]),
            lesson.past.chunks(),
        )
        errors, metric = np.concatenate(list(parts)), sketch.bumps.metric
        self._bumps = Bumps(metric, place_centres(points, metric, errors, count, self._random))
        weights = huber_weights(errors)

        def design(rows: slice) -> tuple[Floats, Floats]:
            return self._bumps.features(points[rows]) * weights[rows], misses[rows] * weights[rows]

        fits = cross_fit(fold_moments(lesson, design), len(points), lesson.steps).coefficients
        self._on_bumps = self._bumps.mixing @ fits[:, :count]
        self._on_points, self._constants = fits[:, count:-1], fits[:, -1]

    def predict(self, past: Past, linear: Floats) -> Floats:
        """One member by origins by steps."""
        points = (self._axes(past, linear) - self._mean) @ self._whitening
        curved = by_fold(self._bumps.at(points), self._on_bumps, past.folds)
        flat = by_fold(points, self._on_points, past.folds) + self._constants[past.folds]
        forecasts: Floats = linear + flat + curved
        return forecasts[None]

    def _axes(self, past: Past, linear: Floats) -> Floats:
        return np.hstack([past.shapes(self._terms), linear[:, self._sketched] - past.level()])
