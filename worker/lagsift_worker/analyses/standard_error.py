"""An error bar for a conditional entropy that allows for rows that depend on each other."""

import math
from collections.abc import Sequence

import numpy as np

from lagsift_core.arrays import Ints
from lagsift_core.rows import Term
from lagsift_worker.chunks import ChunkMap
from lagsift_worker.kernels.pair_counts import PairCounter
from lagsift_worker.kernels.partner_counts import partner_counts
from lagsift_worker.kernels.patterns import Matches

_BLOCKS = 32
_MIN_PARTNERS = 1024
_MATCHES_FOR_EACH_ROW = 8


class StandardError:
    """The variance of a ratio of pair counts is a part from the rows plus a part from the pairs.

    The first is read from how much blocks of consecutive rows differ in their influence. It is
    needed only roughly, so each row meets a sample of partners, whose noise is then taken out.
    """

    def __init__(self, counter: PairCounter, seed: int) -> None:
        self._counter = counter
        rows = counter.rows
        self._shuffled = np.random.default_rng(seed).permutation(rows)
        blocks = min(_BLOCKS, rows.size)
        self._block_starts = rows[np.arange(blocks) * rows.size // blocks]

    def of(
        self,
        of: Sequence[Term],
        given: Sequence[Term],
        counts: Ints,
        matches: Matches,
        each: ChunkMap,
    ) -> float | None:
        counter = self._counter
        given_pairs, pairs = (int(counts[counter.subset(s)]) for s in (given, [*given, *of]))
        if not pairs:
            return None
        size = max(math.ceil(_MATCHES_FOR_EACH_ROW * counter.total_pairs / pairs), _MIN_PARTNERS)
        partners = self._shuffled[:size]
        found = partner_counts(counter.columns, matches, of, given, counter.rows, partners, each)
        blocks = np.add.reduceat(found, self._block_starts, axis=1)
        given_total, total = blocks.sum(axis=1).tolist()
        from_rows = 0.0
        if total:
            influence = blocks[0] / given_total - blocks[1] / total
            scatter = influence.size / (influence.size - 1) * float(influence @ influence)
            from_rows = 4 * max(scatter - (1 / total - 1 / given_total), 0)
        return math.sqrt(from_rows + 1 / pairs - 1 / given_pairs)
