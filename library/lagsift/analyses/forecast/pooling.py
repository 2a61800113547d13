"""Learning across groups: global models join each group's own forecast, with validated weights.

To validate, the last steps of some groups are held out from every fit, and forecast both ways.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from lagsift.analyses.forecast.combining.global_models import (
    MOST_ROWS,
    GlobalModels,
    Piece,
)
from lagsift.analyses.forecast.combining.stacking import stack
from lagsift.analyses.forecast.fits import Array, GroupFit, GroupFitter
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.tasks import Tasks, evenly
from lagsift.analyses.forecast.windows import LIMIT
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.series import Series

# The global regression's prior weight, and the length of a group that halves it. Chosen on M3.
_PRIOR, _HALF_THE_PRIOR = 0.16, 200
_INDEPENDENT_GROUPS = 8  # Groups share the shocks of one period, so more count as no more.
_DISAGREEMENT = 5.0  # A move of so many of a group's own standard errors halves its odds.
_LEAST_WEIGHT = 0.15  # Of the model that has no prior weight. It may owe less to chance.
_FEWEST_VALUES = 8
_ROUNDING = 1e-9

_FEWEST_VALIDATED, _MOST_VALIDATED = 4, 32
_VALIDATED_STEPS, _VALIDATED_ORIGINS = 20_000, 400
_FEWEST_LEARNT_FROM = 20


class PooledFit(BaseModel):
    groups: list[int]
    paths: Array
    """The origins of those groups, in turn, by steps: the global models' weighted mean."""
    shares: Array
    """At each step, the sum of their weights."""
    widths: Array
    """At each step, what the groups' own intervals are multiplied by."""

    def join(self, fits: Mapping[int, GroupFit]) -> None:
        """Move the groups' own fits towards these forecasts, unless they draw on inputs."""
        sizes = [len(fits[group].values) if group in fits else 0 for group in self.groups]
        for group, paths in zip(self.groups, np.split(self.paths, np.cumsum(sizes)), strict=False):
            if (fit := fits.get(group)) and not fit.has_inputs:
                moves, spreads = paths - fit.values, fit.spreads + 1e-300
                # A group that is unlike the others is told by how far they would move it.
                distances = np.abs(moves).clip(max=LIMIT * spreads) / spreads
                odds = self.shares / (1 + (distances / _DISAGREEMENT) ** 4)
                shares = odds / (odds + np.maximum(1 - self.shares, 1e-12))
                fit.values = fit.values + shares * moves
                fit.offsets = fit.offsets * self.widths[:, None, None]
                share, own = float(shares.mean()), fit.details.models.items()
                models = {name: weight * (1 - share) for name, weight in own} | {"pooled": share}
                fit.details = fit.details.model_copy(update={"models": models})


@dataclass
class Pooling:
    settings: ForecastSettings
    series: Series
    tasks: Tasks
    parallel_map: ParallelMap

    def __post_init__(self) -> None:
        self._values = self.series.column(self.settings.target)
        self._counted = np.append(0, np.cumsum(~np.isnan(self._values)))

    def fit(self, backtest: bool, cutoff: int) -> PooledFit | None:
        """None where there is too little to learn from."""
        tasks, groups = self.tasks, self.tasks.served(backtest, cutoff)
        ends = tasks.ends_by(tasks.cutoffs(backtest)[cutoff], backtest)
        if (validated := self._validated(ends)) is None or not (models := self._models(ends)):
            return None
        own_ends = tasks.ends(backtest)
        pieces = [self._piece(g, own_ends, tasks.origins(g, backtest)) for g in groups.tolist()]
        weights, widths = validated
        paths = models.forecast(pieces, with_lags=weights[2].mean() > _LEAST_WEIGHT)
        weights = weights[1:] * ~np.isnan(paths).any(axis=0)
        shares = weights.sum(axis=0)
        pooled = np.sum(np.nan_to_num(paths) * (weights / shares.clip(1e-300)), axis=1)
        return PooledFit(groups=groups.tolist(), paths=pooled, shares=shares, widths=widths)

    def _validated(self, ends: Ints) -> tuple[Floats, Floats] | None:
        """By steps: the weights of own and global forecasts, and their error over the own."""
        earlier, origins = self._held_out(ends)
        if len(origins) < 2 or not (models := self._models(earlier)):
            return None
        horizon, starts = self.settings.horizon, self.tasks.starts

        def alone(group: int) -> Floats:
            end, thorough = int(earlier[group]), self.tasks.thorough[group]
            fitter = GroupFitter(self.settings, self.series, group, end, thorough)
            values: Floats = fitter.predictions(origins[group], map).values
            return values

        own = np.vstack([*self.parallel_map(alone, [*origins])])
        pooled = models.forecast([self._piece(g, earlier, steps) for g, steps in origins.items()])
        counts = [steps.size for steps in origins.values()]
        ahead = np.concatenate([*origins.values()])[:, None] + np.arange(1, horizon + 1)
        is_known = ahead < ends[[*origins]].repeat(counts)[:, None]
        actual = np.where(is_known, self._values.take(ahead, mode="clip"), np.nan)
        errors = np.concatenate([own[:, None], pooled], axis=1) - actual[:, None]
        steps = int(np.cumprod((~np.isnan(actual)).any(axis=0)).sum())
        if not steps:
            return None
        errors = errors[..., :steps]
        # Each group counts alike, whatever its units. Rounding is no error.
        sizes = np.fmax(np.abs(errors), _ROUNDING * np.abs(own[:, None, :steps])).mean(axis=(1, 2))
        groups = np.arange(len(counts)).repeat(counts)
        scales = (np.bincount(groups, sizes) / counts)[groups] + 1e-300
        errors /= scales[:, None, None]

        prior = _PRIOR / (1 + np.median((ends - starts)[[*origins]]) / _HALF_THE_PRIOR)
        each = np.maximum(np.mean(counts) / np.arange(1, steps + 1), 1)
        independent = min(len(origins), _INDEPENDENT_GROUPS) * each
        weights = stack(errors, np.ones(len(errors)), np.array([1 - prior, prior, 0]), independent)
        errors = np.nan_to_num(errors)
        combined = np.abs(np.sum(errors * weights, axis=1)).sum(axis=0)
        ratios = np.minimum(combined / (np.abs(errors[:, 0]).sum(axis=0) + 1e-300), 1)
        # The groups' intervals never narrow with the step, and so neither may their factor.
        widths = np.maximum.accumulate(ratios)
        nearest = np.minimum(np.arange(horizon), steps - 1)
        return weights[:, nearest], widths[nearest]

    def _held_out(self, ends: Ints) -> tuple[Ints, dict[int, Ints]]:
        """Every group's earlier end, and the origins after it of those that are validated."""
        lengths, groups = ends - self.tasks.starts, np.flatnonzero(self._long_enough(ends))
        if not groups.size:
            return ends, {}
        count = int(
            np.clip(_VALIDATED_STEPS / lengths[groups].mean(), _FEWEST_VALIDATED, _MOST_VALIDATED)
        )
        each = _VALIDATED_ORIGINS // groups.size if groups.size < count else 1
        earlier = ends - np.minimum(self.settings.horizon + each - 1, lengths // 3)
        groups = np.flatnonzero(self._long_enough(earlier) & (earlier < ends))
        origins = {}
        for group in groups[evenly(groups.size, count)].tolist():
            steps = np.arange(earlier[group] - 1, ends[group] - 1)[:each]
            origins[group] = steps[~np.isnan(self._values[steps])]
        return earlier, {group: steps for group, steps in origins.items() if steps.size}

    def _models(self, ends: Ints) -> GlobalModels | None:
        groups = np.flatnonzero(self._long_enough(ends))
        length = int(np.median((ends - self.tasks.starts)[groups]))
        groups = groups[evenly(groups.size, max(4 * MOST_ROWS // length, _FEWEST_LEARNT_FROM))]
        pieces = [self._piece(group, ends, ends[group, None] - 1) for group in groups.tolist()]
        models = GlobalModels(self.settings, pieces, self.parallel_map)
        return models if models.has_rows else None

    def _piece(self, group: int, ends: Ints, origins: Ints) -> Piece:
        start, clock = self.tasks.starts[group], self.series.shared_clock
        values = self._values[start : origins[-1] + 1]
        return Piece(
            values,
            ends[group] - start,
            origins - start,
            None if clock is None else int(clock[group]),
        )

    def _long_enough(self, ends: Ints) -> Bools:
        enough: Bools = self._counted[ends] - self._counted[self.tasks.starts] >= _FEWEST_VALUES
        return enough
