"""Lays out a series and some embeddings for the kernels of the method of analogues."""

from collections.abc import Mapping, Sequence

import numpy as np

from lagsift.analyses.prediction_error.kernels import (
    Library,
    Predictors,
    QueryValues,
    analogue_errors,
    quantiser_for,
)
from lagsift.base.arrays import Floats, Ints
from lagsift.series.rows import Term, TheilerWindows
from lagsift.series.series import Series

Predictor = tuple[frozenset[Term], int]
"""An embedding, and the index of an epsilon or `ALL_EPSILONS`."""


class Analogues:
    """`epsilons` ascend, and `futures` has the value to predict for each of the `rows`.

    `units` gives each column's epsilon as a multiple of the job's.
    """

    def __init__(
        self,
        series: Series,
        units: Mapping[str, float],
        theiler: int,
        rows: Ints,
        futures: Floats,
        epsilons: Sequence[float],
        predictors: Sequence[Predictor],
    ) -> None:
        self._length, self._first = series.length, rows[0]
        self._windows = TheilerWindows.of(series, theiler)
        self._terms = sorted({term for terms, _ in predictors for term in terms})
        names = sorted({term.column for term in self._terms}) or list(units)[:1]
        self._quantiser = quantiser_for(np.outer([units[name] for name in names], epsilons))
        self._term_cells = np.array(
            [names.index(name) * series.length + offset for name, offset in self._terms], np.int64
        )
        self._predictors = Predictors(
            np.array([self._terms.index(t) for terms, _ in predictors for t in terms], np.int64),
            np.cumsum([0, *(len(terms) for terms, _ in predictors)]),
            np.array([epsilon for _, epsilon in predictors], np.int64),
            len(epsilons),
        )
        # The finest fixed point in which the sum of all the futures still fits beside their count.
        count_bits = rows.size.bit_length()
        self._unit = (float(np.abs(futures).max()) or 1.0) / 2 ** (63 - 2 * count_bits)
        packed = np.zeros(rows[-1] + 1 - rows[0], dtype=np.int64)
        packed[rows - rows[0]] = (np.rint(futures / self._unit).astype(np.int64) << count_bits) + 1
        floor = np.where(packed != 0, 0, len(epsilons)).astype(np.uint8)
        cells = np.concatenate([series.column(name) for name in names])
        times = self._windows.rank[rows[0] : rows[-1] + 1]
        self._library = Library(packed, count_bits, floor, times, cells)

    def errors(self, rows: Ints) -> Floats:
        """The squared errors and the rows that had a neighbour, summed by predictor and epsilon."""
        first, length = self._first, self._length
        # Neighbouring rows hold the same values at other offsets, and so share their levels.
        distinct, index = np.unique(rows[:, None] + self._term_cells, return_inverse=True)
        cells = np.broadcast_to(self._term_cells + first, index.shape)
        low, high = np.full(distinct.size, self._library.cells.size), np.zeros_like(distinct)
        np.minimum.at(low, index, cells)
        np.maximum.at(high, index, cells)
        widest = int((high - low).max(initial=0))
        values = self._library.cells[distinct]
        queries = QueryValues(values, distinct // length, low, high - low, widest)
        starts = np.array([index, cells - low[index]])
        close = self._windows.ends[rows]
        errors = analogue_errors(
            queries, starts, rows - first, close, self._predictors, self._library, self._quantiser
        )
        errors[0] *= self._unit**2
        return errors
