"""An error bar for a conditional entropy that allows for rows that depend on each other."""

import math
from collections.abc import Sequence

import numpy as np

from lagsift_core.rows import Term
from lagsift_worker.chunks import ChunkMap
from lagsift_worker.kernels.pair_counts import Count, PairCounter
from lagsift_worker.kernels.partner_counts import partner_counts

_BLOCKS = 32
_LONGEST_BLOCK = 1000
_MATCHES_FOR_EACH_ROW = 8
_FEWEST_PARTNERS, _MOST_PARTNERS = 1024, 200_000
_MOST_VISITS_FOR_EACH_ROW = 1500


class StandardError:
    """The variance of a ratio of pair counts is a part from the rows plus a part from the pairs.

    The first is read from how much blocks of consecutive rows differ in their influence. It is
    needed only roughly, so each row meets a sample of partners, whose noise is then taken out;
    and in a long series, the start of each block stands for the rest.
    """

    def __init__(self, counter: PairCounter, seed: int) -> None:
        self._counter = counter
        rows, count = counter.rows, min(_BLOCKS, counter.rows.size)
        blocks = np.split(rows, np.arange(1, count) * rows.size // count)
        longest = _LONGEST_BLOCK + min(20 * counter.columns.theiler, 9 * _LONGEST_BLOCK)
        self._rows = np.concatenate([block[:longest] for block in blocks])
        self._block = np.zeros(counter.columns.length, dtype=np.uint8)
        for number, block in enumerate(blocks):
            self._block[block[:longest]] = number
        random = np.random.default_rng(seed)
        self._shuffled = random.choice(rows, min(rows.size, _MOST_PARTNERS), replace=False)

    def of(
        self, of: Sequence[Term], given: Sequence[Term], count: Count, each: ChunkMap
    ) -> float | None:
        counter, counts = self._counter, count.pairs
        all_pairs, visited, given_pairs, pairs = (
            int(counts[counter.subset(terms)]) for terms in ([], given[:1], given, [*given, *of])
        )
        if not pairs:
            return None
        size = all_pairs * min(_MATCHES_FOR_EACH_ROW / pairs, _MOST_VISITS_FOR_EACH_ROW / visited)
        partners = self._shuffled[: max(math.ceil(size), _FEWEST_PARTNERS)]
        rows, found = partner_counts(
            counter.columns, count.matches, of, given, self._rows, partners, each
        )
        given_sums, sums = (np.bincount(self._block[rows], weights) for weights in found)
        from_rows = 0.0
        if total := sums.sum():
            influence = given_sums / given_sums.sum() - sums / total
            scatter = sums.size / (sums.size - 1) * float(influence @ influence)
            noise = 1 / total - 1 / given_sums.sum()
            from_rows = 4 * max(scatter - noise, 0) * rows.size / count.row_count
        return math.sqrt(from_rows + 1 / pairs - 1 / given_pairs)
