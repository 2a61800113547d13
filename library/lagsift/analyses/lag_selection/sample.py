"""The rows on which the search works, and each term's values there."""

import weakref
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from lagsift.analyses.lag_selection.basis import Basis
from lagsift.analyses.lag_selection.peaks import onsets, widened
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.neighbours.kernels.search import Search, nearest
from lagsift.neighbours.kernels.tree import EXTENT, build_tree
from lagsift.series.rows import Term, group_range, in_time_order, rows_of, theiler_ranges
from lagsift.series.scale import Scale
from lagsift.series.series import Series
from lagsift.stats.blocks import BLOCKS, block_variance
from lagsift.stats.clusters import Clusters, common_times

_KEPT_ROWS = 1_500_000  # Over all the terms whose functions are kept, at 100 bytes each.
_JITTER = 1e-4


class Values(NamedTuple):
    """A term at each row of the sample. Where it is not present, the numbers mean nothing."""

    present: Bools
    values: Floats
    basis: Floats
    unclipped: Bools
    """Where the value was not clipped as a far outlier."""


def drift_share(signals: Floats) -> Floats:
    """The share of each centred signal's variance that lies between the blocks, beyond chance."""
    blocks = signals.reshape(len(signals), BLOCKS, -1).sum(axis=2)
    between = block_variance(blocks.T) / (np.einsum("ij,ij->i", signals, signals) + 1e-12)
    share: Floats = np.maximum(between - 1, 0) * BLOCKS / signals.shape[1]
    return share


class Sample:
    """Rows that have a target. Each set of terms uses those on which it has values."""

    def __init__(
        self,
        series: Series,
        target: Term,
        scales: Mapping[str, Scale],
        theiler: int,
        size: int | None,
        seed: int,
        parallel_map: ParallelMap,
        peaks: Mapping[str, Bools] = {},
        spent: float = 0.0,
    ) -> None:
        """`spent` is the share of the degrees of freedom that went on seasons and trends."""
        scales = {**scales, **{n: widened(scales[n], series.column(n), peaks[n]) for n in peaks}}
        self.onsets, self.spent = {name: onsets(far) for name, far in peaks.items()}, spent
        self.series, self.target, self.theiler, self.seed = series, target, theiler, seed
        columns = parallel_map(
            lambda name: Basis(scales[name].clipped(series.column(name)), seed), [*scales]
        )
        self.columns = dict(zip(scales, columns, strict=True))
        self._bounds = {name: scale.reach / scale.spread for name, scale in scales.items()}
        rows = rows_of(series, [target])
        if size is not None and size < rows.size:
            rows = np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))
        rows = in_time_order(series, rows)
        # The last row is repeated to fill the last block. No term is present in the repeats.
        self.rows = np.pad(rows, (0, -rows.size % BLOCKS), mode="edge")
        self._real = np.arange(self.rows.size) < rows.size
        self.reach = np.where(self._real, self.rows - group_range(series, self.rows)[0], -1)
        """How far back each row's group goes."""
        self.clusters = Clusters(common_times(series)[rows])
        self.future = self.columns[target.column].values[self.rows + target.offset]
        # A cycle through the caches would hold their arrays long after the job.
        proxy = weakref.proxy(self)
        self.term = lru_cache(_KEPT_ROWS // self.rows.size)(partial(Sample._term, proxy))
        self.neighbours = lru_cache(16)(partial(Sample._neighbours, proxy))

    def has(self, terms: Iterable[Term]) -> Bools:
        """For each row: are all these terms present?"""
        present: Bools = np.all([self._real, *(self.term(t).present for t in terms)], axis=0)
        return present

    def _term(self, term: Term) -> Values:
        column = self.columns[term.column]
        values = column.values.take(self.rows + term.offset, mode="clip")
        present = (self.reach >= -term.offset) & ~np.isnan(values)
        values[~present] = 0.0
        return Values(
            present, values, column.at(values), np.abs(values) < self._bounds[term.column]
        )

    def _neighbours(self, terms: tuple[Term, ...]) -> Ints | None:
        """For each row that has these terms, the nearest other outside the Theiler window."""
        rows = np.flatnonzero(self.has(terms))
        excluded = theiler_ranges(self.series, self.rows[rows], self.theiler)
        if not terms or np.any(excluded[1] - excluded[0] == rows.size):
            return None
        points = np.array(
            [self.columns[t.column].position(self.term(t).values[rows]) for t in terms]
        )
        points += _JITTER * np.random.default_rng(self.seed).random(points.shape)
        tree = build_tree((points * (EXTENT // 2)).astype(np.int32), len(points))
        found, _ = nearest(Search(tree, tree, excluded, 1), 0, len(tree.leaves))
        neighbours = np.arange(self.rows.size)
        neighbours[rows] = rows[found[tree.places, 0]]
        return neighbours
