"""Iterated amplitude-adjusted Fourier transform surrogates (Schreiber & Schmitz, 1996).

It departs from theirs in first undoing the sensor, from the ranks alone. The test is then the same
behind any monotonic sensor, where a skewed one would inflate its size, and a fixed number of
iterations is enough.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import hermite_e
from scipy import fft
from scipy.special import ndtri

from lagsift.analyses.nonlinearity.kernels import Integers, Singles, match_ranks
from lagsift.base.arrays import Floats

ITERATIONS = 8  # From 4 to 20, the size and the power of the test stay the same.

_DEGREES = 5
_ORDER = 4


def gaussianised(ranks: Floats) -> Singles:
    """The increasing function of the ranks that is likeliest to be a Gaussian autoregression.

    Normal scores alone force a Gaussian histogram on a series too short to have one, and the test
    would find that distortion. So they take one Newton step up the likelihood of a transformation
    (Box & Cox, 1964) made of Hermite polynomials.
    """
    scores = ndtri((ranks + 0.5) / ranks.size)
    powers = hermite_e.hermevander(scores, _DEGREES)
    functions, slopes = powers[:, 1:], powers[:, :-1] * np.arange(1, _DEGREES + 1)
    windows = sliding_window_view(functions - functions.mean(axis=0), _ORDER + 1, axis=0)
    weights = np.linalg.lstsq(windows[:, 0, :-1], windows[:, 0, -1])[0]
    innovations = windows @ np.append(-weights, 1)
    innovations /= innovations[:, 0].std() + 1e-6
    gradient = slopes[_ORDER:].sum(axis=0) - innovations.T @ innovations[:, 0]
    step = np.linalg.lstsq(innovations.T @ innovations + slopes.T @ slopes, gradient)[0]
    levels, first, places = np.unique(scores, return_index=True, return_inverse=True)
    mended = np.sort(levels + functions[first] @ step) + 1e-3 * levels
    standard: Floats = (mended[places] - mended[places].mean()) / mended[places].std()
    return standard.astype(np.float32)


def surrogates(scores: Singles, count: int, rng: np.random.Generator) -> tuple[Singles, Integers]:
    """Surrogates by steps, and the steps of each in ascending order of their values."""
    values, amplitudes = np.sort(scores), np.abs(fft.rfft(scores))
    series = rng.standard_normal((count, scores.size), np.float32)
    orders = np.empty(series.shape, np.int32)
    for _ in range(ITERATIONS):
        spectra = fft.rfft(series)
        spectra *= amplitudes / (np.abs(spectra) + np.float32(1e-12))
        series = fft.irfft(spectra, scores.size, overwrite_x=True)
        match_ranks(series, values, orders)
    return series, orders
