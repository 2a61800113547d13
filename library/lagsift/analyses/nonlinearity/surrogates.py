"""Iterated amplitude-adjusted Fourier transform surrogates (Schreiber & Schmitz, 1996).

It departs from theirs in working on normal scores. The test is then the same behind any monotonic
sensor, where a skewed one would inflate its size, and a fixed number of iterations is enough.
"""

import numpy as np
from scipy import fft
from scipy.special import ndtri

from lagsift.analyses.nonlinearity.kernels import Integers, Singles, match_ranks
from lagsift.base.arrays import Floats

ITERATIONS = 8


def normal_scores(ranks: Floats) -> Singles:
    scores: Singles = ndtri((ranks + 0.5) / ranks.size).astype(np.float32)
    return scores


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
