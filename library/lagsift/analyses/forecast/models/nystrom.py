"""A smooth global map: kernel ridge regression on Nyström features (Williams & Seeger, 2001).

Small pilot fits choose how far back the kernel looks and how wide it is. They also learn its metric
from their own gradients, as recursive feature machines do (Radhakrishnan et al., 2024).
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import blas, lapack

from lagsift.analyses.forecast.kernels.maps import Map, rational_quadratic, spread_out
from lagsift.analyses.forecast.models.linear import Autoregression
from lagsift.analyses.forecast.ridge import Moments, best_fit, cross_fit, fold_moments
from lagsift.analyses.forecast.windows import FOLDS, Model, Origins, Training
from lagsift.base.arrays import Floats
from lagsift.series.rows import Term

HELD_FOLDS = 1, FOLDS - 1

_PILOT_ROWS = 1600
_WIDTH = 0.6  # Of a kernel, over the points' RMS distance from their mean. Chosen on the flows.
_MOST_AXES = 24
_ROWS_FOR_EACH_CENTRE = 3
_JITTER = 1e-10
_MARGIN = 0.2  # Of the range, beyond which no forecast goes.
_LUCK = 5.0  # Nats of marginal likelihood, which a linear series seldom gives the kernels.
_TINY = 1e-100

Window = dict[Term, float]
"""Terms, with their first weights in the metric."""


class Metric(NamedTuple):
    terms: list[Term]
    projection: Floats
    """Axes by terms. Along these axes, a kernel has unit width."""

    @classmethod
    def of(cls, terms: list[Term], stretch: Floats, values: Floats, width: float = _WIDTH) -> Self:
        """`stretch` is terms by axes. Of the stretched `values`, the principal axes are kept."""
        points = (values - values.mean(axis=0)) @ stretch
        sizes, axes = np.linalg.eigh(points.T @ points / max(len(points), 1))
        size = width * math.sqrt(max(sizes.sum(), 1e-12))
        return cls(terms, np.ascontiguousarray((stretch @ axes[:, ::-1][:, :_MOST_AXES]).T) / size)

    def widened(self, factor: float) -> "Metric":
        return Metric(self.terms, self.projection / factor)


class KernelRidge:
    """Linear in the terms, plus kernels around `centres` of the rows."""

    def __init__(
        self,
        metric: Metric,
        centres: int,
        seed: int,
        folds: bool = True,
        undersmoothing: float = 1.0,
    ) -> None:
        """`undersmoothing` multiplies the likeliest penalty. A pilot fit has no `folds`."""
        self._undersmoothing = undersmoothing
        self.metric, self._count, self._seed, self._folds = metric, centres, seed, folds

    def fit(self, training: Training) -> Self:
        table, rows, steps, parallel_map = training
        terms, projection = self.metric
        self._values = values = table.read(rows, terms)
        points, futures = values @ projection.T, table.futures(rows, steps)
        count = max(min(self._count, len(rows) // _ROWS_FOR_EACH_CENTRE), 1)
        some = np.random.default_rng(self._seed).permutation(len(rows))[: 6 * count]
        centres = points[some[spread_out(points[some].T.copy(), np.ones(some.size), count)]]
        # Distances between far centres lose digits, which could leave the matrix indefinite.
        jitter = _JITTER + count * np.spacing(np.sum(centres**2, axis=1).max())
        gram = rational_quadratic(centres, centres) + jitter * np.eye(count)
        mixing = lapack.dtrtri(np.linalg.cholesky(gram), lower=True)[0]
        # What is fitted is the change, so that shrinking leads to the latest value.
        latest = np.array([term == Term(table.target, 0) for term in terms], float)

        def design(own: slice) -> tuple[Floats, Floats]:
            kernels = rational_quadratic(points[own], centres).T
            mixed = blas.dtrmm(1.0, mixing, kernels, lower=True, overwrite_b=True).T
            features = np.hstack([np.ones((len(mixed), 1)), values[own], mixed])
            return features, futures[own] - (values[own] @ latest)[:, None]

        if self._folds:
            moments = fold_moments(rows.folds, design, parallel_map)
            fits = cross_fit(
                moments, best_fit(moments.total(), len(rows)).penalty * self._undersmoothing
            )
        else:
            gram, cross, squares = moments = Moments.of(*design(slice(None)))
            fit, line = best_fit(moments, len(rows)), slice(-count)
            linear = best_fit(Moments(gram[line, line], cross[line], squares), len(rows))
            fits, self.gain = fit.coefficients[None], (linear.cost - fit.cost) / 2
        coefficients = np.ascontiguousarray(fits.transpose(0, 2, 1))
        coefficients[..., 1:-count] += latest
        coefficients[..., -count:] = coefficients[..., -count:] @ mixing
        margin, places = _MARGIN * np.ptp(futures), table.places(terms)
        limits = float(futures.min() - margin), float(futures.max() + margin)
        self._fit = Autoregression(
            table, Map(places, np.empty((0, 0)), projection, centres, coefficients, limits)
        )
        self.reach = self._fit.reach
        return self

    def predict(self, origins: Origins, horizon: int) -> Floats:
        return self._fit.predict(origins, horizon)

    def learnt_metric(self, power: float) -> Metric:
        """Stretched where the fit's gradient varies, so that idle directions drop out."""
        (terms, projection), centres = self.metric, self._fit.map.centres
        values = self._values[:: math.ceil(len(self._values) / 600)]
        points, spread = values @ projection.T, np.zeros((len(terms), len(terms)))
        slopes = rational_quadratic(points, centres) ** (9 / 8)
        outputs = self._fit.map.coefficients[-1, :, -len(centres) :]
        for heights in outputs[:: math.ceil(len(outputs) / 4)]:
            pulls = slopes @ (heights[:, None] * centres) - (slopes @ heights)[:, None] * points
            gradients = (pulls - pulls.mean(axis=0)) @ projection
            gradients /= np.sqrt(np.linalg.norm(gradients, axis=1, keepdims=True) + _TINY)
            spread += gradients.T @ gradients / (np.sum(gradients**2) + _TINY)
        sizes, axes = np.linalg.eigh(spread)
        stretch = axes * (sizes.clip(0) / max(sizes[-1], _TINY) + 1e-5) ** power
        return Metric.of(terms, stretch, values)


class Median:
    """Of several models' forecasts, so that one that runs astray does no harm."""

    def __init__(self, models: Sequence[KernelRidge]) -> None:
        self._models, self.reach = models, models[0].reach

    def predict(self, origins: Origins, horizon: int) -> Floats:
        median: Floats = np.median([m.predict(origins, horizon) for m in self._models], axis=0)
        return median


class Pilot(NamedTuple):
    error: float
    model: KernelRidge


class MetricSearch:
    """Pilot fits to some folds, scored on the others at the horizon that is asked for."""

    def __init__(self, training: Training, error: Callable[[Model], float], seed: int) -> None:
        """`error` must score a model on the `HELD_FOLDS` alone."""
        rows = training.rows[~np.isin(training.rows.folds, HELD_FOLDS)].thinned(_PILOT_ROWS)
        self._training, self._error, self._seed = training._replace(rows=rows), error, seed
        self.pilots: list[Pilot] = []
        """The best first."""

    def gain(self, windows: Sequence[Window]) -> float:
        """The most that kernels add to a linear fit of the same terms, in nats for each row."""
        rows = len(self._training.rows)
        fits = self._training.parallel_map(partial(self._fitted, 60), self._metrics(windows))
        return max(fit.gain - _LUCK for fit in fits) / rows

    def run(self, windows: Sequence[Window], centres: int) -> None:
        self._try(self._metrics(windows), centres)
        self._try([pilot.model.learnt_metric(0.25) for pilot in self.pilots[:2]], centres)
        best = self.pilots[0].model
        self._try([best.learnt_metric(0.5), *map(best.metric.widened, (0.5, 2))], centres)

    def _metrics(self, windows: Sequence[Window]) -> list[Metric]:
        table, rows = self._training.table, self._training.rows
        return [Metric.of([*w], np.diag([*w.values()]), table.read(rows, [*w])) for w in windows]

    def _fitted(self, centres: int, metric: Metric) -> KernelRidge:
        return KernelRidge(metric, centres, self._seed, folds=False).fit(self._training)

    def _try(self, metrics: Sequence[Metric], centres: int) -> None:
        self.pilots += self._training.parallel_map(partial(self._pilot, centres), metrics)
        self.pilots.sort(key=lambda pilot: pilot.error)

    def _pilot(self, centres: int, metric: Metric) -> Pilot:
        model = self._fitted(centres, metric)
        return Pilot(self._error(model), model)
