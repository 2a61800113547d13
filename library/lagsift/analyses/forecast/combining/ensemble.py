"""The weighted mean of some validated models."""

from collections.abc import Sequence

import numpy as np

from lagsift.analyses.forecast.combining.intervals import LevelScale
from lagsift.analyses.forecast.combining.stacking import stack
from lagsift.analyses.forecast.combining.validation import (
    Member,
    Validation,
    best_of,
    nearest_measured,
)
from lagsift.analyses.forecast.windows import Origins
from lagsift.base.arrays import Floats

_HALF_IN_SAMPLE = 300  # Values. Chosen on M3.
# The power of the ratio of errors in a model's prior odds, and the length that halves it. From M3.
_ERROR_POWER, _HALF_POWER = 4.2, 80
# Where errors do not grow with the step, a large excess is a fault of form, not luck. From M3.
_MISFIT, _FLATNESS_POWER = 8.0, 8

_LEAST_WEIGHT = 0.01  # A model with less at every step is not worth its time.


class Ensemble:
    def __init__(self, validation: Validation, members: Sequence[Member]) -> None:
        self.validation, actual, measured = validation, validation.actual, validation.measured
        best = best_of(members)
        reference, in_logs = best.validated, best.view.form == "log"
        for member in members if np.isnan(reference).any() else ():
            reference = np.where(np.isnan(reference), member.validated, reference)
        self.scale = LevelScale(validation.known_values, reference, actual - reference, in_logs)
        validated = np.stack([member.validated for member in members], axis=1)
        errors = (validated - actual[:, None]) / self.scale.at(reference)[:, None]
        errors /= np.abs(np.nan_to_num(actual - reference)).max() or 1.0  # Squares could overflow.
        length = validation.known_values.size
        odds = _odds(validation, members, errors)
        priors = np.array([member.prior for member in members]) * odds
        # A short series' errors are partly in sample, and favour the models that fit it closest.
        counts = validation.counts[measured] * length / (length + _HALF_IN_SAMPLE)
        weights = stack(errors[..., measured], validation.weights, priors, counts)
        # Past the validated steps, the weights are those of the last, among the models that reach.
        reaches = np.array([[member.model.reach] for member in members])
        weights = weights[:, nearest_measured(measured, validation.reach)]
        weights = (weights + 1e-12 * (odds[:, None] + 1e-100)) * (
            reaches > np.arange(validation.reach)
        )
        weights /= weights.sum(axis=0)
        kept = weights.max(axis=1) >= _LEAST_WEIGHT
        self.members = [member for member, keep in zip(members, kept, strict=True) if keep]
        self.weights = weights[kept]
        """Members by steps."""
        self.validated = self._mean(validated[:, kept])

    def forecast(self, origins: Origins) -> Floats:
        validation = self.validation
        paths = [
            validation.forecast(m.model, m.view, origins, validation.horizon) for m in self.members
        ]
        return self._mean(np.stack(paths, axis=1))

    def _mean(self, paths: Floats) -> Floats:
        weights = self.weights[:, : paths.shape[2]] * ~np.isnan(paths)
        totals = weights.sum(axis=1)
        mean: Floats = np.nansum(paths * weights, axis=1) / np.where(totals, totals, np.nan)
        return mean


def _odds(validation: Validation, members: Sequence[Member], errors: Floats) -> Floats:
    """As in Bates & Granger (1969), a model that errs far more than the best counts far less."""
    sizes = np.array([member.error for member in members])
    by_step = mean_by_step(np.abs(errors[:, sizes.argmin(), validation.measured]))
    flatness = min(by_step[0] / (by_step.mean() + 1e-300), 1) ** _FLATNESS_POWER
    excess, length = np.log(sizes / sizes.min()), validation.known_values.size
    power = _ERROR_POWER * length / (length + _HALF_POWER)
    odds: Floats = np.exp(-power * excess * (1 + _MISFIT * flatness * excess))
    return odds


def mean_by_step(sizes: Floats) -> Floats:
    """Of those that are known, and 0 where none is."""
    means: Floats = np.fmax(sizes, 0).sum(axis=0) / (~np.isnan(sizes)).sum(axis=0).clip(1)
    return means
