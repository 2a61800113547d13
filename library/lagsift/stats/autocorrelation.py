"""The autocorrelation of a column with gaps and groups."""

from itertools import pairwise

import numpy as np

from lagsift.base.arrays import Floats, Ints

_FEW_LAGS = 24


def first_lag_under(level: float, values: Floats, group_bounds: Ints, max_lag: int) -> int | None:
    """The first lag at which the autocorrelation is `level` or less. It is usually an early one."""
    for lags in sorted({min(_FEW_LAGS, max_lag), max_lag}):
        if (under := np.flatnonzero(autocorrelation(values, group_bounds, lags) <= level)).size:
            return int(under[0])
    return None


def autocorrelation(values: Floats, group_bounds: Ints, max_lag: int) -> Floats:
    """Lags 0 to `max_lag`, from pairs of present values in one group; NaN where there is none.

    Without gaps or groups this is the textbook estimator, which divides every lag by N.
    """
    present = ~np.isnan(values)
    signals = np.where(present, values - values.mean(where=present), 0.0), present.astype(float)
    sums = np.zeros((2, max_lag + 1))
    for first, end in pairwise(group_bounds.tolist()):
        lags = min(end - first, max_lag + 1)
        sums[:, :lags] += [_lagged_products(signal[first:end], lags) for signal in signals]
    products, pairs = sums[0], np.rint(sums[1])
    covariance = products / np.where(pairs > 0, pairs, np.nan)
    correlation: Floats = covariance / covariance[0] * (1 - np.arange(max_lag + 1) / values.size)
    return correlation


def _lagged_products(signal: Floats, lags: int) -> Floats:
    if lags <= _FEW_LAGS + 1:
        return np.correlate(np.append(signal, np.zeros(lags - 1)), signal)
    size = 1 << (signal.size + lags).bit_length()
    return np.fft.irfft(np.abs(np.fft.rfft(signal, size)) ** 2, size)[:lags]
