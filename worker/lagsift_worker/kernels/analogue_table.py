"""Lays out a series and some embeddings for the kernels of the method of analogues."""

from collections.abc import Mapping, Sequence

import numpy as np

from lagsift_core.arrays import Floats, Ints
from lagsift_core.rows import Term
from lagsift_worker.kernels.analogues import Library, Questions, analogue_errors, fill_levels
from lagsift_worker.kernels.ranks import RankedColumns

Question = tuple[frozenset[Term], int]
"""An embedding, and the index of an epsilon or `ALL_EPSILONS`."""


class AnalogueTable:
    """`epsilons` ascend, and `futures` has the value to predict for each of the `rows`."""

    def __init__(
        self,
        columns: RankedColumns,
        rows: Ints,
        futures: Floats,
        epsilons: Sequence[float],
        questions: Sequence[Question],
    ) -> None:
        self._columns, self._first = columns, rows[0]
        self._epsilons: Mapping[str, Floats] = {
            name: np.array([epsilon * unit for epsilon in epsilons])
            for name, unit in columns.units.items()
        }
        self._terms = sorted({term for terms, _ in questions for term in terms})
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
        self._library = Library(tallies, count_bits, floor)

    def errors(self, rows: Ints) -> Floats:
        """The sum of squared errors, and the rows that had a neighbour, by question and epsilon."""
        columns, first = self._columns, self._first
        # Neighbouring rows hold the same values at other offsets, and so share their levels.
        cells = rows[:, None] + np.array([columns.cell(term) for term in self._terms], np.int64)
        distinct, lines = np.unique(cells, return_inverse=True)
        table = np.full((distinct.size, columns.length), self._questions.epsilon_count, np.uint8)
        for name, epsilons in self._epsilons.items():
            steps = distinct - columns.cell(Term(name, 0))
            own = slice(*np.searchsorted(steps, [0, columns.length]))
            values = columns.series.column(name)[steps[own]]
            fill_levels(columns.ordered[name], columns.order[name], epsilons, values, table[own])
        offsets = np.array([term.offset for term in self._terms], np.int64)
        starts = lines * columns.length + first + offsets
        close = np.maximum(columns.close[rows] - first, 0)
        errors = analogue_errors(
            table.ravel(), starts, rows - first, close, self._questions, self._library
        )
        errors[0] *= self._unit**2
        return errors
