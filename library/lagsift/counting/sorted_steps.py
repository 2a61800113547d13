"""Steps in order of one column's value, so that those that match a value are a run."""

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.parallel import checkpoint
from lagsift.counting.kernels.matches import Matches, run_ends
from lagsift.counting.kernels.patterns import ONE_KIND, Pairs
from lagsift.counting.ranks import RankedColumns
from lagsift.series.rows import Term

_LOW, _HIGH = 0, 1


class SortedSteps:
    """Steps pair up only within their block. One may come several times, as several `kinds`."""

    def __init__(
        self,
        columns: RankedColumns,
        column: str,
        steps: Ints,
        block: Ints | int = 0,
        kinds: Ints = ONE_KIND,
    ) -> None:
        checkpoint()
        self._cell = columns.cell(Term(column, 0))
        keys = np.int64(columns.length) * block + columns.rank[self._cell + steps]
        self._kinds = kinds[np.argsort(keys)] if kinds.size else kinds
        self._keys = np.sort(keys)
        self.steps = columns.order[column][self._keys % columns.length]

    def pairs_with(
        self, others: "SortedSteps", matches: Matches, finer: Matches | None = None
    ) -> list[Pairs]:
        """Each step with the others that match it, but not at the `finer` epsilon.

        Among the same steps, each pair comes once.
        """
        cells = self.steps + self._cell

        def ends(at: Matches, side: int) -> Ints:
            return run_ends(at, side, cells, self._keys, others._keys)

        if others is self:
            starts = [ends(finer, _HIGH) if finer else np.arange(1, cells.size + 1)]
            stops = [ends(matches, _HIGH)]
        else:
            starts, stops = [ends(matches, _LOW)], [ends(matches, _HIGH)]
            if finer:
                starts, stops = [*starts, ends(finer, _HIGH)], [ends(finer, _LOW), *stops]
        runs = zip(starts, stops, strict=True)
        return [Pairs(self.steps, others.steps, *run, self._kinds) for run in runs]
