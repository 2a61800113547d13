"""The level and the spread of each group.

Taking out the means of many short groups leaves their values negatively correlated (Nickell, 1981).
So each group gets back a mean of the size that chance would give it: half the difference between
the two halves of another group. Across columns, those are correlated as chance means are.
"""

from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from lagsift.base.arrays import Floats, Ints
from lagsift.series.scale import Scale
from lagsift.series.series import Series
from lagsift.stats.blocks import BLOCKS

_LEVEL = 0.002  # For all the columns together. Baselines too faint for it make no false link.
_MOST_MEMORY = 0.9  # Nearer to a random walk, a short group says little of its baseline.
_SHORT = 4  # Nickell's bias is half a standard error where groups are this many times their number.


def without_baselines(series: Series, persistent: bool = True) -> Series | None:
    """None unless the groups differ, in level or in spread, in some column.

    The latest values of a `persistent` column tell its level, so it may not count.
    """
    lengths = np.diff(series.group_bounds)
    if lengths.size < 2:
        return None
    groups = _Groups(lengths)
    level = _LEVEL / len(series.names)
    clipped = [standardised(column) for column in series.values]
    clipped = [own for own in clipped if persistent or groups.prewhitened(own)[1] < _MOST_MEMORY]
    spreads_differ = any(groups.p_value(groups.sizes(column)) < level for column in clipped)
    if not spreads_differ and all(groups.p_value(column) >= level for column in clipped):
        return None
    columns = [groups.adjusted(column, spreads_differ) for column in series.values]
    return replace(series, values=np.array(columns))


class _Groups:
    def __init__(self, lengths: Ints) -> None:
        self._lengths, self._count = lengths, lengths.size
        self.index = np.repeat(np.arange(lengths.size), lengths)
        self._starts = np.cumsum(lengths) - lengths
        self._place = np.arange(self.index.size) - self._starts[self.index]

    def means(self, values: Floats) -> Floats:
        sums, counts = self._block_sums(values, 1)
        means: Floats = sums[:, 0] / np.maximum(counts[:, 0], 1)
        return means

    def sizes(self, values: Floats) -> Floats:
        """Of every second change. Unlike deviations from a mean, those share no value."""
        return np.where(self._place % 2, np.abs(values - np.roll(values, 1)), np.nan)

    def p_value(self, values: Floats) -> float:
        """A nested analysis of variance: groups against the blocks of time within them."""
        sums, counts = self._block_sums(self.prewhitened(values)[0], max(BLOCKS // self._count, 2))
        blocks, groups = np.count_nonzero(counts), np.count_nonzero(counts.sum(axis=1))
        if not 1 < groups < blocks:
            return 1.0
        of_blocks, of_groups, of_all = (
            np.sum(sums.sum(axis) ** 2 / np.maximum(counts.sum(axis), 1)) for axis in ((), 1, None)
        )
        within = max((of_blocks - of_groups) / (blocks - groups), 1e-9)
        ratio = max(of_groups - of_all, 0) / (groups - 1) / within
        return float(fdtrc(groups - 1, blocks - groups, ratio))

    def adjusted(self, values: Floats, rescale: bool) -> Floats:
        values = values - self._quantiles(values, 0.5)[self.index]
        if rescale:
            reach = 3 * self._quantiles(np.where(values == 0, np.nan, np.abs(values)), 0.9)
            spreads = self.means(np.minimum(np.abs(values), reach[self.index]))
            values = values / np.where(spreads > 0, spreads, 1)[self.index]
        scale = Scale.of(values)
        bounded = values.clip(-scale.reach, scale.reach)
        if np.median(self._lengths) > _SHORT * self._count:
            baselines = self.means(bounded)
        else:
            innovations, memory = self.prewhitened(bounded)
            baselines = (self.means(innovations) - self._chance_means(innovations)) / (1 - memory)
        adjusted: Floats = values - baselines[self.index]
        return adjusted

    def _chance_means(self, values: Floats) -> Floats:
        sums, counts = self._block_sums(values, 2)
        halves, sizes = sums / np.maximum(counts, 1), np.maximum(counts.sum(axis=1), 1)
        contrasts = halves[:, 0] - halves[:, 1]
        weights = np.sqrt(counts.prod(axis=1) / sizes)
        contrasts -= weights**2 @ contrasts / max(weights @ weights, 1e-9)
        means: Floats = np.roll(contrasts * weights, 1) / np.sqrt(sizes)
        return means

    def prewhitened(self, values: Floats) -> tuple[Floats, float]:
        """By an AR(1) fitted to the changes, which have no baseline (Han & Phillips, 2010).

        The first value of a run is its own predecessor, which keeps its level.
        """
        changes = np.where(self._place > 0, values - np.roll(values, 1), np.nan)
        products = changes * np.roll(changes, 1)
        known = ~np.isnan(products)
        variance = np.sum(changes**2 + np.roll(changes, 1) ** 2, where=known) / 2
        memory = 1 + 2 * np.sum(products, where=known) / variance if variance else 0.0
        memory = min(max(memory, 0.0), _MOST_MEMORY)
        return (1 - memory) * values + memory * np.nan_to_num(changes), memory

    def _block_sums(self, values: Floats, blocks: int) -> tuple[Floats, Ints]:
        """Groups by blocks of time: the sums of the values, and their numbers."""
        present = ~np.isnan(values)
        cells = (self.index * blocks + self._place * blocks // self._lengths[self.index])[present]
        size = self._count * blocks
        sums, counts = np.bincount(cells, values[present], size), np.bincount(cells, None, size)
        return sums.astype(float).reshape(-1, blocks), counts.reshape(-1, blocks)

    def _quantiles(self, values: Floats, share: float) -> Floats:
        ordered = values[np.lexsort((values, self.index))]
        last = np.maximum(self._block_sums(values, 1)[1][:, 0] - 1, 0)
        quantiles: Floats = ordered[self._starts + (share * last).astype(np.int64)]
        return np.nan_to_num(quantiles)


def standardised(column: Floats) -> Floats:
    scale = Scale.of(column)
    return scale.clipped(column) if scale.spread else column * 0
