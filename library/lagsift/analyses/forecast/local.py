"""Past analogues, and the constant and linear fits to what followed them."""

from collections.abc import Sequence

import numpy as np

from lagsift.analyses.forecast.kernels.fits import local_fits
from lagsift.analyses.forecast.past import FOLDS, Lesson, Past
from lagsift.base.arrays import Floats, Ints
from lagsift.neighbours.kernels.search import Search, nearest
from lagsift.neighbours.kernels.tree import EXTENT, Grid, build_tree
from lagsift.series.rows import Term, too_close

_SIZES = 2 ** np.arange(1, 7)
_MOST_AGES = 2**15 - 1  # That leaves 14 bits for the value.


class Library:
    """Origins, searched by their terms in the maximum norm."""

    def __init__(self, past: Past, terms: Sequence[Term], lesson: Lesson) -> None:
        self.past, self.terms, self._theiler = past, terms, lesson.theiler
        # An origin on trial must not find its own future, nor lean on the times just around it.
        self._blind = min(lesson.horizon + len(past) // 25, len(past) // 6)
        self.points = past.shapes(terms)
        self._low, self._high = self.points.min(), self.points.max() + 1e-9
        # The low bits of a coordinate are its row's age, so no two rows are equally far. Otherwise
        # a tie would be settled by which other queries were asked, and those may lie in the future.
        self._cell = 2 << min(len(past), _MOST_AGES).bit_length()
        ages = np.arange(len(past), dtype=np.int32)[::-1] % _MOST_AGES
        # In a long series the ages repeat. With this many more neighbours, a tie is seen whole.
        self._spare = (len(past) - 1) // _MOST_AGES
        self._tree = build_tree(self._grid(self.points) + ages, len(terms))
        close = past.origins.searchsorted(past.origins + self._theiler) - np.arange(len(past))
        self.most_neighbours = len(past) - 2 * max(int(close.max()), self._blind) - 1 - self._spare

    def neighbours(self, past: Past, count: int) -> Ints:
        """Origins by rank: the nearest rows that are not too close in time."""
        queries = build_tree(self._grid(past.shapes(self.terms)), len(self.terms))
        search = Search(self._tree, queries, self._excluded(past), count + self._spare)
        rows, distances = nearest(search, 0, len(queries.leaves))
        ranked = np.sort(distances.astype(np.int64) << 32 | rows, axis=1) & 0xFFFFFFFF
        return ranked[queries.places, :count]

    def _grid(self, points: Floats) -> Grid:
        places = ((points.T - self._low) / (self._high - self._low)).clip(0, 1)
        cells: Grid = np.rint(places * (EXTENT // self._cell - 1)).astype(np.int32, order="C")
        return cells * self._cell

    def _excluded(self, past: Past) -> Ints:
        steps = self.past.origins
        first, end = steps.searchsorted(too_close(past.series, past.origins, self._theiler))
        own = steps.searchsorted(past.origins)
        blind = np.minimum(first, own - self._blind), np.maximum(end, own + self._blind + 1)
        return np.where(past.folds < FOLDS, blind, (first, end))


class Local:
    """Means (HK Eq. 41) and planes over nested neighbourhoods."""

    def __init__(
        self, lesson: Lesson, terms: Sequence[Term], method: str, neighbors: int | None
    ) -> None:
        past = lesson.analogues or lesson.past
        self.library = Library(past, terms, lesson)
        self._futures = lesson.futures(past) - past.level()
        sizes = np.array([neighbors]) if neighbors else _SIZES
        sizes = np.unique(sizes.clip(max=self.library.most_neighbours))
        self.count = int(sizes[-1])
        planes = sizes[sizes >= min(2 * len(terms) + 2, self.count)]
        points = self.library.points
        fits = {"local_constant": (points[:, :0], sizes), "local_linear": (points, planes)}
        self._fits = {name: fit for name, fit in fits.items() if method in (name, "auto")}
        self.names = [f"{name}_{size}" for name, (_, own) in self._fits.items() for size in own]

    def predict(self, past: Past, linear: Floats) -> Floats:
        """Members by origins by steps."""
        library = self.library
        neighbours, queries = library.neighbours(past, self.count), past.shapes(library.terms)
        fits = [
            local_fits(points, self._futures, queries, neighbours, sizes)
            for points, sizes in self._fits.values()
        ]
        forecasts: Floats = past.level() + np.concatenate(fits)
        return forecasts
