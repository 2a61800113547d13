"""A smooth global map: kernel ridge regression on Nyström features (Williams & Seeger, 2001).

Small pilot fits choose how far back the kernel looks and how wide it is. They also learn its metric
from their own gradients, as recursive feature machines do (Radhakrishnan et al., 2024).
"""

import math
from collections.abc import Callable, Sequence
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

_PILOT_ROWS, _GRADIENTS = 1600, 600
_SCREENING_CENTRES = 60
_WIDTH = 0.48  # Of a kernel, over the points' RMS distance from their mean. Chosen on the flows.
_WIDENINGS = 0.7, 1.8
_MOST_AXES = 24
_ROWS_FOR_EACH_CENTRE = 3
_NOISE_OF_TERMS = 1e-5  # A variance. On the flows, anything from 1e-6 to 1e-2 does as well.
_JITTER = 1e-10
_LEAST_PENALTY = 3e-14  # For each row. With less, rounding decides a noise-free fit.
_NOISE_FREE = 3e-8  # A penalty for each row. Noise of 3% gives 1e-6 or more.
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
    def of(cls, terms: list[Term], stretch: Floats, values: Floats) -> Self:
        """`stretch` is terms by axes. Of the stretched `values`, the principal axes are kept."""
        points = (values - values.mean(axis=0)) @ stretch
        sizes, axes = np.linalg.eigh(points.T @ points / max(len(points), 1))
        size = _WIDTH * math.sqrt(max(sizes.sum(), 1e-12))
        return cls(terms, np.ascontiguousarray((stretch @ axes[:, ::-1][:, :_MOST_AXES]).T) / size)

    def widened(self, factor: float) -> "Metric":
        return Metric(self.terms, self.projection / factor)


def limits_of(futures: Floats) -> tuple[float, float]:
    margin = _MARGIN * np.ptp(futures)
    return float(futures.min() - margin), float(futures.max() + margin)


class Features:
    """A constant, the terms, and whitened kernels around some of the rows."""

    def __init__(self, metric: Metric, centres: int, seed: int) -> None:
        self.metric, self._most, self._seed = metric, centres, seed

    def fit(self, training: Training) -> Self:
        table, rows, steps, _ = training
        self._table, self.values = table, table.read(rows, self.metric.terms)
        self._points = points = self.values @ self.metric.projection.T
        self._futures = table.futures(rows, steps)
        self.count = count = max(min(self._most, len(rows) // _ROWS_FOR_EACH_CENTRE), 1)
        some = np.random.default_rng(self._seed).permutation(len(rows))[: 6 * count]
        chosen = spread_out(points[some].T.copy(), np.ones(some.size), count)
        self._centres = centres = points[some[chosen]]
        # Distances between far centres lose digits, which could leave the matrix indefinite.
        jitter = _JITTER + count * np.spacing(np.sum(centres**2, axis=1).max())
        gram = rational_quadratic(centres, centres) + jitter * np.eye(count)
        self._whitening = lapack.dtrtri(np.linalg.cholesky(gram), lower=True)[0]
        self._latest = np.array([t == Term(table.target, 0) for t in self.metric.terms], float)
        return self

    def design(self, rows: slice) -> tuple[Floats, Floats]:
        """The features, and the change to fit, so that shrinking leads to the latest value."""
        values, kernels = self.values[rows], rational_quadratic(self._points[rows], self._centres)
        whitened = blas.dtrmm(1.0, self._whitening, kernels.T, lower=True, overwrite_b=True).T
        features = np.hstack([np.ones((len(values), 1)), values, whitened])
        return features, self._futures[rows] - (values @ self._latest)[:, None]

    def damped(self, moments: Moments) -> Moments:
        """As if the terms had a little noise (Bishop, 1995).

        Otherwise a smooth series' linear part rests on its high differences, and diverges when
        it is iterated.
        """
        gram, terms = moments.gram.copy(), np.arange(1, 1 + len(self.metric.terms))
        gram[..., terms, terms] += _NOISE_OF_TERMS * gram[..., :1, 0]
        return moments._replace(gram=gram)

    def model(self, fits: Floats) -> Autoregression:
        """From coefficients that are folds by features by outputs."""
        coefficients, count = np.ascontiguousarray(fits.transpose(0, 2, 1)), self.count
        coefficients[..., 1:-count] += self._latest
        coefficients[..., -count:] = coefficients[..., -count:] @ self._whitening
        limits = limits_of(self._futures)
        terms, no_regressors = self._table.places(self.metric.terms), np.empty((0, 0))
        fit = Map(terms, no_regressors, self.metric.projection, self._centres, coefficients, limits)
        return Autoregression(self._table, fit)


class KernelRidge:
    def __init__(self, features: Features, tuned_steps: int | None = None) -> None:
        """The penalty is the likeliest for the first `tuned_steps`; by default, for all."""
        self._features, self._tuned_steps = features, tuned_steps

    def fit(self, training: Training) -> Self:
        features, self._rows = self._features.fit(training), len(training.rows)
        moments = fold_moments(training.rows.folds, features.design, training.parallel_map)
        self._moments = features.damped(moments)
        gram, cross, squares = self._moments.total()
        tuned = Moments(gram, cross[:, : self._tuned_steps], squares[: self._tuned_steps])
        self._penalty = best_fit(tuned, self._rows).penalty
        return self

    @property
    def is_noise_free(self) -> bool:
        return bool(self._penalty < _NOISE_FREE * self._rows)

    def model(self, factor: float = 1.0) -> Autoregression:
        """With the likeliest penalty times `factor`."""
        penalty = max(self._penalty * factor, _LEAST_PENALTY * self._rows)
        return self._features.model(cross_fit(self._moments, penalty))


class Pilot:
    """A small fit without folds."""

    def __init__(self, features: Features) -> None:
        self._features, self.metric = features, features.metric

    def fit(self, training: Training) -> Self:
        features = self._features.fit(training)
        moments = features.damped(Moments.of(*features.design(slice(None))))
        fit = best_fit(moments, len(training.rows))
        self.model, self.freedom = features.model(fit.coefficients[None]), fit.freedom
        return self

    def learnt_metric(self, power: float) -> Metric:
        """Stretched where the fit's gradient varies, so that idle directions drop out."""
        (terms, projection), centres = self.metric, self.model.map.centres
        values = self._features.values[:: math.ceil(len(self._features.values) / _GRADIENTS)]
        points, spread = values @ projection.T, np.zeros((len(terms), len(terms)))
        slopes = rational_quadratic(points, centres) ** (9 / 8)
        outputs = self.model.map.coefficients[-1, :, -len(centres) :]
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

    def __init__(self, models: Sequence[Model]) -> None:
        self._models, self.reach = models, models[0].reach

    def predict(self, origins: Origins, horizon: int) -> Floats:
        median: Floats = np.median([m.predict(origins, horizon) for m in self._models], axis=0)
        return median


class MetricSearch:
    """Pilot fits to some folds, scored on the others at the horizon that is asked for."""

    def __init__(self, training: Training, error: Callable[[Model], float], seed: int) -> None:
        """`error` must score a model on the `HELD_FOLDS` alone."""
        rows = training.rows[~np.isin(training.rows.folds, HELD_FOLDS)].thinned(_PILOT_ROWS)
        self._training, self._error, self._seed = training._replace(rows=rows), error, seed
        self.ranking: list[tuple[float, Pilot]] = []
        """With their errors, the best first."""

    def gain(self, windows: Sequence[Window]) -> float:
        """The most that kernels add to a linear fit of the same terms, in nats for each row."""
        rows = len(self._training.rows)

        def gain(metric: Metric) -> float:
            features = Features(metric, _SCREENING_CENTRES, self._seed).fit(self._training)
            gram, cross, squares = moments = Moments.of(*features.design(slice(None)))
            line = slice(-features.count)
            linear = best_fit(Moments(gram[line, line], cross[line], squares), rows)
            return (linear.cost - best_fit(moments, rows).cost) / 2

        return (
            max(self._training.parallel_map(gain, [*map(self.metric_of, windows)])) - _LUCK
        ) / rows

    def run(self, windows: Sequence[Window], centres: int) -> None:
        self._try([*map(self.metric_of, windows)], centres)
        self._try([pilot.learnt_metric(0.25) for _, pilot in self.ranking[:2]], centres)
        _, best = self.ranking[0]
        self._try([best.learnt_metric(0.5), *map(best.metric.widened, _WIDENINGS)], centres)

    def metric_of(self, window: Window) -> Metric:
        values = self._training.table.read(self._training.rows, [*window])
        return Metric.of([*window], np.diag([*window.values()]), values)

    def _try(self, metrics: Sequence[Metric], centres: int) -> None:
        def scored(metric: Metric) -> tuple[float, Pilot]:
            pilot = Pilot(Features(metric, centres, self._seed)).fit(self._training)
            return self._error(pilot.model), pilot

        self.ranking += self._training.parallel_map(scored, metrics)
        self.ranking.sort(key=lambda pair: pair[0])
