"""Finding the seasons and the trend of a signal without gaps.

Each must improve an autoregression by more than chance would, so that mere memory is not taken for
either. Periods are proposed by the highest line of the whitened periodogram (Whittle, 1952), and by
epoch folding (Leahy et al., 1983), which finds narrow peaks.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import chdtri

from lagsift.analyses._confounders.components import (
    Component,
    Season,
    Trend,
    fitted,
    trend_functions,
)
from lagsift.base.arrays import Floats, Ints

_LEAST_CYCLES = 3  # Anything slower is a trend.
_BAND = 24  # Frequencies whose median power is their background.
_HARMONICS = 1, 2, 4, 8, 16
_MOST_MULTIPLE = 3
_PROPOSAL_LEVEL = 0.005
_TREND_ORDER = 3
_UNIT_ROOT = 2.5  # A random walk gains this many times as much from a trend as noise does.
_EXACT = 1e-4  # In spreads.
# These bound the work.
_MOST_SEASONS = 6
_MOST_ORDER = 12
_LONGEST_FOLD = 2000
_PREVIEW = 16_384
_TREND_POINTS = 512


def find_seasons(signal: Floats, known: list[Season], level: float) -> list[Season]:
    """The `known` seasons, and those that the signal has beyond them."""
    if signal.size > 2 * _PREVIEW:
        # Most long signals have none, which their end and their block means show at less cost.
        previews = signal[-_PREVIEW:], _block_means(signal, _PREVIEW)
        if not any(find_seasons(preview, [], level) for preview in previews):
            return known
    signal = _prewhitened(signal)
    times, seasons = np.arange(signal.size), list(known)
    while len(seasons) < _MOST_SEASONS:
        left = signal - fitted(signal, [season.smoother(times) for season in seasons]).sum(axis=0)
        if left.std() < _EXACT or not (proposals := dict.fromkeys(_proposals(left))):
            break
        before, gains = _log_innovation_variance(left), {}
        for season in proposals:
            after = _log_innovation_variance(left - season.smoother(times)(left))
            # A period that is not whole was also tuned.
            count = season.parameters + (season.period % 1 > 0)
            gains[season] = (left.size - count) * (before - after) - chdtri(
                count, level / left.size
            )
        best = max(gains, key=gains.__getitem__)
        if gains[best] <= 0 or best in seasons:
            break
        best = _refined(left, best) if best.period % 1 else best
        seasons = [*(season for season in seasons if not _includes(best, season)), best]
    return seasons


def find_trend(signal: Floats, level: float) -> Trend | None:
    """With as many functions as Schwarz's criterion asks for."""
    means = _block_means(signal, _TREND_POINTS)
    order = min(_TREND_ORDER, means.size // 10)
    lagged = sliding_window_view(means, order + 1)
    rows = len(lagged)
    parts = _orthonormal_trends(rows).T @ lagged
    grams = lagged.T @ lagged - np.cumsum(parts[:, :, None] * parts[:, None, :], axis=0)
    logs = _log_residual_variances(grams / rows)
    counts = np.arange(1, len(logs))
    gains = (rows - order - counts) * (logs[0] - logs[1:])
    if not np.any(gains > chdtri(counts, level) + _UNIT_ROOT * counts):
        return None
    return Trend(int(counts[np.argmax(gains - counts * math.log(rows))]))


def shown(signal: Floats, components: list[Component], level: float) -> list[Component]:
    """Those that the signal has, given the others."""
    if not components:
        return []
    signal = signal - signal.mean()
    parts = fitted(signal, [part.smoother(np.arange(signal.size)) for part in components])
    left = signal - parts.sum(axis=0)
    after = _log_innovation_variance(left, 1)
    gains = [signal.size * (_log_innovation_variance(left + part, 1) - after) for part in parts]
    return [
        own
        for own, gain in zip(components, gains, strict=True)
        if gain > chdtri(own.parameters, level)
    ]


@lru_cache(4)
def _orthonormal_trends(length: int) -> Floats:
    return np.linalg.qr(trend_functions(length, math.isqrt(length)))[0]


def _block_means(signal: Floats, most: int) -> Floats:
    width = math.ceil(signal.size / most)
    means: Floats = signal[signal.size % width :].reshape(-1, width).mean(axis=1)
    return means


def _includes(season: Season, other: Season) -> bool:
    return season.harmonics is None and season.period % other.period == 0


def _proposals(signal: Floats) -> Iterator[Season]:
    size = signal.size
    longest = size // _LEAST_CYCLES
    padded = 2 << (size - 1).bit_length()
    power = np.abs(np.fft.rfft(signal - signal.mean(), padded)) ** 2
    bands = max(size // 2 // _BAND, 1)
    width = power.size // bands
    medians = np.partition(power[: bands * width].reshape(bands, width), width // 2)[:, width // 2]
    background = np.interp(np.arange(power.size), (np.arange(bands) + 0.5) * width, medians)
    power /= background / math.log(2) + _EXACT**2
    power[: padded // longest] = 1.0

    if power.max() > math.log(size / 2 / _PROPOSAL_LEVEL):
        line = _refined(signal, Season(padded / int(power.argmax()), 1)).period
        # The line may be a harmonic of the season.
        for multiple in range(1, min(_MOST_MULTIPLE, int(longest / line)) + 1):
            period = multiple * line
            whole = round(period)
            for own in [whole, period] if abs(1 / whole - 1 / period) < 0.25 / size else [period]:
                yield from (Season(own, n) for n in _HARMONICS if multiple <= n <= own / 2)
            yield Season(whole, None)

    # The variance of the means by phase is a sum of autocorrelations at multiples of the period.
    correlations = np.fft.irfft(power)[:size] / power.mean()
    periods, multiples, starts = _multiples(size)
    squares = periods * (1 + 2 * np.add.reduceat(correlations[multiples], starts))
    z = (np.cbrt(squares / periods) - 1) * np.sqrt(4.5 * periods)  # Wilson and Hilferty's.
    if z.max() ** 2 / 2 > math.log(longest / _PROPOSAL_LEVEL) - 3:
        yield Season(int(periods[z.argmax()]), None)


@lru_cache(1)
def _multiples(size: int) -> tuple[Ints, Ints, Ints]:
    """The periods to fold at, all their multiples below `size`, and where each one's begin."""
    periods = np.arange(2, min(size // _LEAST_CYCLES, _LONGEST_FOLD) + 1)
    counts = (size - 1) // periods
    starts = np.cumsum(counts) - counts
    factors = np.arange(counts.sum()) - np.repeat(starts, counts) + 1
    return periods, np.repeat(periods, counts) * factors, starts


def _refined(signal: Floats, season: Season) -> Season:
    """With the nearby period that fits best, by parabolic interpolation."""
    times, frequency = np.arange(signal.size), 1 / season.period
    for width in np.array([0.2, 0.04]) / (signal.size * (season.harmonics or 1)):
        fits = [
            np.var(Season(1 / (frequency + shift), season.harmonics).smoother(times)(signal))
            for shift in (-width, 0, width)
        ]
        if (bend := 2 * fits[1] - fits[0] - fits[2]) > 0:
            frequency += width * min(max((fits[2] - fits[0]) / (2 * bend), -2), 2)
    return Season(max(float(1 / frequency), 2), season.harmonics)


def _prewhitened(signal: Floats) -> Floats:
    """By an AR(1), so that a drift does not leak into every frequency."""
    signal = signal - signal.mean()
    memory = signal[1:] @ signal[:-1] / (signal @ signal + _EXACT**2)
    innovations: Floats = signal[1:] - max(memory, 0) * signal[:-1]
    return innovations


def _log_innovation_variance(signal: Floats, most: int = _MOST_ORDER) -> float:
    order = min(signal.size // 30 + 1, most)
    lagged = np.array(sliding_window_view(signal - signal.mean(), signal.size - order))
    return float(_log_residual_variances(lagged @ lagged.T / signal.size))


def _log_residual_variances(covariances: Floats) -> Floats:
    """Of the last variable of each matrix, given the others."""
    factors = np.linalg.cholesky(covariances + _EXACT**2 * np.eye(covariances.shape[-1]))
    logs: Floats = 2 * np.log(factors[..., -1, -1])
    return logs
