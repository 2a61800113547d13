"""Inputs that are known ahead, as regressors: distributed lags of splines and categories."""

from collections.abc import Collection, Iterable, Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np

from lagsift.analyses.forecast.components.calendar import Season
from lagsift.analyses.forecast.kernels.filters import moving_mean
from lagsift.analyses.forecast.kernels.gaps import fill_gaps
from lagsift.analyses.forecast.ridge import cross_fit, fold_moments, relevances
from lagsift.analyses.forecast.windows import FOLDS, LIMIT
from lagsift.base.arrays import Floats, Ints

_ROWS_FOR_EACH_KNOT, _MOST_KNOTS = 100, 7
_ROWS_FOR_EACH_LAG, _MOST_LAGS = 60, 7
_LONGEST_LAG = 72
_USUAL_SHARE = 0.75
_LEAST_WIDTH = 56
_HARMONICS_OF_SPLINES, _HARMONICS_OF_CATEGORIES, _HARMONICS = 2, 6, 12
_CHANCE, _CHANCE_OF_A_FEATURE = 8.0, 1.5  # Noise passes these in about one series of twenty.
_ROWS_FOR_EACH_FEATURE = 4
_MOST_FEATURES = 500


class Regressors(NamedTuple):
    values: Floats
    """Steps by features."""
    blocks: Ints
    """Features with one number are weighed together."""
    inputs: list[str | None]
    """What each block was made from; None for the season."""

    def with_season(self, effects: Floats) -> "Regressors":
        """With the seasons' sum, at this step and the last."""
        values = np.column_stack([self.values, effects, np.roll(effects, 1)])
        return Regressors(
            values, np.append(self.blocks, [len(self.inputs)] * 2), [*self.inputs, None]
        )

    def useful(self, gains: Floats) -> tuple[str, ...]:
        """The inputs with a block whose gain in chi-squared is beyond chance."""
        clear = gains > _CHANCE + _CHANCE_OF_A_FEATURE * np.bincount(self.blocks)
        return tuple(dict.fromkeys(name for name in compress(self.inputs, clear) if name))

    def of_only(self, names: Collection[str]) -> "Regressors":
        kept = np.array([name is None or name in names for name in self.inputs])
        blocks, own = np.cumsum(kept)[self.blocks] - 1, kept[self.blocks]
        inputs = [name for name, keep in zip(self.inputs, kept, strict=True) if keep]
        return Regressors(np.ascontiguousarray(self.values[:, own]), blocks[own], inputs)


def make_regressors(
    inputs: Mapping[str, Floats], categories: Collection[str], target: Floats, period: int
) -> Regressors:
    """`target` has the values to learn from. An effect may change with the phase of `period`."""
    angles = 2 * np.pi * np.arange(len(next(iter(inputs.values())))) / period
    waves = [
        f(k * angles) for k in range(1, min(period // 2, _HARMONICS) + 1) for f in (np.cos, np.sin)
    ]
    rounds: list[list[tuple[str | None, Floats]]] = [[(None, np.array(waves))] * bool(waves)]
    for name, column in inputs.items():
        basis = _basis(column, name in categories, target.size)
        blocks = _blocks(basis, target, period, waves, name in categories or len(basis) < 2)
        rounds += [[] for _ in range(len(blocks) - len(rounds))]
        for own, block in zip(rounds, blocks, strict=False):
            own.append((name, block))
    # Where there is no room for all, each input keeps its first blocks.
    ordered = [pair for own in rounds for pair in own]
    sizes = [len(block) for _, block in ordered]
    room = min(_MOST_FEATURES, target.size // _ROWS_FOR_EACH_FEATURE)
    count = max(int(np.cumsum(sizes).searchsorted(room, "right")), len(rounds[0]))
    values = np.vstack([block for _, block in ordered[:count]]).T.copy()
    return Regressors(
        values, np.repeat(np.arange(count), sizes[:count]), [n for n, _ in ordered[:count]]
    )


def rare_events(inputs: Iterable[Floats], known: int) -> Ints | None:
    """The steps at which an input that mostly has one value, such as a promotion, has another."""
    events = []
    for column in inputs:
        levels, counts = np.unique(column[:known], return_counts=True)
        if counts.max() >= _USUAL_SHARE * known:
            usual = levels[counts.argmax()]
            events.append(np.flatnonzero((column != usual) & ~np.isnan(column)))
    return np.concatenate(events) if events else None


def regression_effects(
    regressors: Regressors, target: Floats, seasons: Iterable[Season]
) -> tuple[Floats, Floats]:
    """At every step: as fitted, and for the steps of `target` as fitted without their fold.

    Both sides first lose their mean over a few short seasons, since the level is for other models.
    """
    width = max(
        [_LEAST_WIDTH, *(4 * round(s.period) for s in seasons if s.period < target.size / 20)]
    )
    known, steps = regressors.values[: target.size], np.flatnonzero(~np.isnan(target))
    features = np.array([own - moving_mean(own, width) for own in known.T.copy()]).T[steps]
    outputs = (target - moving_mean(target, width))[steps, None]
    folds = np.arange(steps.size) * FOLDS // steps.size
    moments = fold_moments(folds, lambda rows: (features[rows], outputs[rows]), map)
    # The residuals persist, so they count as fewer than they are.
    spreads, _ = relevances(moments.total(), steps.size / 4, regressors.blocks)
    fits = cross_fit(moments.scaled(spreads), 1.0)[..., 0] * spreads
    fitted = regressors.values @ fits[-1]
    crossed = fitted.copy()
    means = known.mean(axis=0)
    crossed[steps] = np.einsum("ij,ij->i", known[steps] - means, fits[folds]) + means @ fits[-1]
    return fitted, crossed


def _basis(column: Floats, is_category: bool, known: int) -> Floats:
    """Functions by steps. A line is drawn across a gap."""
    seen = column[:known][~np.isnan(column[:known])]
    levels, counts = np.unique(seen, return_counts=True)
    if levels.size < 2:
        return np.zeros((1, column.size))
    if is_category or levels.size == 2:
        basis: Floats = (column == np.delete(levels, counts.argmax())[:, None]).astype(float)
        basis /= np.sqrt(basis[:, :known].mean(axis=1, keepdims=True)).clip(0.3)
        return basis
    values = ((column - seen.mean()) / seen.std()).clip(-LIMIT, LIMIT)
    fill_gaps(values, np.array([0, values.size]), np.array([0.0, 1.0]), LIMIT)
    count = min(seen.size // _ROWS_FOR_EACH_KNOT, _MOST_KNOTS)
    knots = np.unique(np.quantile(values[:known], (np.arange(count) + 0.5) / max(count, 1)))
    # Each hinge faces outwards, so that the line through the middle stays the plainest fit.
    hinges = np.maximum((values - knots[:, None]) * np.where(knots > 0, 1, -1)[:, None], 0)
    return np.vstack([values, hinges, *[values**2 / 2] * (count > 1)])


def _blocks(
    basis: Floats, target: Floats, period: int, waves: list[Floats], is_category: bool
) -> list[Floats]:
    """The likeliest to matter first."""
    near = range(min(1 + target.size // _ROWS_FOR_EACH_LAG, _MOST_LAGS))
    lags = dict.fromkeys([0, *_most_correlated_lags(basis, target), *near, period, period + 1])
    blocks = [_delayed(basis, lag) for lag in lags if lag < target.size // 4 or not lag]
    means = [_trailing_mean(basis, width) for width in {max(period // 4, 3), max(period, 12)}]
    if waves:
        count = 2 * (_HARMONICS_OF_CATEGORIES if is_category else _HARMONICS_OF_SPLINES)
        products = (own[:, None] * np.array(waves[:count]) for own in (basis, means[0]))
        blocks += [own.reshape(-1, basis.shape[1]) for own in products]
    return [*blocks, *means]


def _most_correlated_lags(basis: Floats, target: Floats) -> list[int]:
    """The lag at which the input's changes best go with the target's, and the one after."""
    ours, theirs = np.nan_to_num(np.diff(target)), np.diff(basis[:, : target.size])
    lags = range(min(_LONGEST_LAG, target.size // 5) + 1)
    sums = [np.sum((theirs[:, : ours.size - lag] @ ours[lag:]) ** 2) for lag in lags]
    return [best := int(np.argmax(sums)), best + 1]


def _delayed(basis: Floats, lag: int) -> Floats:
    return basis[:, np.maximum(np.arange(basis.shape[1]) - lag, 0)]


def _trailing_mean(basis: Floats, width: int) -> Floats:
    sums = np.cumsum(basis, axis=1)
    means: Floats = (sums - _delayed(sums, width)) / np.arange(basis.shape[1]).clip(1, width)
    return means
