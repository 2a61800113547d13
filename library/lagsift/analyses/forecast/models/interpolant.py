"""Kernel interpolation (Casdagli, 1989): a kernel around every row, for a series without noise."""

import numpy as np
from scipy.linalg import lapack

from lagsift.analyses.forecast.kernels.maps import Map, rational_quadratic
from lagsift.analyses.forecast.models.linear import Autoregression
from lagsift.analyses.forecast.models.nystrom import Metric, limits_of
from lagsift.analyses.forecast.windows import FOLDS, Training
from lagsift.base.arrays import Floats

_PENALTY = 1e-9  # Chosen on the flows.


def fit_interpolant(training: Training, metric: Metric) -> Autoregression:
    """Of the next change. The first of the metric's terms must be the latest value."""
    table, rows, _, parallel_map = training
    values, futures = table.read(rows, metric.terms), table.futures(rows, 1)
    points, changes = values @ metric.projection.T, futures[:, 0] - values[:, 0]

    def without(fold: int) -> Floats:
        own, heights = rows.folds != fold, np.zeros(len(rows))
        gram = rational_quadratic(points[own], points[own])
        gram[np.diag_indices_from(gram)] += _PENALTY
        _, solution, failed = lapack.dposv(gram.T, changes[own], overwrite_a=True)
        heights[own] = 0.0 if failed else solution
        return heights

    coefficients = np.zeros((FOLDS + 1, 1, 1 + len(metric.terms) + len(rows)))
    coefficients[..., 1] = 1.0
    coefficients[:, 0, -len(rows) :] = [*parallel_map(without, range(FOLDS + 1))]
    terms, no_regressors = table.places(metric.terms), np.empty((0, 0))
    fit = Map(terms, no_regressors, metric.projection, points, coefficients, limits_of(futures))
    return Autoregression(table, fit)
