"""Some validated models, stacked, with intervals around their weighted mean."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lagsift.analyses.forecast.combining.intervals import Intervals, LevelScale, half_widths
from lagsift.analyses.forecast.combining.stacking import stack
from lagsift.analyses.forecast.combining.validation import (
    Member,
    Validation,
    best_of,
    nearest_measured,
)
from lagsift.analyses.forecast.models.analogues import Library
from lagsift.analyses.forecast.tasks import evenly
from lagsift.analyses.forecast.windows import RECENT, Origins
from lagsift.base.arrays import Floats
from lagsift.series.rows import Term

_FEWEST_FOR_PREDICTORS = 150  # With fewer origins, all are taken to be equally hard.
_HALF_IN_SAMPLE = 300  # Values. Chosen on M3.
# The power of the ratio of errors in a model's prior odds, and the length that halves it. From M3.
_ERROR_POWER, _HALF_POWER = 4.2, 80
# Where errors do not grow with the step, a large excess is a fault of form, not luck. From M3.
_MISFIT, _FLATNESS_POWER = 8.0, 8
_AFTER_A_SHIFT = 2.0  # Over the values since: the share of variance that the new level adds.
_DOUBTFUL_STEPS = 2
_NEIGHBOURS = 64
_FADING = 0.9 ** np.arange(24)  # The weights of the latest errors.
_LEAST_WEIGHT = 0.01  # A model with less at every step is not worth its time.
_SIMULATED_ORIGINS, _FEWEST_SIMULATED = 400, 24  # For a lone origin, and each of a backtest's.
_SMOOTHERS = "smoothing", "theta"


class Paths(NamedTuple):
    values: Floats
    """Origins by steps."""
    spreads: Floats
    """Their errors' standard deviations."""
    offsets: Floats
    """Origins by steps by levels by (lower, upper), from the values."""


class Ensemble:
    def __init__(self, validation: Validation, members: Sequence[Member]) -> None:
        self._validation, actual, measured = validation, validation.actual, validation.measured
        best = best_of(members)
        reference, in_logs = best.validated, best.view.form == "log"
        for member in members if np.isnan(reference).any() else ():
            reference = np.where(np.isnan(reference), member.validated, reference)
        self._scale = LevelScale(validation.known_values, reference, actual - reference, in_logs)
        validated = np.stack([member.validated for member in members], axis=1)
        errors = (validated - actual[:, None]) / self._scale.at(reference)[:, None]
        errors /= np.abs(np.nan_to_num(actual - reference)).max() or 1.0  # Squares could overflow.
        length = validation.known_values.size
        odds = _odds(validation, members, errors)
        priors = np.array([member.prior for member in members]) * odds
        # A short series' errors are partly in sample, and favour the models that fit it closest.
        counts = validation.counts[measured] * length / (length + _HALF_IN_SAMPLE)
        weights = stack(errors[..., measured], validation.weights, priors, counts)
        # Past the validated steps, the weights are those of the last, among the models that reach.
        reaches = np.array([[member.model.reach] for member in members]) > np.arange(
            validation.reach
        )
        weights = weights[:, nearest_measured(measured, validation.reach)]
        weights = (weights + 1e-12 * (odds[:, None] + 1e-100)) * reaches
        weights /= weights.sum(axis=0)
        kept = weights.max(axis=1) >= _LEAST_WEIGHT
        self.members = [member for member, keep in zip(members, kept, strict=True) if keep]
        self.weights = weights[kept]
        """Members by steps."""
        self._validated = self._mean(validated[:, kept])

    def fit_intervals(
        self, levels: Sequence[float], growth: Floats, terms: Sequence[Term], theiler: int
    ) -> None:
        """The origins that are alike in `terms` tell each other's size of error."""
        validation, self._levels = self._validation, levels
        origins, table = validation.origins, validation.table
        errors = (validation.actual - self._validated) / self._scale.at(self._validated)
        errors = errors[:, validation.measured]
        self._library: Library | None = None
        varies = len(origins) >= _FEWEST_FOR_PREDICTORS
        self._watched = self._heaviest_quick_member() if varies else None
        if varies and terms:
            self._library = Library(table, origins, terms, theiler, validation.steps)
            sizes = np.abs(errors) / (_mean_by_step(np.abs(errors)) + 1e-300)
            self._sizes = np.nan_to_num(sizes, nan=1.0)
        intervals = Intervals(levels, validation.measured, growth, validation.known_values.size)
        predictors = self._predictors(origins)
        self._intervals = intervals.fit(errors, validation.weights, predictors, self._explained())

    def forecast(self, origins: Origins) -> Floats:
        validation = self._validation
        paths = [
            validation.forecast(m.model, m.view, origins, validation.horizon) for m in self.members
        ]
        return self._mean(np.stack(paths, axis=1))

    def predict(self, origins: Origins) -> Paths:
        validation, values = self._validation, self.forecast(origins)
        factors = self._scale.at(values)
        if shift := validation.latest_shift:
            factors *= np.sqrt(1 + _AFTER_A_SHIFT / (origins.steps - shift + 1).clip(1))[:, None]
        spreads, offsets = self._intervals.predict(self._predictors(origins))
        offsets *= factors[..., None, None]
        if shift:
            # A level that has held so briefly may be a pair of outliers.
            before = validation.levels[:shift]
            size = validation.known_values[-1] - before[~np.isnan(before)][-1]
            fresh = origins.steps - shift < _DOUBTFUL_STEPS
            offsets[fresh, ..., int(size < 0)] -= size
        if validation.table.has_gaps and validation.excludes_gaps:
            offsets = np.hypot(offsets, self._cost_of_gaps(origins)[..., None]) * [-1, 1]
        return Paths(values, spreads * factors, offsets)

    def _mean(self, paths: Floats) -> Floats:
        weights = self.weights[:, : paths.shape[2]] * ~np.isnan(paths)
        totals = weights.sum(axis=1)
        mean: Floats = np.nansum(paths * weights, axis=1) / np.where(totals, totals, np.nan)
        return mean

    def _explained(self) -> Floats:
        """At each measured step, the share of the variance that the models of lags explain."""
        validation, values = self._validation, self._validation.known_values
        misses = np.abs(validation.actual - self._validated)[:, validation.measured]
        left = _mean_by_step(misses) / (np.abs(values - values.mean()).mean() + 1e-300)
        of_lags = np.array([member.name not in _SMOOTHERS for member in self.members])
        shares: Floats = (of_lags @ self.weights)[validation.measured] * (1 - left.clip(0, 1) ** 2)
        return shares

    def _predictors(self, origins: Origins) -> Floats:
        """A constant, the latest one-step errors, and the errors of each origin's analogues."""
        predictors = [np.ones((len(origins), self._validation.measured.size))]
        if self._watched:
            predictors.append(self._latest_errors(self._watched, origins)[:, None] * predictors[0])
        if library := self._library:
            points = self._validation.table.read(origins, library.terms)
            count = min(
                _NEIGHBOURS, math.isqrt(len(library.rows)), 1 + library.most_neighbours // 4
            )
            predictors.append(self._sizes[library.neighbours(origins, points, count)].mean(axis=1))
        return np.stack(predictors, axis=1)

    def _heaviest_quick_member(self) -> Member | None:
        ranked = (self.members[place] for place in np.argsort(-self.weights[:, 0]))
        return next((m for m in ranked if m.name in (*_SMOOTHERS, "linear")), None)

    def _latest_errors(self, member: Member, origins: Origins) -> Floats:
        """A fading sum of its one-step errors up to each origin."""
        validation, lags = self._validation, np.arange(1, _FADING.size + 1)
        earlier = np.maximum(origins.steps[:, None] - lags, origins.starts[:, None])
        steps, back = np.unique(earlier, return_inverse=True)
        before = validation.origins_at(steps)
        forecasts = validation.forecast(member.model, member.view, before, 1)[:, 0]
        actual = validation.levels.take(steps + 1, mode="clip")
        if validation.excludes_gaps:
            forecasts[~validation.whole(before)] = np.nan
        misses = (np.abs(actual - forecasts) / self._scale.at(forecasts))[back]
        counted = _FADING * (~np.isnan(misses) & (earlier < origins.steps[:, None]))
        usual = np.nanmean(
            np.abs(validation.actual - member.validated)[:, 0]
            / self._scale.at(member.validated[:, 0])
        )
        # Where they are missing, the usual error stands in.
        total = np.sum(np.nan_to_num(misses) * counted, axis=1)
        errors: Floats = total + usual * (_FADING.sum() - counted.sum(axis=1))
        return errors

    def _cost_of_gaps(self, origins: Origins) -> Floats:
        """Origins by steps by levels: how far others' forecasts move when given each one's gaps."""
        validation = self._validation
        costs = np.zeros((len(origins), validation.horizon, len(self._levels)))
        gaps = validation.table.missing(origins, RECENT)
        gaps[:, 0, 0] = False
        gappy = np.flatnonzero(gaps[..., : RECENT // 2].any(axis=(1, 2)))
        if gappy.size:
            others = validation.origins.thinned(_SIMULATED_ORIGINS)
            some = evenly(
                len(others), max(_SIMULATED_ORIGINS * (len(origins) == 1), _FEWEST_SIMULATED)
            )
            # Each origin takes its own sample, so that the samples' errors average out.
            places = (origins.steps[gappy, None] + some) % len(others)
            hidden = replace(others[places.ravel()], hidden=gaps[gappy].repeat(some.size, axis=0))
            moved = self.forecast(hidden).reshape(*places.shape, -1) - self.forecast(others)[places]
            costs[gappy] = half_widths(np.nan_to_num(moved), self._levels)
        return costs


def _odds(validation: Validation, members: Sequence[Member], errors: Floats) -> Floats:
    """As in Bates & Granger (1969), a model that errs far more than the best counts far less."""
    sizes = np.array([member.error for member in members])
    by_step = _mean_by_step(np.abs(errors[:, sizes.argmin(), validation.measured]))
    flatness = min(by_step[0] / (by_step.mean() + 1e-300), 1) ** _FLATNESS_POWER
    excess, length = np.log(sizes / sizes.min()), validation.known_values.size
    power = _ERROR_POWER * length / (length + _HALF_POWER)
    odds: Floats = np.exp(-power * excess * (1 + _MISFIT * flatness * excess))
    return odds


def _mean_by_step(sizes: Floats) -> Floats:
    """Of those that are known, and 0 where none is."""
    means: Floats = np.fmax(sizes, 0).sum(axis=0) / (~np.isnan(sizes)).sum(axis=0).clip(1)
    return means
