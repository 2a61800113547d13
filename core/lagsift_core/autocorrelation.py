"""The autocorrelation of a column with gaps and groups."""

from itertools import pairwise

import numpy as np

from lagsift_core.arrays import Floats, Ints


def autocorrelation(values: Floats, group_bounds: Ints, max_lag: int) -> Floats:
    """Lags 0 to `max_lag`, from pairs of present values in one group; NaN where there is none.

    Without gaps or groups this is the textbook estimator, which divides every lag by N.
    """
    present = ~np.isnan(values)
    centred = np.where(present, values - np.nanmean(values), 0.0)
    signals = np.stack([centred, present])
    sums = np.zeros((2, max_lag + 1))
    for first, end in pairwise(group_bounds):
        lags = min(end - first, max_lag + 1)
        size = 1 << int(end - first + lags).bit_length()
        power = np.abs(np.fft.rfft(signals[:, first:end], size)) ** 2
        sums[:, :lags] += np.fft.irfft(power, size)[:, :lags]
    products, pairs = sums[0], np.rint(sums[1])
    covariance = products / np.where(pairs > 0, pairs, np.nan)
    correlation: Floats = covariance / covariance[0] * (1 - np.arange(max_lag + 1) / values.size)
    return correlation
