"""The two criteria of Simon & Verleysen, for each dimension and delay."""

import math
from functools import partial
from itertools import compress, pairwise, product

import numpy as np

from lagsift.schemas.base import Note
from lagsift.schemas.delay_selection import (
    BestDelay,
    DelayRow,
    DelaySelectionResult,
    DelaySelectionSettings,
)
from lagsift_core.arrays import Bools, Floats, Ints
from lagsift_core.autocorrelation import first_lag_under
from lagsift_core.plans.base import Plan
from lagsift_core.plans.delay_selection import DelayVectors, estimate_seconds
from lagsift_core.rows import too_close
from lagsift_core.series import Series
from lagsift_worker.analyses.base import Analysis
from lagsift_worker.analyses.delay_curves import Curve
from lagsift_worker.analyses.grid import on_grid
from lagsift_worker.chunks import ChunkMap, chunk_count
from lagsift_worker.kernels.information import BLOCKS, embed, information_sums, sort_column
from lagsift_worker.kernels.neighbours import Search
from lagsift_worker.kernels.tree import build_tree

_UNEVENNESS = 8  # Heavy tails make some runs of leaves this many times as slow as others.

_NO_DELAY = {
    "end_of_range": "the information about the target is highest at the end of the delays tried, "
    "so they hold no optimum. Try longer `delays`.",
    "no_information": "no delay says more about the target than independent data would. Try a "
    "lower dimension, more `neighbors`, other `delays` or a longer series.",
}


class DelaySelectionAnalysis(Analysis[DelaySelectionSettings, tuple[int, int], Floats]):
    """A part is one dimension and delay. It finds the sums of `information_sums`."""

    def __init__(self, plan: Plan[DelaySelectionSettings], series: Series) -> None:
        super().__init__(plan, series)
        settings = plan.settings
        self._values, self._scale = series.column(settings.target), plan.scales[settings.target]
        self._column = sort_column(on_grid([self._values], [self._scale.spread], settings.seed)[0])
        self._vectors = DelayVectors(series, settings.target, settings.lead, settings.seed)
        self._close = np.array(too_close(series, np.arange(series.length), settings.theiler))
        # Short enough for the longest delay, which has the fewest rows, to fill every block.
        self._block_steps = {
            dimension: math.ceil(np.count_nonzero(is_row) / BLOCKS)
            for dimension in settings.dimensions
            for is_row in [self._vectors.is_row(dimension, settings.delays[-1])]
        }

    def parts(self) -> dict[tuple[int, int], float]:
        parts = product(self.settings.dimensions, self.settings.delays)
        return {part: self._seconds(self.series.length, part[0]) for part in parts}

    def run_part(self, part: tuple[int, int], each: ChunkMap) -> Floats:
        dimension, delay = part
        is_row = self._vectors.is_row(dimension, delay, self.settings.thinned.get(dimension))
        vectors = embed(self._column, is_row, np.array(self._vectors.offsets(dimension, delay)))
        tree = build_tree(vectors.points, dimension)
        search = Search(tree, tree, self._excluded(is_row), self.settings.neighbors)
        block_steps = self._block_steps[dimension]
        sums = partial(information_sums, self._column, vectors, search, block_steps)
        # Runs of leaves, not interleaved ones: the next leaf finds most of its neighbours in cache.
        count = chunk_count(_UNEVENNESS * self._seconds(vectors.steps.size, dimension))
        runs = list(pairwise(len(tree.leaves) * run // count for run in range(count + 1)))
        return sum(each(lambda run: sums(*run), runs), np.zeros((3, BLOCKS)))

    def merge(self, findings: list[Floats]) -> DelaySelectionResult:
        settings, zero = self.settings, self._autocorrelation_zero()
        rows, best, notes = [], [], list(self.plan.notes)
        by_dimension = np.reshape(findings, (-1, len(settings.delays), 3, BLOCKS)).swapaxes(1, 2)
        for dimension, (counts, *sums) in zip(settings.dimensions, by_dimension, strict=True):
            variances = _chance_variances(dimension, settings.neighbors)
            inputs, target = map(Curve, sums, (counts, counts), variances)
            rows += self._rows(dimension, inputs, target)
            best.append(self._best(dimension, inputs, target, zero))
            if (verdict := best[-1].verdict) in _NO_DELAY:
                message = f"At dimension {dimension}, {_NO_DELAY[verdict]}"
                notes.append(Note(code=verdict, message=message))
        return DelaySelectionResult(settings=settings, notes=notes, rows=rows, best=best)

    def _rows(self, dimension: int, inputs: Curve, target: Curve) -> list[DelayRow]:
        return [
            DelayRow(
                dimension=dimension,
                delay=delay,
                input_information=inputs.values[point],
                target_information=target.values[point],
                input_error=inputs.errors[point],
                target_error=target.errors[point],
                input_chance_level=2 * inputs.chance_errors[point],
                target_chance_level=2 * target.chance_errors[point],
                row_count=target.row_counts[point],
            )
            for point, delay in enumerate(self.settings.delays)
        ]

    def _excluded(self, is_row: Bools) -> Ints:
        """The steps that are too close to each row, as a range of rows."""
        rows_before = np.zeros(is_row.size + 1, dtype=np.int64)
        np.cumsum(is_row, out=rows_before[1:])
        return rows_before.take(self._close.compress(is_row, axis=1))

    def _best(self, dimension: int, inputs: Curve, target: Curve, zero: int | None) -> BestDelay:
        delays, verdict, low = self.settings.delays, target.verdict(), inputs.first_minimum()
        # The curve falls from infinity at delay 0, so it can start with a minimum only at delay 1.
        if low == 0 and delays[0] > 1:
            low = None
        return BestDelay(
            dimension=dimension,
            delay=delays[target.highest] if verdict == "maximum" else None,
            first_minimum=None if low is None else delays[low],
            autocorrelation_zero=zero,
            within_error=list(compress(delays, target.like(target.highest))),
            verdict=verdict,
        )

    def _autocorrelation_zero(self) -> int | None:
        values, series = self._scale.clipped(self._values), self.series
        return first_lag_under(0, values, series.group_bounds, series.length // 4)

    def _seconds(self, rows: int, dimension: int) -> float:
        return estimate_seconds(rows, dimension, self.settings.neighbors, self.settings.theiler)


def _chance_variances(dimension: int, neighbors: int) -> tuple[float, float]:
    """The variances of Eq. 3 and Eq. 4 on independent data, times the number of rows.

    No closed form is known. These follow the upper edge of simulations, which barely depend on
    how the values are distributed.
    """
    return dimension / neighbors + dimension**2 / 150, (1 + 3 / (dimension + 1)) / neighbors
