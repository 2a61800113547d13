"""The models that learn from all the groups at once."""

from dataclasses import dataclass

import numpy as np

from lagsift.analyses.forecast.combining.ensemble import Ensemble
from lagsift.analyses.forecast.combining.kernel_models import KernelModels
from lagsift.analyses.forecast.combining.lag_models import LagModels
from lagsift.analyses.forecast.combining.validation import Validation
from lagsift.analyses.forecast.components.decomposition import Adjusted
from lagsift.analyses.forecast.models.global_regression import GlobalRegression
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.windows import LIMIT, Table, lags_of
from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.series import Series
from lagsift.series.timeline import Timeline

MOST_ROWS = 20_000

# Groups are on one scale if their means, in standard deviations, and the logarithms of their
# standard deviations vary by less than this.
_ALIKE = 0.3
# A mean change below this, in standard deviations, is that of an autocorrelation over 0.8. What
# such groups share is how they change.
_PERSISTENT = 0.5
_FEWEST_ROWS = 60
_MOST_LAGS = 28


@dataclass
class Piece:
    """A group's values, from its first to the last that may be seen."""

    values: Floats
    known: int
    """How many of them may be learnt from."""
    origins: Ints
    first_time: int | None
    """On the groups' shared clock, if they have one."""


@dataclass
class GlobalModels:
    settings: ForecastSettings
    training: list[Piece]
    parallel_map: ParallelMap

    def __post_init__(self) -> None:
        self._length = int(np.median([piece.known for piece in self.training]))
        self._history = _MOST_LAGS if self.settings.default_history else self.settings.history
        self._lags = min(self._length // 3, _MOST_LAGS, self._history)
        self.has_rows = sum(piece.known - self._lags for piece in self.training) >= _FEWEST_ROWS

    def forecast(self, pieces: list[Piece], with_lags: bool = True) -> Floats:
        """The pieces' origins, in turn, by the two models by steps. NaN where there is none."""
        of_changes = self._of_changes(pieces)
        of_lags = self._of_lags(pieces) if with_lags else np.full_like(of_changes, np.nan)
        return np.stack([of_changes, of_lags], axis=1)

    def _of_changes(self, pieces: list[Piece]) -> Floats:
        horizon = self.settings.horizon
        lags = max(min(self._length // 2, _MOST_LAGS, self._history - 1), 1)
        model = GlobalRegression(lags, min(horizon, self._length // 2))
        model.fit([piece.values for piece in self.training])
        return np.vstack([model.predict(own.values, own.origins, horizon) for own in pieces])

    def _of_lags(self, asked: list[Piece]) -> Floats:
        """The linear and kernel models that one series gets, fitted to the groups end to end."""
        settings, pieces = self.settings, [*self.training, *asked]
        bounds = np.cumsum([0, *(piece.values.size for piece in pieces)])
        known, times = int(bounds[len(self.training)]), [piece.first_time for piece in pieces]
        means, spreads, summed = _scales(pieces, len(self.training))
        means, spreads = means.repeat(np.diff(bounds)), spreads.repeat(np.diff(bounds))
        values = np.concatenate([piece.values for piece in pieces]) - means
        values = values.clip(-LIMIT * spreads, LIMIT * spreads) / spreads
        clock = None if None in times else Timeline("day", 1, tuple(time or 0 for time in times))
        levels = Series((settings.target,), values[None], bounds, timeline=clock)
        if summed:
            values = np.diff(values, prepend=np.nan)
            values[bounds[:-1]] = 0.0
        table = Table(Series(levels.names, values[None], bounds), known)
        view = Adjusted(table, np.zeros(values.size), np.ones(values.size))

        validation = Validation(levels, known, settings.horizon, summed, self.parallel_map)
        validation.split(table, min(self._lags, self._length // 4), MOST_ROWS, settings)
        terms = lags_of(settings.target, self._lags)
        models = LagModels(validation, settings, terms, [])
        linear = models.linear(view, terms)
        ensemble = Ensemble(validation, linear + KernelModels(models, view, linear).members())
        starts = bounds[len(self.training) : -1]
        steps = np.concatenate([s + piece.origins for s, piece in zip(starts, asked, strict=True)])
        paths = ensemble.forecast(validation.origins_at(steps))
        return means[steps, None] + spreads[steps, None] * paths


def _scales(pieces: list[Piece], training: int) -> tuple[Floats, Floats, bool]:
    """Each piece's mean and spread, and whether to difference. The first are for `training`."""
    known = [piece.values[: piece.known] for piece in pieces]
    means = np.array([np.nanmean(values) for values in known])
    changes = np.array([_mean_change(values) for values in known])
    spreads = np.maximum([np.nanstd(values) for values in known], changes / 2)
    summed = bool(np.median((changes / spreads)[:training]) < _PERSISTENT)
    typical = np.median(spreads[:training])
    if max(np.std(means[:training] / typical), np.std(np.log(spreads[:training]))) < _ALIKE:
        return np.full_like(means, means[:training].mean()), np.full_like(means, typical), summed
    return means, changes if summed else spreads, summed


def _mean_change(values: Floats) -> float:
    return float(np.abs(np.diff(values[~np.isnan(values)])).mean()) or 1e-300
