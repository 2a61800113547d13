"""Does a source say anything of a target that a regression does not? (Granger, 1969)

Each lag has F-tests of nested sets of its basis functions, and all the lags together have Granger's
linear one. Simes' rule with weights (Benjamini & Hochberg, 1997) makes one p-value of them. The
variances allow for noise of varying size (White, 1980), for autocorrelated residuals (Bartlett,
1935) and for groups that share times.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, fdtrc

from lagsift.analyses.network.design import RIDGE, Regression
from lagsift.base.arrays import Floats, Ints

NESTED = np.array([1, 3, 5, 6])
"""The numbers of functions that are tested together. The last is an interaction."""

# The shares of the level. Most links are close to linear, and most lags are short.
_OF_NESTED = np.array([0.67, 0.15, 0.13, 0.05])
_OF_ALL_LAGS = 0.1
_LAG_DECAY = 1.5
_TYPICAL_LEVEL = 0.005  # At which the tests of different numbers of functions are compared.
_DRIFTS = 0.3  # Less would change a variance by under a tenth.
_CLEAR = 2.0  # Standard errors, by which a variance must exceed the usual one to replace it.


class Evidence(NamedTuple):
    p_value: float
    """Of all the lags."""
    profile: Floats
    """The information in each lag alone."""
    strongest: int
    """The place in `profile` of the lag with the strongest evidence."""
    together: float
    """The information in all the lags together, in a linear model."""
    inflation: float
    """The variance of the strongest lag's estimate, over the usual one."""


class _FTests(NamedTuple):
    p_values: Floats
    chi_squared: Floats
    information: Floats
    inflation: Floats


def granger_tests(model: Regression, functions: Floats) -> list[Evidence]:
    """`functions` is sources by lags by degrees by rows."""
    sources, lags, _, rows = functions.shape
    left = model.residualise(functions.reshape(-1, rows)).reshape(functions.shape)
    each, together = _f_tests(model, left, NESTED), _f_tests(model, left[:, :, 0], np.array([lags]))

    p_values = np.hstack([each.p_values.reshape(sources, -1), together.p_values])
    weights = np.append(_weights(lags) * (1 - _OF_ALL_LAGS), _OF_ALL_LAGS)[p_values.argsort()]
    simes = np.min(np.sort(p_values) / weights.cumsum(axis=1), axis=1, initial=1)
    excess = each.chi_squared - critical_values(lags, _TYPICAL_LEVEL)
    profiles = np.take_along_axis(each.information, excess.argmax(axis=2, keepdims=True), axis=2)
    return [
        Evidence(
            p_value,
            profiles[own, :, 0],
            lag,
            together.information[own, 0],
            each.inflation[own, lag, 0],
        )
        for own, (p_value, lag) in enumerate(
            zip(simes.tolist(), excess.max(axis=2).argmax(axis=1).tolist(), strict=True)
        )
    ]


@lru_cache(64)
def critical_values(lags: int, level: float) -> Floats:
    """Lags by nested sets: the chi-squared that each needs, for this level over them all."""
    values: Floats = chdtri(NESTED, level * _weights(lags))
    return values


@lru_cache(64)
def _weights(lags: int) -> Floats:
    shares = (np.arange(lags) + 2.0) ** -_LAG_DECAY
    return np.outer(shares / shares.sum(), _OF_NESTED)


def _f_tests(model: Regression, left: Floats, counts: Ints) -> _FTests:
    """For each stack of residualised functions, the tests of its first `counts`."""
    *_, count, rows = left.shape
    gram = left @ left.mT + 100 * RIDGE * rows * np.eye(count)
    orthonormal = np.linalg.inv(np.linalg.cholesky(gram)) @ left
    squares = (orthonormal.reshape(-1, rows) @ model.residuals).reshape(-1, *left.shape[1:-1]) ** 2
    inflation = _inflation(model, orthonormal)
    unexplained = np.maximum(1 - squares.cumsum(axis=-1)[..., counts - 1], RIDGE)
    freedom = np.maximum(model.freedom - counts, 1)
    chi_squared = (squares / inflation).cumsum(axis=-1)[..., counts - 1] / unexplained * freedom
    p_values = np.where(model.freedom > counts, fdtrc(counts, freedom, chi_squared / counts), 1)
    information = np.maximum(-np.log(unexplained * (1 + counts / freedom)) / 2, 0)
    return _FTests(p_values, chi_squared, information, inflation)


def _inflation(model: Regression, functions: Floats) -> Floats:
    """The variance of each function's product with the residuals, over the usual one."""
    size, squares = max(model.size, 1), functions**2
    sizes = model.residuals**2 * size - model.rows
    excess = squares @ sizes
    variance = sizes @ sizes / size * (np.vecdot(squares, squares) - 1 / size)
    inflation: Floats = 1 + np.maximum(excess, 0) * (excess**2 > _CLEAR**2 * variance)
    if model.autocorrelations.any():
        spectrum = 1 + np.fft.rfft(model.autocorrelations).real
        power = np.abs(np.fft.rfft(functions)) ** 2
        inflation *= np.maximum(power @ spectrum / (power.sum(axis=-1) + RIDGE), 1)
    # Where the target and the function both drift, the tails are Dickey and Fuller's.
    if (drift := model.design.drift_share(model.orthonormal[1])) > _DRIFTS:
        inflation *= 1 + drift**2 * model.design.drift_share(functions)
    return inflation * model.design.clusters.design_effects(model.residuals, functions)
