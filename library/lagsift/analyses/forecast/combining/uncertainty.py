"""How far an ensemble may err from each origin: by its state, and after a shift or a gap."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from lagsift.analyses.forecast.combining.ensemble import Ensemble, mean_by_step
from lagsift.analyses.forecast.combining.intervals import Intervals, half_widths
from lagsift.analyses.forecast.combining.validation import Member
from lagsift.analyses.forecast.models.analogues import Library
from lagsift.analyses.forecast.tasks import evenly
from lagsift.analyses.forecast.windows import RECENT, Origins
from lagsift.base.arrays import Floats
from lagsift.series.rows import Term

_FEWEST_FOR_PREDICTORS = 150  # With fewer origins, all are taken to be equally hard.
_AFTER_A_SHIFT = 2.0  # Over the values since: the share of variance that the new level adds.
_DOUBTFUL_STEPS = 2  # A level that has held so briefly may be a pair of outliers.
_FADING = 0.9 ** np.arange(24)  # The weights of the latest errors.
_SMOOTHERS = "smoothing", "theta"

_NEIGHBOURS = 64
_SIMULATED_ORIGINS, _FEWEST_SIMULATED = 400, 24  # For a lone origin, and each of a backtest's.


class Paths(NamedTuple):
    values: Floats
    """Origins by steps."""
    spreads: Floats
    """Their errors' standard deviations."""
    offsets: Floats
    """Origins by steps by levels by (lower, upper), from the values."""


class IntervalForecaster:
    def __init__(self, ensemble: Ensemble, levels: Sequence[float]) -> None:
        self.ensemble, self._validation, self._levels = ensemble, ensemble.validation, levels

    def fit(self, growth: Floats, terms: Sequence[Term], theiler: int) -> Self:
        """The origins that are alike in `terms` tell each other's size of error."""
        ensemble, validation, origins = self.ensemble, self._validation, self._validation.origins
        errors = (validation.actual - ensemble.validated) / ensemble.scale.at(ensemble.validated)
        errors = errors[:, validation.measured]
        self._library: Library | None = None
        varies = len(origins) >= _FEWEST_FOR_PREDICTORS
        self._watched = self._heaviest_quick_member() if varies else None
        if varies and terms:
            self._library = Library(validation.table, origins, terms, theiler, validation.steps)
            sizes = np.abs(errors) / (mean_by_step(np.abs(errors)) + 1e-300)
            self._sizes = np.nan_to_num(sizes, nan=1.0)
        intervals = Intervals(
            self._levels, validation.measured, growth, validation.known_values.size
        )
        predictors = self._predictors(origins)
        self._intervals = intervals.fit(errors, validation.weights, predictors, self._explained())
        return self

    def predict(self, origins: Origins) -> Paths:
        validation, values = self._validation, self.ensemble.forecast(origins)
        factors = self.ensemble.scale.at(values)
        spreads, offsets = self._intervals.predict(self._predictors(origins))
        paths = Paths(values, spreads * factors, offsets * factors[..., None, None])
        if validation.latest_shift:
            paths = self._after_the_shift(origins, paths)
        if validation.table.has_gaps and validation.excludes_gaps:
            costs = self._cost_of_gaps(origins)[..., None]
            paths = paths._replace(offsets=np.hypot(paths.offsets, costs) * [-1, 1])
        return paths

    def _explained(self) -> Floats:
        """At each measured step, the share of the variance that the models of lags explain."""
        ensemble, validation, values = (
            self.ensemble,
            self._validation,
            self._validation.known_values,
        )
        misses = np.abs(validation.actual - ensemble.validated)[:, validation.measured]
        left = mean_by_step(misses) / (np.abs(values - values.mean()).mean() + 1e-300)
        of_lags = np.array([member.name not in _SMOOTHERS for member in ensemble.members])
        shares: Floats = (of_lags @ ensemble.weights)[validation.measured]
        shares *= 1 - left.clip(0, 1) ** 2
        return shares

    def _predictors(self, origins: Origins) -> Floats:
        """A constant, the latest one-step errors, and the errors of each origin's analogues."""
        predictors = [np.ones((len(origins), self._validation.measured.size))]
        if self._watched:
            predictors.append(self._latest_errors(self._watched, origins)[:, None] * predictors[0])
        if library := self._library:
            points = self._validation.table.read(origins, library.terms)
            most = min(_NEIGHBOURS, 1 + library.most_neighbours // 4)
            neighbours = library.neighbours(
                origins, points, min(math.isqrt(len(library.rows)), most)
            )
            predictors.append(self._sizes[neighbours].mean(axis=1))
        return np.stack(predictors, axis=1)

    def _heaviest_quick_member(self) -> Member | None:
        members = self.ensemble.members
        ranked = (members[place] for place in np.argsort(-self.ensemble.weights[:, 0]))
        return next((m for m in ranked if m.name in (*_SMOOTHERS, "linear")), None)

    def _latest_errors(self, member: Member, origins: Origins) -> Floats:
        """A fading sum of its one-step errors up to each origin."""
        validation, scale = self._validation, self.ensemble.scale
        lags = np.arange(1, _FADING.size + 1)
        earlier = np.maximum(origins.steps[:, None] - lags, origins.starts[:, None])
        steps, back = np.unique(earlier, return_inverse=True)
        before = validation.origins_at(steps)
        forecasts = validation.forecast(member.model, member.view, before, 1)[:, 0]
        actual = validation.levels.take(steps + 1, mode="clip")
        if validation.excludes_gaps:
            forecasts[~validation.whole(before)] = np.nan
        misses = (np.abs(actual - forecasts) / scale.at(forecasts))[back]
        counted = _FADING * (~np.isnan(misses) & (earlier < origins.steps[:, None]))
        # Where they are missing, the usual error stands in.
        first = member.validated[:, :1]
        usual = mean_by_step(np.abs(validation.actual[:, :1] - first) / scale.at(first))
        total = np.sum(np.nan_to_num(misses) * counted, axis=1)
        errors: Floats = total + usual * (_FADING.sum() - counted.sum(axis=1))
        return errors

    def _after_the_shift(self, origins: Origins, paths: Paths) -> Paths:
        validation, shift = self._validation, self._validation.latest_shift
        factors = np.sqrt(1 + _AFTER_A_SHIFT / (origins.steps - shift + 1).clip(1))[:, None]
        offsets, before = paths.offsets * factors[..., None, None], validation.levels[:shift]
        size = validation.known_values[-1] - before[~np.isnan(before)][-1]
        offsets[origins.steps - shift < _DOUBTFUL_STEPS, ..., int(size < 0)] -= size
        return Paths(paths.values, paths.spreads * factors, offsets)

    def _cost_of_gaps(self, origins: Origins) -> Floats:
        """Origins by steps by levels: how far others' forecasts move when given each one's gaps."""
        validation, forecast = self._validation, self.ensemble.forecast
        costs = np.zeros((len(origins), validation.horizon, len(self._levels)))
        gaps = validation.table.missing(origins, RECENT)
        gaps[:, 0, 0] = False
        gappy = np.flatnonzero(gaps[..., : RECENT // 2].any(axis=(1, 2)))
        if gappy.size:
            others = validation.origins.thinned(_SIMULATED_ORIGINS)
            some = evenly(
                len(others), _SIMULATED_ORIGINS if len(origins) == 1 else _FEWEST_SIMULATED
            )
            # Each origin takes its own sample, so that the samples' errors average out.
            places = (origins.steps[gappy, None] + some) % len(others)
            hidden = replace(others[places.ravel()], hidden=gaps[gappy].repeat(some.size, axis=0))
            moved = forecast(hidden).reshape(*places.shape, -1) - forecast(others)[places]
            costs[gappy] = half_widths(np.nan_to_num(moved), self._levels)
        return costs
