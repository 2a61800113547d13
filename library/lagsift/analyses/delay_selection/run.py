"""The two criteria of Simon & Verleysen, for each dimension and delay."""

import math
from functools import partial
from itertools import compress, product

import numpy as np

from lagsift.analyses.delay_selection.cost import query_seconds
from lagsift.analyses.delay_selection.curves import Curve, Estimate
from lagsift.analyses.delay_selection.false_neighbours import reconstruction
from lagsift.analyses.delay_selection.kernels import embed, information_sums, sort_column
from lagsift.analyses.delay_selection.plan import DelayVectors, window_reach
from lagsift.analyses.delay_selection.schema import (
    BestDelay,
    DelayRow,
    DelaySelectionResult,
    DelaySelectionSettings,
    Reconstruction,
)
from lagsift.analyses.run import Analysis
from lagsift.base.kernels.simd import WIDTH
from lagsift.base.parallel import ParallelMap, checkpoint, chunk_count
from lagsift.base.schema import Note
from lagsift.neighbours.grid import on_grid
from lagsift.neighbours.kernels.tree import build_tree
from lagsift.series.rows import TheilerWindows, in_time_order
from lagsift.stats.autocorrelation import first_lag_under
from lagsift.stats.blocks import BLOCKS
from lagsift.stats.sampling import one_from_each_stratum

_UNEVENNESS = 8  # Heavy tails make some runs of leaves this many times as slow as others.
_CRITERIA = [0, 1, 3], [0, 2, 4]  # The rows of `information_sums` for each.

_NO_DELAY = {
    "end_of_range": "the information about the target is highest at the end of the delays tried, "
    "so they hold no optimum. Try longer ones, in the option delays.",
    "no_information": "no delay says more about the target than independent data would. Try a "
    "lower dimension, other delays, more neighbours or a longer series.",
}


class DelaySelectionAnalysis(Analysis[DelaySelectionSettings, tuple[int, int], list[Estimate]]):
    """A part is one dimension and delay. It estimates Eq. 3 and Eq. 4."""

    partial_type = list[Estimate]
    preparation = 0.1

    def prepare(self, parallel_map: ParallelMap) -> None:
        plan, settings, series = self.plan, self.settings, self.series
        self._values, self._scale = series.column(settings.target), plan.scales[settings.target]
        (grid,) = on_grid([self._values], [self._scale.spread], settings.seed)
        checkpoint()
        self._column = sort_column(grid)
        checkpoint()
        self._vectors = DelayVectors(series, settings.target, settings.lead, settings.seed)
        self._times, ends = TheilerWindows.of(series, settings.theiler)
        self._close = ends if series.shared_clock is None else ends[np.argsort(self._times)]
        self._reach = window_reach(series, settings.theiler)
        # Short enough for the longest delay, which has the fewest rows, to fill every block.
        self._block_steps = {
            dimension: math.ceil(self._vectors.count(dimension, settings.delays[-1]) / BLOCKS)
            for dimension in settings.dimensions
        }

    def parts(self) -> dict[tuple[int, int], float]:
        parts = product(self.settings.dimensions, self.settings.delays)
        return {part: self._seconds(self.series.length, part[0]) for part in parts}

    def run_part(self, part: tuple[int, int], parallel_map: ParallelMap) -> list[Estimate]:
        (dimension, delay), settings = part, self.settings
        steps = self._vectors.rows(dimension, delay, settings.thinned.get(dimension))
        steps, offsets = in_time_order(self.series, steps), self._vectors.offsets(dimension, delay)
        vectors = embed(self._column, steps, self._times[steps], np.array(offsets))
        tree = build_tree(vectors.points, dimension)
        # The rows of a leaf are searched for together, so a sample is of leaves.
        wanted = math.ceil((settings.sampled_rows or steps.size) / WIDTH)
        leaves = one_from_each_stratum(len(tree.leaves), wanted, [settings.seed, *part])
        options = self._close, settings.neighbors, (BLOCKS, self._block_steps[dimension])
        sums = partial(information_sums, self._column, vectors, tree, *options)
        # Runs of leaves, not interleaved ones: the next leaf finds most of its neighbours in cache.
        count = min(chunk_count(_UNEVENNESS * self._seconds(steps.size, dimension)), leaves.size)
        blocks, runs = zip(*parallel_map(sums, np.array_split(leaves, count)), strict=True)
        by_block, by_leaf = np.sum(blocks, axis=0), np.hstack(runs)
        return [Estimate.of(by_block[own], by_leaf[own], steps.size) for own in _CRITERIA]

    def merge(self, partials: list[list[Estimate]]) -> DelaySelectionResult:
        settings, zero = self.settings, self._autocorrelation_zero()
        rows, best, notes = [], [], list(self.plan.notes)
        for index, dimension in enumerate(settings.dimensions):
            own = partials[index * len(settings.delays) : (index + 1) * len(settings.delays)]
            variances = _chance_variances(dimension, settings.neighbors)
            inputs, target = map(Curve, zip(*own, strict=True), variances)
            rows += self._rows(dimension, inputs, target)
            best.append(self._best(dimension, inputs, target, zero))
            if (verdict := best[-1].verdict) in _NO_DELAY:
                message = f"At dimension {dimension}, {_NO_DELAY[verdict]}"
                notes.append(Note(code=verdict, message=message))
        return DelaySelectionResult(
            settings=settings,
            notes=notes,
            rows=rows,
            best=best,
            reconstruction=self._reconstruction(best),
        )

    def _reconstruction(self, best: list[BestDelay]) -> Reconstruction:
        values, series = self._scale.clipped(self._values), self.series
        longest = self.settings.delays[-1]
        decay = first_lag_under(1 / math.e, values, series.group_bounds, longest) or longest
        minima = [own.first_minimum for own in best if own.dimension == 2 and own.first_minimum]
        return reconstruction(series, values, min([decay, *minima]), self.settings)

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
            within_error=list(compress(delays, target.within_error(target.highest))),
            verdict=verdict,
        )

    def _autocorrelation_zero(self) -> int | None:
        values, series = self._scale.clipped(self._values), self.series
        return first_lag_under(0, values, series.group_bounds, series.length // 4)

    def _seconds(self, rows: int, dimension: int) -> float:
        settings = self.settings
        rows = settings.thinned.get(dimension, rows)
        queries = min(settings.sampled_rows or rows, rows)
        return queries * query_seconds(rows, dimension, settings.neighbors, self._reach)


def _chance_variances(dimension: int, neighbors: int) -> tuple[float, float]:
    """The variances of Eq. 3 and Eq. 4 on independent data, times the number of rows.

    No closed form is known. These follow the upper edge of simulations, which barely depend on
    how the values are distributed.
    """
    return dimension / neighbors + dimension**2 / 150, (1 + 3 / (dimension + 1)) / neighbors
