"""The one validation that all models share: rolling origins in blocks of time (Racine, 2000).

Each origin is forecast at every step of the horizon, from its own past, by a fit that left out its
block. Recent origins weigh more.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lagsift.analyses.forecast.components.decomposition import Adjusted
from lagsift.analyses.forecast.schema import ForecastSettings
from lagsift.analyses.forecast.windows import FOLDS, Model, Origins, Table, Training
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term, group_range, in_time_order, times_of
from lagsift.series.series import Series

_OLDEST_WEIGHT = 0.3
_WHOLE_LAGS = 6  # A forecast from just after a gap errs partly because of it.
_FEWEST_WHOLE = 100

_FORECASTS = 24_000
_FEWEST_ORIGINS, _MOST_ORIGINS = 300, 4000
_ORIGINS_OF_ONE_METHOD = 1200  # Enough to get an interval's coverage within about a point.


class Member(NamedTuple):
    """A fitted model, with its forecasts from the origins of the validation."""

    name: str
    model: Model
    view: Adjusted
    prior: float
    validated: Floats
    error: float
    inputs: tuple[str, ...] = ()
    """The other columns that it draws on."""


def best_of(members: Iterable[Member]) -> Member:
    return min(members, key=lambda member: member.error)


class Validation:
    def __init__(
        self, levels: Series, known: int, horizon: int, summed: bool, parallel_map: ParallelMap
    ) -> None:
        """`levels` has what is forecast. If `summed`, the models forecast its differences."""
        self._series, self.levels, self._summed = levels, levels.values[0], summed
        self.known, self.horizon, self.parallel_map = known, horizon, parallel_map
        self._present = np.flatnonzero(~np.isnan(self.levels))
        self._spacing = int(np.diff(self._present[self._present < known]).min(initial=known))
        self.reach = max(horizon, self._spacing)
        """The most steps that are ever forecast: past the horizon, if values lie further apart."""
        self.known_values = self.levels[self._present[self._present < known]]

    def origins_at(self, steps: Ints) -> Origins:
        """They get the whole fit."""
        starts = self._present[self._present.searchsorted(group_range(self._series, steps)[0])]
        return Origins(steps, starts, times_of(self._series, steps), np.full(steps.size, FOLDS))

    def split(
        self,
        table: Table,
        behind: int,
        most: int,
        settings: ForecastSettings,
        latest_shift: int = 0,
    ) -> None:
        """Take at most `most` rows that have so many steps `behind` them, and validate on some.

        The `latest_shift` of level is no model's error. Earlier ones tell how often they come.
        """
        self.latest_shift = latest_shift
        usable = ~np.isnan(self.levels) & (self._summed | ~np.isnan(table.values))
        steps = np.flatnonzero(usable[: self.known])
        rows = self.origins_at(in_time_order(self._series, steps))
        has_future = self._room(rows) > 0
        enough = has_future & (rows.steps - rows.starts >= behind)
        taken = enough if enough.any() else has_future
        places, self._early = np.flatnonzero(taken), rows[has_future & ~taken]
        self.candidates = rows[places].in_folds()
        if places.size > most:
            random = np.random.default_rng(settings.seed)
            places = np.sort(random.choice(places, most, replace=False))
        self.rows = rows[places].in_folds()
        self.table, room = table, np.sort(self._room(self.rows))
        self.most_steps = int(room[room.size * 2 // 3])
        """How many steps follow a third of the rows."""
        self.steps = int(np.clip(room[room.size // 2] * 2 // 3, self._spacing, self.reach))
        """How many steps the series is long enough to measure errors for."""
        whole = self.whole(self.rows)
        self.excludes_gaps = np.count_nonzero(whole) >= _FEWEST_WHOLE or bool(whole.all())
        most_origins = _MOST_ORIGINS if settings.method == "auto" else _ORIGINS_OF_ONE_METHOD
        count = int(np.clip(_FORECASTS // self.steps, _FEWEST_ORIGINS, most_origins))
        self.origins = (self.rows[whole] if self.excludes_gaps else self.rows).thinned(count)
        self.weights: Floats = _OLDEST_WEIGHT ** np.linspace(1, 0, len(self.origins))
        self.actual = self.following(self.origins, np.where(usable, self.levels, np.nan))
        steps = self.origins.steps[:, None]
        ahead = steps + np.arange(1, self.steps + 1)
        self.actual[(steps < latest_shift) & (ahead >= latest_shift)] = np.nan
        # The errors of origins that lie closer than their step overlap.
        spacing = np.count_nonzero(np.diff(self.candidates.times)) / len(self.origins)
        overlaps = np.maximum(np.arange(1, self.steps + 1) / max(spacing, 1), 1)
        self.counts: Floats = np.count_nonzero(~np.isnan(self.actual), axis=0) / overlaps
        """How many independent errors each step has."""
        self.measured = np.flatnonzero(self.counts) if self.counts.any() else np.zeros(1, np.int64)
        """The steps, from 0, that have any."""

    def with_early_rows(self, rows: Origins, terms: Iterable[Term]) -> Origins:
        """And those that lack the history for some candidates, but not for these `terms`."""
        if len(rows) != len(self.candidates):
            return rows  # They are a sample already.
        early = self._early[self._early.steps - self._early.starts >= -min(t.offset for t in terms)]
        return rows.after(early[early.times < rows.times[0]])

    def following(self, origins: Origins, values: Floats) -> Floats:
        """Origins by steps; NaN past what is known of each one's group."""
        steps = np.arange(1, self.steps + 1)
        ahead = values.take(origins.steps[:, None] + steps, mode="clip")
        return np.where(steps <= self._room(origins)[:, None], ahead, np.nan)

    def training(self, view: Adjusted, steps: int, rows: Origins | None = None) -> Training:
        """Rows that needed no filling make better fits."""
        rows = self.rows if rows is None else rows
        rows = rows[self._room(rows) >= steps]
        whole = self.whole(rows) & ~np.isnan(view.table.values[rows.steps + 1])
        enough = np.count_nonzero(whole) >= min(len(rows) / 2, 5 * _FEWEST_WHOLE)
        return Training(view.table, rows[whole] if enough else rows, steps, self.parallel_map)

    def forecast(
        self,
        model: Model,
        view: Adjusted,
        origins: Origins,
        horizon: int,
        parallel_map: ParallelMap | None = None,
    ) -> Floats:
        """Origins by steps, in the units of the levels."""
        paths = origins.mapped(
            lambda some: model.predict(some, horizon), horizon, parallel_map or self.parallel_map
        )
        paths = view.restore(origins, paths)
        return self.levels[origins.steps, None] + paths.cumsum(axis=1) if self._summed else paths

    def member(
        self, name: str, model: Model, view: Adjusted, prior: float, inputs: tuple[str, ...] = ()
    ) -> Member:
        validated = self.forecast(model, view, self.origins, self.steps)
        return Member(name, model, view, prior, validated, self.error(validated), inputs)

    def error(self, paths: Floats, some: Ints | slice = slice(None)) -> float:
        """The geometric mean over the steps of the mean absolute error, from `some` origins."""
        misses, weights = np.abs(paths - self.actual[some, : paths.shape[1]]), self.weights[some]
        totals = weights @ ~np.isnan(misses)
        means = (weights @ np.fmax(misses, 0))[totals > 0] / totals[totals > 0]
        return float(np.exp(np.log(means + 1e-300).sum() / max(means.size, 1)))

    def _room(self, origins: Origins) -> Ints:
        ends = np.minimum(group_range(self._series, origins.steps)[1], self.known)
        room: Ints = ends - 1 - origins.steps
        return room

    def whole(self, origins: Origins) -> Bools:
        """Do they have no gap among their latest values?"""
        if not self.table.has_gaps:
            return np.ones(len(origins), np.bool_)
        return ~np.asarray(self.table.missing(origins, _WHOLE_LAGS).any(axis=(1, 2)))


def nearest_measured(measured: Ints, steps: int) -> Ints:
    """For each of so many steps, the place among the `measured` of the one that stands for it."""
    return (measured.searchsorted(np.arange(steps), "right") - 1).clip(0)
