"""The autocorrelation of a column with gaps and groups."""

from itertools import pairwise

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import checkpoint

_FEW_LAGS = 24
_BLOCK = 2**15


def first_lag_under(level: float, values: Floats, group_bounds: Ints, max_lag: int) -> int | None:
    """The first lag at which the autocorrelation is `level` or less. It is usually an early one."""
    for lags in sorted({min(lags, max_lag) for lags in (_FEW_LAGS, _BLOCK, max_lag)}):
        if (under := np.flatnonzero(autocorrelation(values, group_bounds, lags) <= level)).size:
            return int(under[0])
    return None


def autocorrelation(values: Floats, group_bounds: Ints, max_lag: int) -> Floats:
    """Lags 0 to `max_lag`, from pairs of present values in one group; NaN where there is none.

    Without gaps or groups this is the textbook estimator, which divides every lag by N.
    """
    present = ~np.isnan(values)
    centred = np.where(present, values - values.mean(where=present), 0.0)
    sums = np.zeros((2, max_lag + 1))
    for first, end in pairwise(group_bounds.tolist()):
        lags, own = min(end - first, max_lag + 1), present[first:end]
        sums[0, :lags] += _lagged_products(centred[first:end], lags)
        sums[1, :lags] += (
            own.size - np.arange(lags) if own.all() else _lagged_products(own * 1.0, lags)
        )
    products, pairs = sums[0], np.rint(sums[1])
    covariance = products / np.where(pairs > 0, pairs, np.nan)
    correlation: Floats = covariance / covariance[0] * (1 - np.arange(max_lag + 1) / values.size)
    return correlation


def _lagged_products(signal: Floats, lags: int) -> Floats:
    """A block of the signal at a time, which bounds the memory."""
    products, block = np.zeros(lags), max(_BLOCK, 1 << (lags - 1).bit_length())
    for first in range(0, signal.size, block):
        checkpoint()
        own, ahead = signal[first : first + block], signal[first : first + block + lags - 1]
        if lags <= _FEW_LAGS + 1:
            products += np.correlate(
                np.append(ahead, np.zeros(own.size + lags - 1 - ahead.size)), own
            )
        else:
            size = 1 << (own.size + lags - 1).bit_length()
            spectrum = np.fft.rfft(ahead, size) * np.fft.rfft(own, size).conj()
            products += np.fft.irfft(spectrum, size)[:lags]
    return products
