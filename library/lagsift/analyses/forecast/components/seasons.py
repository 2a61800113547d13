"""Seasonal and calendar effects, by classical decomposition with shrinkage.

Each effect is a table of cycles by phases, whose mean over the cycles is shrunk: a season by a
Wiener filter on its harmonics, and single days by the non-negative garrote (Breiman, 1995). Several
are fitted in turn, by backfitting. Periods that the times do not suggest are found with the
analysis-of-variance periodogram (Schwarzenberg-Czerny, 1989).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_toeplitz
from scipy.special import fdtrc, ndtri

from lagsift.analyses.forecast.components.calendar import YEAR, Season, companions, periodic
from lagsift.analyses.forecast.kernels.filters import (
    folded_squares,
    moving_mean,
    moving_median,
    phase_squares,
)
from lagsift.base.arrays import Floats, Ints

# The chance of keeping a period that is not there. A needless one is shrunk, and costs little.
_LEVEL_IF_SUGGESTED, _LEVEL_OF_SEARCH = 0.1, 0.002
# Multiples of a harmonic's noise that it, or its neighbours, must pass. Chosen on M3.
_ALONE, _TOGETHER = 2.0, 1.0
_LEVEL_OF_DAYS = 0.001  # For each table of days, and each sign.
_NEARBY_DAYS = 15
_WHITENING_ORDER = 16
_MOST_OF_IT = 0.8  # A divisor that explains this share of what a period does comes before it.
_F_OF_SEARCH = 1.5  # Over 1. With less, a long season costs more to estimate than it explains.
_NEGLIGIBLE = 0.01  # Of the variance.
_TINY = 1e-300

_MOST_PERIODS = 4
_LONGEST_SOUGHT = 1500
_SEARCHED_VALUES = 6000


class Effects(NamedTuple):
    """The sum of the effects at each step of the past and the future."""

    fitted: Floats
    cross_fitted: Floats
    """Each cycle's from the other cycles alone, so that what is left is as large as it will be."""
    seasons: list[Season]
    """Those that have any effect."""
    irregular: Floats
    """The part of `cross_fitted` that no lag could predict: holidays, and changes of the clock."""


def find_seasons(values: Floats, suggested: Sequence[Season], length: int) -> list[Season]:
    """The periods that fold the series best, one at a time, and the special days."""
    left, found = _detrended(values), list[Season]()
    likely = [season for season in suggested if not season.day]
    days = untried = [season for season in suggested if season.day]
    # Where the calendar tells of the long seasons, a few coincidences are no evidence of another.
    has_calendar = bool(days)
    cycles = 4 if has_calendar else 2
    while len(found) < _MOST_PERIODS:
        whitened = _prewhitened(left, 1)
        best = _best(whitened, likely)
        # A monthly peak would pass for a season of 30 or 61 days.
        if untried and (best is None or best.period > untried[0].period):
            (days, left), untried = _special_days(left, untried), []
            continue
        if (best := best or _sought(left, whitened, length, cycles)) is None:
            break
        if any(abs(best.period / season.period - 1) < 0.02 for season in found):
            break
        found.append(best)
        likely += [] if suggested else companions(best.period, length)
        likely = [season for season in likely if season.period > 1.02 * best.period]
        counts, sums = _by_phase(left, best.phases)
        left = left - (sums / np.maximum(counts, 1))[best.phases[: left.size]]
    if not has_calendar:
        days = [season._replace(name="date", day=1) for season in found if season.period == YEAR]
    first = min((season.period for season in days), default=0)
    return sorted([*days, *found], key=lambda season: first if season.day else season.period)


def fit_effects(values: Floats, seasons: Sequence[Season], length: int) -> Effects:
    fitted, crossed = np.zeros((2, len(seasons), length))
    for _ in range(1 + (len(seasons) > 1 or bool(np.isnan(values).any()))):
        for own, cross, season in zip(fitted, crossed, seasons, strict=True):
            rest = values - fitted.sum(axis=0)[: values.size]
            own[:], cross[:] = _effect(rest - _trend(rest, season) + own[: values.size], season)
    kept = [season for season, own in zip(seasons, fitted, strict=True) if own.any()]
    crossed[:, values.size :] = fitted[:, values.size :]
    irregular = crossed[[bool(season.day) for season in seasons]].sum(axis=0)
    for own, season in zip(fitted, seasons, strict=True):
        if season.steady is not None:
            by_phase = np.zeros(round(season.period))
            by_phase[season.phases] = own
            irregular += own - by_phase[season.steady]
    return Effects(fitted.sum(axis=0), crossed.sum(axis=0), kept, irregular)


def _special_days(values: Floats, tables: list[Season]) -> tuple[list[Season], Floats]:
    """Those that explain anything, the best first, and what they leave. They overlap a lot."""
    trend, found = _trend(values, tables[0]), []
    left = values - trend
    while tables:
        effects = [_effect(left, season)[0][: left.size] for season in tables]
        gains = np.nansum(left**2) - np.nansum((left - effects) ** 2, axis=1)
        if gains.max() <= 0:
            break
        best = int(gains.argmax())
        found.append(tables[best])
        left -= effects[best]
        tables = [own for place, own in enumerate(tables) if place != best and gains[place] > 0]
    return found, left + trend


def _trend(values: Floats, season: Season) -> Floats:
    """A moving mean over the period, which goes on in a straight line at its ends."""
    if season.day:
        return moving_median(values, min(round(_NEARBY_DAYS * season.day), 2 * values.size))
    width = round(season.period)
    trend, reach = moving_mean(values, width), width // 2
    if (span := min(width, values.size - 1 - 2 * reach)) >= reach:
        for ordered in trend, trend[::-1]:
            rise = np.nan_to_num(ordered[reach + span] - ordered[reach])
            ordered[:reach] += rise / span * np.arange(-reach, 0)
    return trend


def _effect(detrended: Floats, season: Season) -> tuple[Floats, Floats]:
    cycles, phases = season.cycles - season.cycles[0], season.phases + 1
    shape = cycles[-1] + 1, phases.max() + 1
    counts, sums = _by_phase(detrended, cycles * shape[1] + phases, shape[0] * shape[1])
    # The first column holds the steps that have no phase.
    seen = counts.reshape(shape)[:, 1:] > 0
    table = (sums / np.maximum(counts, 1)).reshape(shape)[:, 1:]
    times = seen.sum(axis=0)
    mean = table.sum(axis=0) / np.maximum(times, 1)
    deviations = (table - mean) * seen
    means = np.vstack([mean, mean - deviations / np.maximum(times - 1, 1)])
    shrink = _garrote if season.day else _wiener
    effects = np.zeros((len(means), shape[1]))
    if times.max(initial=0) > 1:
        effects[:, 1:] = shrink(means, deviations, times)
    return effects[0, phases], effects[cycles + 1, phases]


def _wiener(means: Floats, deviations: Floats, times: Ints) -> Floats:
    """The noise of a harmonic is how much it, and those beside it, differ between cycles."""
    harmonics = np.fft.rfft(means)
    noise = np.sum(np.abs(np.fft.rfft(deviations)) ** 2, axis=0)
    noise *= np.sum(1 / times[times > 0]) / np.sum(times[times > 0] - 1)
    power = np.abs(harmonics[0]) ** 2 + _TINY
    noise, power = moving_mean(noise[1:], 5), power[1:]
    lost = _share(noise, np.maximum(power / _ALONE, moving_median(power, 7) / _TOGETHER))
    shrunk: Floats = np.fft.irfft(harmonics * np.append(0, 1 - lost), times.size)
    return shrunk


def _garrote(means: Floats, deviations: Floats, times: Ints) -> Floats:
    """A day counts if it stands out from the noise, even if that has spikes which coincide."""
    repeated, spare = times > 1, np.maximum(times - 1, 1)
    variances = np.sum(deviations**2, axis=0) / spare
    usual = np.mean(variances[repeated].clip(max=10 * np.median(variances[repeated])))
    chance = _LEVEL_OF_DAYS / np.count_nonzero(repeated)
    lone = np.abs(deviations * times / spare)[deviations != 0]
    spikes = np.quantile(np.append(lone, 0), 1 - chance ** (1 / np.maximum(times, 1)))
    noise = np.maximum(ndtri(chance) ** 2 * usual, 2 * variances) / np.maximum(times, 1)
    gains: Floats = 1 - _share(np.maximum(noise, spikes**2), means[0] ** 2 + _TINY) ** 3
    return means * gains * repeated


def _share(part: Floats, whole: Floats) -> Floats:
    """From 0 to 1. Clipping comes first, as the ratio could overflow."""
    share: Floats = part.clip(0, whole) / whole
    return share


def _detrended(values: Floats) -> Floats:
    steps = np.flatnonzero(~np.isnan(values))
    places, centred = np.arange(values.size) - steps.mean(), values - values[steps].mean()
    centred /= np.abs(centred[steps]).max() + _TINY
    slope = places[steps] @ centred[steps] / (places[steps] @ places[steps] + _TINY)
    detrended: Floats = centred - slope * places
    return detrended


def _prewhitened(values: Floats, order: int) -> Floats:
    """The residuals of a Yule-Walker fit, so that phases are compared on independent noise."""
    filled = np.nan_to_num(values)
    sums = np.correlate(np.append(filled, np.zeros(order)), filled)
    if sums[0] < _TINY or (order == 1 and sums[1] < 0.2 * sums[0]):
        return values
    weights = solve_toeplitz(sums[:-1], sums[1:])
    residuals = np.convolve(filled if order > 1 else values, np.append(1, -weights), "valid")
    return np.append(np.full(order, np.nan), residuals) + 0 * values


def _best(left: Floats, likely: Sequence[Season]) -> Season | None:
    """A multiple of a period folds the series as well, so the shortest that does goes first."""
    likely = [season for season in likely if 1.4 * season.period <= left.size]
    folded = [phase_squares(left, season.phases) for season in likely]
    scores = _scores(left, np.reshape(folded, (-1, 3)).T, _LEVEL_IF_SUGGESTED)
    passed = [(season, score) for season, score in zip(likely, scores, strict=True) if score]
    shortest = min((season.period for season, _ in passed), default=0)
    alike = (pair for pair in passed if pair[0].period < 1.02 * shortest)
    return max(alike, key=lambda pair: pair[1])[0] if passed else None


def _sought(left: Floats, whitened: Floats, length: int, cycles: int) -> Season | None:
    """An oscillation that drifts in phase is no season, and a longer autoregression removes it."""
    left, whitened = left[-_SEARCHED_VALUES:], whitened[-_SEARCHED_VALUES:]
    periods = np.arange(2, min((left.size + 1) // cycles, _LONGEST_SOUGHT) + 1)
    level, order = _LEVEL_OF_SEARCH / (periods.size + 1), min(left.size // 20, _WHITENING_ORDER)
    folded = folded_squares(whitened, periods)
    scores, is_year = _scores(whitened, folded, level), np.abs(periods / YEAR - 1) < 0.01
    if order > 1 and scores.any():
        noisy = np.nanvar(whitened) > 0.2 * np.nanvar(left)
        long = np.flatnonzero((scores > 0) & (periods > order) & ~(is_year & noisy))
        white, least = (
            _prewhitened(left, order),
            _NEGLIGIBLE + _F_OF_SEARCH * periods[long] / left.size,
        )
        scores[long] *= _scores(white, folded_squares(white, periods[long]), level, least) > 0
    if not scores.any():
        return None
    best = int(scores.argmax())
    nearly = (periods[best] % periods == 0) & (folded[0] > _MOST_OF_IT * folded[0, best])
    best = int(periods[nearly][0])
    # A week of hours has days in it, and a year of days is not a whole number of them.
    usual = [periodic(best // 7, length)] if best % 168 == 0 else []
    usual += companions(7, length) if is_year[best - 2] else []
    return _best(left, usual) or periodic(best, length)


def _scores(
    left: Floats, folded: Floats, level: float, least: Floats | float = _NEGLIGIBLE
) -> Floats:
    """Higher for a better fit by Akaike's criterion, but 0 where Fisher's F test is not passed."""
    count, (explained, residual, phases) = np.count_nonzero(~np.isnan(left)), folded
    spare, total = np.maximum(count - phases - 1, 0.1), explained + residual  # The line took one.
    ratios = explained.clip(0) / np.maximum(residual, 1e-9 * total + _TINY)
    passed = fdtrc(phases - 1, spare, ratios * spare / np.maximum(phases - 1, 1)) < level
    scores: Floats = count * (np.log1p(ratios) + 2) - 2 * phases
    scores *= passed & (ratios - (phases - 1) / spare > least) & (total > 1e-20 * count)
    return scores


def _by_phase(values: Floats, phases: Ints, count: int = 0) -> tuple[Ints, Floats]:
    present = np.flatnonzero(~np.isnan(values))
    count = count or int(phases.max()) + 1
    sums = np.bincount(phases[present], values[present], count).astype(float, copy=False)
    return np.bincount(phases[present], minlength=count), sums
