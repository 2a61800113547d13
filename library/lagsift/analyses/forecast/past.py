"""What the models may see at each origin, and the rows that they learn from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lagsift.analyses.forecast.kernels.lags import gather
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term
from lagsift.series.series import Series

FOLDS = 8
"""Each run of rows is predicted by fits to the others. Fold number `FOLDS` has the whole fit."""

LIMIT = 1e6
"""No value or forecast lies further out than this many spreads."""

_CHUNK_ROWS = 1000
_LUCKY_ROWS = 40
_MOST_DOUBT = 0.25


def lags_of(column: str, count: int) -> list[Term]:
    """Its latest terms, from the newest."""
    return [Term(column, -lag) for lag in range(count)]


@dataclass(frozen=True)
class Past:
    """Some origins, ascending, and what has been forecast from them so far."""

    series: Series
    """In spreads and without gaps. The target is the first column."""
    origins: Ints
    starts: Ints
    """Where each origin's group begins. Terms before that repeat its first value."""
    folds: Ints
    ahead: Floats
    """Origins by steps."""
    wanders: bool = False
    """Has the target no level to return to? Then the models see only how it changes."""
    band: tuple[float, float] = -np.inf, np.inf
    """The levels that the models know. Beyond them, a series is taken to have moved for good."""
    slips: Mapping[str, Floats] = field(default_factory=dict)
    """For some columns, origins by lags: errors that are added to the values."""

    @classmethod
    def in_folds(cls, series: Series, origins: Ints, starts: Ints) -> Self:
        folds = np.arange(origins.size) * FOLDS // origins.size
        return cls(series, origins, starts, folds, np.empty((origins.size, 0)))

    def __len__(self) -> int:
        return self.origins.size

    def __getitem__(self, rows: slice | Ints | Bools) -> "Past":
        return replace(
            self,
            origins=self.origins[rows],
            starts=self.starts[rows],
            folds=self.folds[rows],
            ahead=self.ahead[rows],
            slips={name: slips[rows] for name, slips in self.slips.items()},
        )

    def at(self, origins: Ints, starts: Ints) -> Self:
        """Other origins, which get the whole fit."""
        folds, ahead = np.full(origins.size, FOLDS), np.empty((origins.size, 0))
        return replace(self, origins=origins, starts=starts, folds=folds, ahead=ahead)

    @property
    def latest(self) -> Term:
        return Term(self.series.names[0], 0)

    def values(self, terms: Sequence[Term]) -> Floats:
        """Origins by terms. Offset 0 is the last step that was forecast, or else the origin."""
        names, steps = self.series.names, self.ahead.shape[1]
        places = np.array([(names.index(name), offset + steps) for name, offset in terms], np.int64)
        places = places.reshape(-1, 2)
        values = gather(self.series.values, places, self.origins, self.starts, self.ahead)
        for name, slips in self.slips.items():
            lags = -places[:, 1]
            own = (places[:, 0] == names.index(name)) & (lags >= 0) & (lags < slips.shape[1])
            values[:, own] += slips[:, lags[own]]
        return values

    def level(self) -> Floats:
        """A column: what `shapes` are measured from."""
        if self.wanders:
            return self.values([self.latest])
        if np.isinf(self.band[1]):
            return np.zeros((len(self), 1))
        # The median of the last five, which one spike does not move.
        lately = np.sort(self.values(lags_of(self.latest.column, 5)))[:, [2]]
        excess: Floats = lately - lately.clip(*self.band)
        return excess

    def shapes(self, terms: Sequence[Term]) -> Floats:
        values = self.values(terms)
        values -= self.level()
        return values

    def telling(self, terms: Sequence[Term]) -> list[Term]:
        """Those whose shapes are not always 0."""
        return [term for term in terms if not (self.wanders and term == self.latest)]

    def then(self, forecasts: Floats) -> Self:
        return replace(self, ahead=np.hstack([self.ahead, forecasts.clip(-LIMIT, LIMIT)]))

    def between_folds(self, values: Floats) -> Floats:
        """For each column of `values`, the share of its variance that lies between the folds."""
        runs = np.split(values, np.flatnonzero(np.diff(self.folds)) + 1)
        between = sum(len(run) * (run.mean(axis=0) - values.mean(axis=0)) ** 2 for run in runs)
        shares: Floats = between / (len(values) * values.var(axis=0) + 1e-100)
        return shares

    def thinned(self, most: int) -> "Past":
        """Evenly, but with no fixed stride, which could fall in step with a season."""
        if len(self) <= most:
            return self
        spots = np.arange(most) + np.arange(most) * (5**0.5 - 1) / 2 % 1
        return self[np.unique((spots * len(self) / most).astype(np.int64))]

    def repeated(self, times: int) -> "Past":
        return self[np.arange(len(self)).repeat(times)]

    def chunks(self) -> list[slice]:
        return [slice(first, first + _CHUNK_ROWS) for first in range(0, len(self), _CHUNK_ROWS)]

    def mapped(self, function: Callable[["Past"], Floats], parallel_map: ParallelMap) -> Floats:
        return np.concatenate(list(parallel_map(lambda rows: function(self[rows]), self.chunks())))


@dataclass(frozen=True)
class Lesson:
    """Origins whose futures are known."""

    past: Past
    steps: Ints
    horizon: int
    """The furthest step at which what is learnt will be tried."""
    theiler: int
    seed: int
    parallel_map: ParallelMap
    analogues: Past | None = None
    """The rows that local models search, where `past` is only a sample of them."""

    @property
    def doubts(self) -> Floats:
        """By step, how much of a model's edge over a plainer one may be luck. Few rows, whose
        errors overlap, show little.
        """
        doubts: Floats = np.minimum(_LUCKY_ROWS * self.steps / len(self.past), _MOST_DOUBT)
        return doubts

    def futures(self, past: Past) -> Floats:
        """Origins by steps."""
        futures: Floats = past.series.values[0, past.origins[:, None] + self.steps]
        return futures
