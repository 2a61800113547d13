"""Forecast origins, and the lagged values that a model may see at each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lagsift.analyses.forecast.kernels.gaps import BLOCK, fill_gaps, interpolate
from lagsift.analyses.forecast.kernels.maps import Windows, gather
from lagsift.analyses.forecast.tasks import evenly
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term
from lagsift.series.series import Series

FOLDS = 6
"""Each block of time is forecast by fits to the others. Fold number `FOLDS` has the whole fit."""
LIMIT = 1e6
"""No value or forecast lies further out than this many standard deviations."""
UNLIMITED = 2**31
"""The reach of a model that can be iterated."""
RECENT = 2 * BLOCK
"""A gap among this many latest values is filled anew for each origin, and an older one once."""

_FILLING_ORDER = 24
_FILLING_VALUES = 20_000
_CHUNK_FORECASTS = 10_000


def lags_of(column: str, count: int) -> list[Term]:
    """Its latest terms, from the newest."""
    return [Term(column, -lag) for lag in range(count)]


@dataclass(frozen=True)
class Origins:
    """Steps to forecast from, in order of time."""

    steps: Ints
    starts: Ints
    """Where the values of each one's group begin."""
    times: Ints
    folds: Ints
    hidden: Bools | None = None
    """Origins by columns by `RECENT` lags: values to treat as gaps."""

    def __len__(self) -> int:
        return self.steps.size

    def __getitem__(self, rows: slice | Ints | Bools) -> "Origins":
        hidden = None if self.hidden is None else self.hidden[rows]
        steps, starts, times = self.steps[rows], self.starts[rows], self.times[rows]
        return Origins(steps, starts, times, self.folds[rows], hidden)

    def in_folds(self) -> Self:
        """Simultaneous rows of different groups fall in one fold."""
        return replace(self, folds=self.times.searchsorted(self.times) * FOLDS // max(len(self), 1))

    def after(self, earlier: "Origins") -> "Origins":
        """The `earlier` ones join the first fold."""
        return Origins(
            np.append(earlier.steps, self.steps),
            np.append(earlier.starts, self.starts),
            np.append(earlier.times, self.times),
            np.append(0 * earlier.folds, self.folds),
        )

    def thinned(self, most: int) -> "Origins":
        return self if len(self) <= most else self[evenly(len(self), most)]

    def mapped(
        self, function: Callable[["Origins"], Floats], horizon: int, parallel_map: ParallelMap
    ) -> Floats:
        size = max(_CHUNK_FORECASTS // horizon, 16)
        if len(self) <= size:
            return function(self)
        chunks = [self[first : first + size] for first in range(0, len(self), size)]
        return np.concatenate(list(parallel_map(function, chunks)))


class Table:
    """Standardised columns, the target first, of which the first `known` steps may be learnt from.

    Gaps are filled by each column's autoregression, and never from beyond the origin.
    """

    def __init__(self, series: Series, known: int) -> None:
        self.series, self.known, self.target = series, known, series.names[0]
        self.values: Floats = series.values[0]
        self.has_gaps = bool(np.isnan(series.values).any())

    def places(self, terms: Sequence[Term]) -> Ints:
        places = [(self.series.names.index(name), offset) for name, offset in terms]
        return np.array(places, np.int64).reshape(-1, 2)

    def read(self, origins: Origins, terms: Sequence[Term]) -> Floats:
        """Origins by terms."""
        return gather(self.windows(origins), self.places(terms), np.empty((len(origins), 0)))

    def futures(self, origins: Origins, steps: int) -> Floats:
        """Origins by steps, for training: every step must be known or lie in a gap."""
        futures: Floats = self._interpolated[origins.steps[:, None] + np.arange(1, steps + 1)]
        return futures

    def missing(self, origins: Origins, lags: int) -> Bools:
        """Origins by columns by lags."""
        return np.isnan(self._latest(self.series.values, origins, lags))

    def windows(self, origins: Origins) -> Windows:
        recent = np.empty((len(origins), len(self.series.names), 0))
        if self.has_gaps or origins.hidden is not None:
            recent = self._latest(self._filled, origins, RECENT + _FILLING_ORDER)
            gaps = self.missing(origins, RECENT)
            gaps |= False if origins.hidden is None else origins.hidden
            for column, coefficients in enumerate(self._autoregressions):
                rows = np.flatnonzero(gaps[:, column].any(axis=1))
                windows = recent[rows, column]
                windows[:, :RECENT][gaps[rows, column]] = np.nan
                interpolate(windows, coefficients)
                recent[rows, column] = windows.clip(-LIMIT, LIMIT)
        return Windows(self._filled, origins.steps, origins.starts, recent)

    @staticmethod
    def _latest(table: Floats, origins: Origins, lags: int) -> Floats:
        steps = np.maximum(origins.steps[:, None] - np.arange(lags), origins.starts[:, None])
        return np.ascontiguousarray(table[:, steps].transpose(1, 0, 2))

    @cached_property
    def _filled(self) -> Floats:
        filled = self.series.values.copy()
        for column, coefficients in enumerate(self._autoregressions if self.has_gaps else []):
            fill_gaps(filled[column], self.series.group_bounds, coefficients, LIMIT)
        return filled

    @cached_property
    def _interpolated(self) -> Floats:
        return linearly_filled(self.values[: self.known])

    @cached_property
    def _autoregressions(self) -> list[Floats]:
        return [_autoregression(c[: self.known][-_FILLING_VALUES:]) for c in self.series.values]


class Training(NamedTuple):
    """What a model learns from."""

    table: Table
    rows: Origins
    """In folds. The `steps` after each lie within its group."""
    steps: int
    """How many steps are fitted at once. A model of one step is iterated."""
    parallel_map: ParallelMap


class Model(Protocol):
    reach: int
    """How many steps it can forecast."""

    def predict(self, origins: Origins, horizon: int) -> Floats:
        """Origins by steps, in the units of the table. NaN past the steps that it can reach."""


def padded(paths: Floats, horizon: int) -> Floats:
    whole = np.full((*paths.shape[:-1], horizon), np.nan)
    whole[..., : paths.shape[-1]] = paths[..., :horizon]
    return whole


def linearly_filled(column: Floats) -> Floats:
    """With straight lines across its gaps."""
    present = np.flatnonzero(~np.isnan(column))
    if present.size in (0, column.size):
        return np.nan_to_num(column)
    filled: Floats = np.interp(np.arange(column.size), present, column[present])
    return filled


def _autoregression(column: Floats) -> Floats:
    """The constant, then the weights. Fitting and filling take turns, as in the EM algorithm."""
    order = min(_FILLING_ORDER, int(np.count_nonzero(~np.isnan(column))) // 10)
    if not order:
        return np.array([0.0, 1.0])
    backwards, gaps = linearly_filled(column)[::-1].copy(), np.isnan(column)[::-1]
    gaps[-order:] = False
    for _ in range(1 + 2 * gaps.any()):
        windows = sliding_window_view(backwards, order + 1)
        lacking = sliding_window_view(gaps, order + 1)
        whole = ~lacking.any(axis=1)
        windows = windows[whole if whole.sum() > 10 * order else ~lacking[:, 0]]
        design = np.column_stack([np.ones(len(windows)), windows[:, 1:]])
        gram = design.T @ design + 1e-9 * (len(design) + 1) * np.eye(order + 1)
        coefficients = np.linalg.solve(gram, design.T @ windows[:, 0])
        backwards[gaps] = np.nan
        interpolate(backwards[None], coefficients)
    return coefficients
