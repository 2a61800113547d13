"""Some validated models, stacked, with intervals around their weighted mean."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lagsift.analyses.forecast.analogues import Library
from lagsift.analyses.forecast.intervals import Intervals, LevelScale, widened
from lagsift.analyses.forecast.stacking import stack
from lagsift.analyses.forecast.validation import Member, Validation
from lagsift.analyses.forecast.windows import RECENT, Origins
from lagsift.base.arrays import Floats
from lagsift.series.rows import Term

_FEWEST_FOR_SIGNS = 150  # With fewer origins, all are taken to be equally hard.
_HALF_IN_SAMPLE = 300  # Values. Chosen on M3.
_DISTRUST, _HALF_DISTRUST = 4.2, 80  # A power, and the length that halves it. Chosen on M3.
_NEIGHBOURS = 64
_FADING = 0.9 ** np.arange(24)  # The weights of the latest errors.
_LEAST_WEIGHT = 0.01  # A model with less at every step is not worth its time.
_STAND_INS = 48


class Paths(NamedTuple):
    values: Floats
    """Origins by steps."""
    bounds: Floats
    """And then by levels by (lower, upper)."""


class Ensemble:
    def __init__(self, validation: Validation, members: Sequence[Member]) -> None:
        self._validation, actual, measured = validation, validation.actual, validation.measured
        reference = validation.best(members).validated
        for member in members:
            reference = np.where(np.isnan(reference), member.validated, reference)
        self._scale = LevelScale(validation.known_values, reference, actual - reference)
        validated = np.stack([member.validated for member in members], axis=1)
        errors = (validated - actual[:, None]) / self._scale.at(reference)[:, None]
        errors /= np.abs(np.nan_to_num(actual - reference)).max() or 1.0  # Squares could overflow.
        # As in Bates & Granger (1969), a model that errs far more than the best counts far less.
        sizes = np.array([validation.error(member.validated) for member in members])
        length = validation.known_values.size
        odds = (sizes.min() / sizes) ** (_DISTRUST * length / (length + _HALF_DISTRUST))
        priors = np.array([member.prior for member in members]) * odds
        # A short series' errors are partly in sample, and favour the models that fit it closest.
        counts = validation.counts[measured] * length / (length + _HALF_IN_SAMPLE)
        weights = stack(errors[..., measured], validation.weights, priors, counts)
        kept = weights.max(axis=1) >= _LEAST_WEIGHT
        self.members = [member for member, keep in zip(members, kept, strict=True) if keep]
        self.weights = weights[kept][:, validation.nearest]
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
        self._varies = len(origins) >= _FEWEST_FOR_SIGNS
        if self._varies and terms:
            self._library = Library(table, origins, terms, theiler, validation.steps)
            sizes = np.abs(errors) / (np.nanmean(np.abs(errors), axis=0) + 1e-300)
            self._sizes = np.nan_to_num(sizes, nan=1.0)
        intervals = Intervals(levels, validation.measured, growth, validation.known_values.size)
        self._intervals = intervals.fit(errors, validation.weights, self._signs(origins))

    def forecast(self, origins: Origins) -> Floats:
        validation = self._validation
        paths = [
            validation.forecast(m.model, m.view, origins, validation.horizon) for m in self.members
        ]
        return self._mean(np.stack(paths, axis=1))

    def predict(self, origins: Origins) -> Paths:
        values = self.forecast(origins)
        offsets = (
            self._intervals.offsets(self._signs(origins)) * self._scale.at(values)[..., None, None]
        )
        if self._validation.table.has_gaps and self._validation.excludes_gaps:
            offsets = widened(offsets, self._levels, self._cost_of_gaps(origins))
        return Paths(values, values[..., None, None] + offsets)

    def _mean(self, paths: Floats) -> Floats:
        weights = self.weights[:, : paths.shape[2]] * ~np.isnan(paths)
        totals = weights.sum(axis=1)
        mean: Floats = np.sum(np.nan_to_num(paths) * weights, axis=1) / np.where(
            totals, totals, np.nan
        )
        return mean

    def _signs(self, origins: Origins) -> Floats:
        """A constant, the latest one-step errors, and the errors of each origin's analogues."""
        signs = [np.ones((len(origins), self._validation.measured.size))]
        if self._varies:
            signs.append(self._latest_errors(origins)[:, None] * signs[0])
        if library := self._library:
            points = self._validation.table.read(origins, library.terms)
            count = min(_NEIGHBOURS, 1 + library.most_neighbours // 4)
            signs.append(self._sizes[library.neighbours(origins, points, count)].mean(axis=1))
        return np.stack(signs, axis=1)

    def _latest_errors(self, origins: Origins) -> Floats:
        """Of the heaviest of the models that are quick to run."""
        quick = [m.name in ("smoothing", "theta", "linear") for m in self.members]
        member = self.members[int(np.argmax(self.weights[:, 0] + quick))]
        validation, lags = self._validation, np.arange(1, _FADING.size + 1)
        earlier = np.maximum(origins.steps[:, None] - lags, origins.starts[:, None])
        steps, back = np.unique(earlier, return_inverse=True)
        before = validation.origins_at(steps)
        forecasts = validation.forecast(member.model, member.view, before, 1)[:, 0]
        actual = validation.levels.take(steps + 1, mode="clip")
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
        """How far forecasts from other origins move when they are given each origin's gaps."""
        validation, costs = self._validation, np.zeros((len(origins), self._validation.horizon))
        gaps = validation.table.missing(origins, RECENT)
        gaps[:, 0, 0] = False
        gappy = np.flatnonzero(gaps[..., : RECENT // 2].any(axis=(1, 2)))
        if gappy.size:
            others = validation.origins.thinned(_STAND_INS)
            whole, places = self.forecast(others), np.tile(np.arange(len(others)), gappy.size)
            hidden = replace(others[places], hidden=gaps[gappy].repeat(len(others), axis=0))
            moved = self.forecast(hidden).reshape(gappy.size, *whole.shape) - whole
            costs[gappy] = np.hypot.reduce(np.nan_to_num(moved), axis=1) / len(others) ** 0.5
        return costs
