"""Learning across groups: one global model of them all (Montero-Manso & Hyndman, 2021).

It joins each group's own forecast with the weight that a trial earns it. In the trial, the last
steps of some groups are held out from every fit, and both kinds of model forecast them.
"""

import numpy as np
from pydantic import BaseModel

from lagsift.analyses.forecast.combining.ensemble import Ensemble
from lagsift.analyses.forecast.combining.kernel_models import KernelModels
from lagsift.analyses.forecast.combining.lag_models import LagModels
from lagsift.analyses.forecast.combining.stacking import stack
from lagsift.analyses.forecast.combining.validation import Validation
from lagsift.analyses.forecast.components.decomposition import Adjusted
from lagsift.analyses.forecast.fits import Array, GroupFitter
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.tasks import Tasks, evenly
from lagsift.analyses.forecast.windows import LIMIT, Table, lags_of
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.series import Series
from lagsift.series.timeline import Timeline

_PRIOR = np.array(
    [0.8, 0, 0, 0, 0.2]
)  # A group's own forecast, that with each drift, and the pooled.
# Groups are on one scale if their means, in standard deviations, and the logarithms of their
# standard deviations vary by less than this.
_ALIKE = 0.3
_PERSISTENT = 0.8  # Past this autocorrelation, what groups share is how they change.
_FEWEST_VALUES, _FEWEST_ROWS = 8, 60
_MOST_LAGS = 28

_MOST_ROWS = 20_000
_TRIAL_GROUPS, _TRIAL_STEPS, _TRIAL_ORIGINS = 160, 20_000, 400


class PooledFit(BaseModel):
    groups: list[int]
    paths: Array
    """The origins of those groups, in turn, by steps."""
    weights: Array
    """By steps: of each of a group's own `paths`, and last of the pooled one."""
    widths: Array
    """For each level, what the groups' own intervals are to be multiplied by."""


class Pooling:
    def __init__(
        self, settings: ForecastSettings, series: Series, tasks: Tasks, parallel_map: ParallelMap
    ) -> None:
        self._settings, self._series, self._tasks = settings, series, tasks
        self._values, self._parallel_map = series.column(settings.target), parallel_map
        self._counted = np.append(0, np.cumsum(~np.isnan(self._values)))

    def fit(self, backtest: bool, cutoff: int) -> PooledFit | None:
        """None where there is too little to learn from."""
        tasks = self._tasks
        ends, groups = (
            tasks.ends_by(tasks.cutoffs(backtest)[cutoff], backtest),
            tasks.served(backtest, cutoff),
        )
        if (trial := self._trial(ends)) is None:
            return None
        origins = [tasks.origins(group, backtest) for group in groups]
        paths = self._forecast(ends, groups, tasks.ends(backtest), origins)
        return (
            None
            if paths is None
            else PooledFit(groups=groups.tolist(), paths=paths, weights=trial[0], widths=trial[1])
        )

    def _trial(self, ends: Ints) -> tuple[Floats, Floats] | None:
        """The weights, and the factors of the intervals' widths."""
        tasks, settings = self._tasks, self._settings
        lengths, groups = ends - tasks.starts, np.flatnonzero(self._enough(ends))
        most = min(
            _TRIAL_GROUPS, max(_TRIAL_STEPS * groups.size // max(lengths[groups].sum(), 1), 8)
        )
        each = -(-_TRIAL_ORIGINS // max(min(groups.size, most), 1)) if groups.size < most else 1
        earlier = ends - np.minimum(settings.horizon + each - 1, lengths // 3)
        groups = groups[(self._enough(earlier) & (earlier < ends))[groups]]
        groups = groups[evenly(groups.size, most)]
        origins = [
            earlier[g]
            - 1
            + np.flatnonzero(~np.isnan(self._values[earlier[g] - 1 : ends[g] - 1][:each]))
            for g in groups
        ]
        groups, origins = (
            groups[[own.size > 0 for own in origins]],
            [own for own in origins if own.size],
        )
        if groups.size < 2 or (pooled := self._forecast(earlier, groups, earlier, origins)) is None:
            return None

        def alone(place: int) -> tuple[Floats, Floats]:
            fitter = GroupFitter(settings, self._series, groups[place], earlier[groups[place]])
            fit = fitter.forecast(origins[place], False, map)
            return fit.paths, fit.offsets

        paths, offsets = map(
            np.concatenate, zip(*self._parallel_map(alone, range(groups.size)), strict=True)
        )
        counts = [own.size for own in origins]
        ahead = np.concatenate(origins)[:, None] + np.arange(1, settings.horizon + 1)
        actual = np.where(
            ahead < ends[groups].repeat(counts)[:, None],
            self._values.take(ahead, mode="clip"),
            np.nan,
        )
        scales = np.repeat(
            [_mean_change(self._values[tasks.starts[g] : ends[g]]) for g in groups], counts
        )
        errors = np.concatenate([paths, pooled[:, None]], axis=1) - actual[:, None]
        steps = max(int(np.cumprod((~np.isnan(actual)).any(axis=0)).sum()), 1)
        independent = groups.size * np.maximum(np.mean(counts) / np.arange(1, steps + 1), 1)
        weights = stack(
            errors[..., :steps] / scales[:, None, None], np.ones(len(errors)), _PRIOR, independent
        )
        weights = weights[:, np.minimum(np.arange(settings.horizon), steps - 1)]

        misses = -np.sum(errors * weights, axis=1)[..., None]
        reach = np.where(misses < 0, offsets[..., 0], offsets[..., 1])
        sizes = np.abs(misses) + 1e-300
        ratios = sizes / np.maximum(np.abs(reach) + 1e-300, sizes / 1e6)  # A width can be 0.
        widths = [
            np.nanpercentile(ratios[..., k], level) for k, level in enumerate(settings.levels)
        ]
        # A long group's own errors say more of its intervals than the trial does.
        trust = independent[-1] / (independent[-1] + np.median(lengths[groups]) / 2)
        return weights, np.clip(widths, 1e-6, 3) ** trust

    def _enough(self, ends: Ints) -> Bools:
        enough: Bools = self._counted[ends] - self._counted[self._tasks.starts] >= _FEWEST_VALUES
        return enough

    def _forecast(
        self, ends: Ints, groups: Ints, own_ends: Ints, origins: list[Ints]
    ) -> Floats | None:
        """Fit to every group up to its end, and forecast `groups`, scaled up to `own_ends`."""
        starts, settings = self._tasks.starts, self._settings
        taught = np.flatnonzero(self._enough(ends))
        length = int(np.median((ends - starts)[taught]))
        taught = taught[evenly(taught.size, max(4 * _MOST_ROWS // length, 20))]
        pieces = [self._values[starts[g] : ends[g]] for g in taught]
        known = sum(map(len, pieces))
        pieces += [
            self._values[starts[g] : own[-1] + 1] for g, own in zip(groups, origins, strict=True)
        ]
        bounds, seen = (
            np.cumsum([0, *map(len, pieces)]),
            [*pieces[: taught.size], *(self._values[starts[g] : own_ends[g]] for g in groups)],
        )
        lags = min(length // 3, _MOST_LAGS, 10**9 if settings.default_history else settings.history)
        if known - lags * taught.size < _FEWEST_ROWS:
            return None

        view, summed = _on_their_scales(settings.target, pieces, seen, taught.size, bounds)
        clock = self._series.shared_clock
        line = (
            None
            if clock is None
            else Timeline("day", 1, tuple(clock[np.append(taught, groups)].tolist()))
        )
        levels = Series((settings.target,), view.table.values[None] * 1.0, bounds, timeline=line)
        table = view.table
        if summed:
            changes = np.diff(levels.values, prepend=np.nan)
            changes[:, bounds[:-1]] = 0.0
            table = Table(Series(levels.names, changes, bounds), known)
        plain = Adjusted(table, np.zeros(bounds[-1]), np.ones(bounds[-1]))
        validation = Validation(levels, known, settings.horizon, summed, self._parallel_map)
        validation.split(table, min(lags, length // 4), _MOST_ROWS, settings.seed)
        terms = lags_of(settings.target, lags)
        models = LagModels(validation, settings, terms, [])
        linear = models.linear(plain, terms)
        ensemble = Ensemble(validation, linear + KernelModels(models, plain, linear).members())
        moves = bounds[taught.size : -1] - starts[groups]
        asked = validation.origins_at(
            np.concatenate([own + move for own, move in zip(origins, moves, strict=True)])
        )
        return view.restore(asked, ensemble.forecast(asked))


def _on_their_scales(
    name: str, pieces: list[Floats], seen: list[Floats], taught: int, bounds: Ints
) -> tuple[Adjusted, bool]:
    """The pieces end to end, each scaled by what is `seen` of it; and whether to difference."""
    means, spreads, changes = np.array(
        [[np.nanmean(own), np.nanstd(own), _mean_change(own)] for own in seen]
    ).T
    spreads = np.maximum(spreads, changes / 2)
    summed = bool(np.median((changes / spreads)[:taught]) < 0.8 * np.sqrt(2 - 2 * _PERSISTENT))
    typical = np.median(spreads[:taught])
    if max(np.std(means[:taught] / typical), np.std(np.log(spreads[:taught]))) < _ALIKE:
        means, spreads = np.full_like(means, means[:taught].mean()), np.full_like(means, typical)
    elif summed:
        spreads = changes
    levels, spreads = means.repeat(np.diff(bounds)), spreads.repeat(np.diff(bounds))
    values = ((np.concatenate(pieces) - levels) / spreads).clip(-LIMIT, LIMIT)
    return Adjusted(
        Table(Series((name,), values[None], bounds), int(bounds[taught])), levels, spreads
    ), summed


def _mean_change(values: Floats) -> float:
    present = values[~np.isnan(values)]
    return float(np.abs(np.diff(present)).mean()) or 1e-300
