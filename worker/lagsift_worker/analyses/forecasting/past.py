"""What the models may see at each origin, and the rows that they learn from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lagsift_core.arrays import Bools, Floats, Ints
from lagsift_core.rows import Term
from lagsift_core.series import Series
from lagsift_worker.chunks import ChunkMap
from lagsift_worker.kernels.forecast_lags import gather

FOLDS = 8
"""Each run of rows is predicted by fits to the others. Fold number `FOLDS` has the whole fit."""

LIMIT = 1e6
"""No value or forecast lies further out than this many spreads."""

_CHUNK_ROWS = 1000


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

    def __len__(self) -> int:
        return self.origins.size

    def __getitem__(self, rows: slice | Ints | Bools) -> "Past":
        origins, starts, folds = self.origins[rows], self.starts[rows], self.folds[rows]
        return Past(self.series, origins, starts, folds, self.ahead[rows])

    @property
    def latest(self) -> Term:
        return Term(self.series.names[0], 0)

    def values(self, terms: Sequence[Term]) -> Floats:
        """Origins by terms. Offset 0 is the last step that was forecast, or else the origin."""
        names, steps = self.series.names, self.ahead.shape[1]
        places = np.array([(names.index(name), offset + steps) for name, offset in terms], np.int64)
        return gather(
            self.series.values, places.reshape(-1, 2), self.origins, self.starts, self.ahead
        )

    def then(self, forecasts: Floats) -> Self:
        return replace(self, ahead=np.hstack([self.ahead, forecasts.clip(-LIMIT, LIMIT)]))

    def thinned(self, most: int) -> "Past":
        """Evenly, but with no fixed stride, which could fall in step with a season."""
        if len(self) <= most:
            return self
        spots = np.arange(most) + np.arange(most) * (5**0.5 - 1) / 2 % 1
        return self[np.unique((spots * len(self) / most).astype(np.int64))]

    def chunks(self) -> list[slice]:
        return [slice(first, first + _CHUNK_ROWS) for first in range(0, len(self), _CHUNK_ROWS)]

    def mapped(self, function: Callable[["Past"], Floats], each: ChunkMap) -> Floats:
        return np.concatenate(list(each(lambda rows: function(self[rows]), self.chunks())))


@dataclass(frozen=True)
class Lesson:
    """Origins whose futures are known."""

    past: Past
    steps: Ints
    theiler: int
    seed: int
    each: ChunkMap

    def futures(self, past: Past) -> Floats:
        """Origins by steps."""
        futures: Floats = past.series.values[0, past.origins[:, None] + self.steps]
        return futures
