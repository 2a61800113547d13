"""Lays out a series and some embeddings for the kernels of the method of analogues."""

from collections.abc import Mapping, Sequence

import numpy as np

from lagsift.analyses.prediction_error.kernels import (
    Library,
    Lines,
    Questions,
    analogue_errors,
    rulers_for,
)
from lagsift.base.arrays import Floats, Ints
from lagsift.series.rows import Term, too_close
from lagsift.series.series import Series

Question = tuple[frozenset[Term], int]
"""An embedding, and the index of an epsilon or `ALL_EPSILONS`."""


class AnalogueTable:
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
        questions: Sequence[Question],
    ) -> None:
        self._series, self._theiler, self._first = series, theiler, rows[0]
        self._terms = sorted({term for terms, _ in questions for term in terms})
        names = sorted({term.column for term in self._terms}) or list(units)[:1]
        self._rulers = rulers_for(np.outer([units[name] for name in names], epsilons))
        self._term_cells = np.array(
            [names.index(name) * series.length + offset for name, offset in self._terms], np.int64
        )
        self._questions = Questions(
            np.array([self._terms.index(t) for terms, _ in questions for t in terms], np.int64),
            np.cumsum([0, *(len(terms) for terms, _ in questions)]),
            np.array([epsilon for _, epsilon in questions], np.int64),
            len(epsilons),
        )
        # The finest fixed point in which the sum of all the futures still fits beside their count.
        count_bits = rows.size.bit_length()
        self._unit = (float(np.abs(futures).max()) or 1.0) / 2 ** (63 - 2 * count_bits)
        tallies = np.zeros(rows[-1] + 1 - rows[0], dtype=np.int64)
        tallies[rows - rows[0]] = (np.rint(futures / self._unit).astype(np.int64) << count_bits) + 1
        floor = np.where(tallies != 0, 0, len(epsilons)).astype(np.uint8)
        cells = np.concatenate([series.column(name) for name in names])
        self._library = Library(tallies, count_bits, floor, cells)

    def errors(self, rows: Ints) -> Floats:
        """The sum of squared errors, and the rows that had a neighbour, by question and epsilon."""
        first, length = self._first, self._series.length
        # Neighbouring rows hold the same values at other offsets, and so share their levels.
        held, line = np.unique(rows[:, None] + self._term_cells, return_inverse=True)
        cells = np.broadcast_to(self._term_cells + first, line.shape)
        low, high = np.full(held.size, self._library.cells.size), np.zeros_like(held)
        np.minimum.at(low, line, cells)
        np.maximum.at(high, line, cells)
        widest = int((high - low).max(initial=0))
        lines = Lines(self._library.cells[held], held // length, low, high - low, widest)
        starts = np.array([line, cells - low[line]])
        close = np.column_stack(too_close(self._series, rows, self._theiler)) - first
        errors = analogue_errors(
            lines, starts, rows - first, close, self._questions, self._library, self._rulers
        )
        errors[0] *= self._unit**2
        return errors
