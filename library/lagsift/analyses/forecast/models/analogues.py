"""The method of analogues (Lorenz, 1969): fits to what followed the nearest neighbours."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lagsift.analyses.forecast.kernels.local import local_fits
from lagsift.analyses.forecast.kernels.maps import gather
from lagsift.analyses.forecast.windows import (
    FOLDS,
    LIMIT,
    UNLIMITED,
    Origins,
    Table,
    Training,
    padded,
)
from lagsift.base.arrays import Floats, Ints
from lagsift.neighbours.kernels.search import Search, nearest
from lagsift.neighbours.kernels.tree import EXTENT, Grid, build_tree
from lagsift.series.rows import Term

_SIZES = 2 ** np.arange(1, 7)
_MARGIN = 0.1  # Of the range, beyond which no forecast goes.
_MOST_AGES = 2**15 - 1  # That leaves 14 bits for the value.


class Library:
    """Rows, searched by their terms in the maximum norm."""

    def __init__(
        self, table: Table, rows: Origins, terms: Sequence[Term], theiler: int, horizon: int
    ) -> None:
        self.rows, self.terms = rows, terms
        self.points = table.read(rows, terms)
        self._low, self._high = self.points.min(), self.points.max() + 1e-9
        # In validation an origin must not find its own future, nor lean on the times around it.
        times = int(np.count_nonzero(np.diff(rows.times))) + 1
        self._theiler = min(theiler, times // 6)
        self._blind = max(min(horizon + times // 25, times // 6), self._theiler)
        # The low bits of a coordinate are its row's age, so no two rows are equally far. Otherwise
        # a tie would be settled by which other queries were asked, and those may lie in the future.
        self._cell = 2 << min(len(rows), _MOST_AGES).bit_length()
        ages = np.arange(len(rows), dtype=np.int32)[::-1] % _MOST_AGES
        # In a long series the ages repeat. With this many more neighbours, a tie is seen whole.
        self._spare = (len(rows) - 1) // _MOST_AGES
        self._tree = build_tree(self._grid(self.points) + ages, len(terms))
        close = rows.times.searchsorted(rows.times + 2 * self._blind + 1) - np.arange(len(rows))
        self.most_neighbours = len(rows) - int(close.max()) - 1 - self._spare

    def neighbours(self, origins: Origins, points: Floats, count: int) -> Ints:
        """Origins by rank: the nearest rows that are not too close in time."""
        reach = np.where(origins.folds < FOLDS, self._blind, self._theiler)
        excluded = self.rows.times.searchsorted([origins.times - reach, origins.times + reach + 1])
        queries = build_tree(self._grid(points), len(self.terms))
        search = Search(self._tree, queries, excluded, count + self._spare)
        rows, distances = nearest(search, 0, len(queries.leaves))
        ranked = np.sort(distances.astype(np.int64) << 32 | rows, axis=1) & 0xFFFFFFFF
        return ranked[queries.places, :count]

    def _grid(self, points: Floats) -> Grid:
        places = ((points.T - self._low) / (self._high - self._low)).clip(0, 1)
        cells: Grid = np.rint(places * (EXTENT // self._cell - 1)).astype(np.int32, order="C")
        return cells * self._cell


class Analogues:
    """Means (Holstein & Kantz, Eq. 41) and planes (Farmer & Sidorowich, 1987) of the K nearest.

    All the sizes share one search. `weights` combine them, and start equal.
    """

    def __init__(self, terms: Sequence[Term], method: str, neighbors: int | None) -> None:
        self._terms, self._method, self._neighbors = terms, method, neighbors

    def fit(self, training: Training, theiler: int) -> Self:
        self._table, rows, self._steps, _ = training
        self.library = library = Library(self._table, rows, self._terms, theiler, self._steps)
        own = all(term.column == self._table.target for term in self._terms)
        self.reach = UNLIMITED if own and self._steps == 1 else self._steps
        self._futures = self._table.futures(rows, self._steps)
        margin = _MARGIN * np.ptp(self._futures)
        self._limits = self._futures.min() - margin, self._futures.max() + margin
        sizes = np.array([self._neighbors]) if self._neighbors else _SIZES
        sizes = np.unique(sizes.clip(max=library.most_neighbours))
        self.count = int(sizes[-1])
        planes = sizes[sizes >= min(2 * len(self._terms) + 2, self.count)]
        fits = {
            "local_constant": (library.points[:, :0], sizes),
            "local_linear": (library.points, planes),
        }
        self._fits = {name: fit for name, fit in fits.items() if self._method in (name, "auto")}
        self.names = [f"{name}_{size}" for name, (_, own) in self._fits.items() for size in own]
        self.weights = np.full((len(self.names), self._steps), 1 / len(self.names))
        return self

    def each_size(self, origins: Origins) -> Floats:
        """Origins by sizes by the steps that were fitted."""
        return self._fitted(origins, self._table.read(origins, self._terms))

    def predict(self, origins: Origins, horizon: int) -> Floats:
        windows, places = self._table.windows(origins), self._table.places(self._terms)
        ahead = np.empty((len(origins), 0))
        for _ in range(horizon if self.reach == UNLIMITED else 1):
            fitted = self._fitted(origins, gather(windows, places, ahead))
            ahead = np.hstack([ahead, np.sum(fitted * self.weights, axis=1).clip(-LIMIT, LIMIT)])
        return padded(ahead, horizon)

    def _fitted(self, origins: Origins, queries: Floats) -> Floats:
        neighbours = self.library.neighbours(origins, queries, self.count)
        fits = [
            local_fits(np.ascontiguousarray(points), self._futures, queries, neighbours, sizes)
            for points, sizes in self._fits.values()
        ]
        return np.concatenate(fits).clip(*self._limits).transpose(1, 0, 2)
