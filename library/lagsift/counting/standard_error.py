"""The standard error of a conditional entropy, allowing for rows that depend on each other.

Pair counts are U-statistics, so their variance is a part from the rows plus a part from the pairs
(Hoeffding, 1948). The delta method gives each row's influence, and batch means their variance.
"""

import math
from collections.abc import Sequence

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.counting.nested import partner_counts
from lagsift.counting.pair_counts import Count, PairCounter
from lagsift.series.rows import Term, in_time_order
from lagsift.stats.blocks import BLOCKS, block_variance

_RELATIVE_ERROR = math.sqrt(2 / (BLOCKS - 1))
"""The relative error of a variance that is read from the blocks."""

# Limits on the work.
_HEAD_ROWS = _SCATTERED_ROWS = 1000  # Of a long block.
_MATCHES_FOR_EACH_ROW = 8
_FEWEST_PARTNERS, _MOST_PARTNERS = 1024, 100_000
_MOST_VISITS_FOR_EACH_ROW = 1500


class StandardError:
    """It is needed only roughly, so rows are compared with a sample of partners.

    Of a long block, the head shows what changes quickly, and scattered rows what changes slowly.
    """

    def __init__(self, counter: PairCounter, seed: int) -> None:
        self._counter, random = counter, np.random.default_rng(seed)
        rows, count = counter.rows, min(BLOCKS, counter.rows.size)
        self._shuffled = random.choice(rows, min(rows.size, _MOST_PARTNERS), replace=False)
        rows = in_time_order(counter.columns.series, rows)
        chosen = np.split(rows, np.arange(1, count) * rows.size // count)
        head = _HEAD_ROWS + min(20 * counter.columns.theiler, 2 * _HEAD_ROWS)
        if rows.size // count > head + _SCATTERED_ROWS:
            scattered = [
                random.choice(own[head:], _SCATTERED_ROWS, replace=False) for own in chosen
            ]
            chosen = [own[:head] for own in chosen] + scattered
        self.rows = np.concatenate(chosen)
        """Those whose partners are counted."""
        self._block = np.zeros(counter.columns.length, dtype=np.uint8)
        """Of each chosen row. Scattered ones count on from `BLOCKS`."""
        self._block[self.rows] = np.repeat(np.arange(len(chosen)), [*map(len, chosen)])

    def of(
        self, of: Sequence[Term], given: Sequence[Term], count: Count, parallel_map: ParallelMap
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
            counter.columns, count.matches, of, given, self.rows, partners, parallel_map
        )
        blocks = self._block[rows].astype(np.int64)
        in_head = blocks < BLOCKS
        sampled_share = partners.size / counter.rows.size
        short = _short_range_variance(blocks[in_head], found[:, in_head], sampled_share)
        long = _long_range_variance(blocks[~in_head], found[:, ~in_head])
        from_rows = max(short * np.count_nonzero(in_head) / count.row_count, long)
        return math.sqrt(4 * from_rows + 1 / pairs - 1 / given_pairs)


def _influence(blocks: Ints, found: Ints) -> tuple[Floats, float]:
    """Each row's influence on the entropy, and the variance that their sums by block show."""
    influence = found[0] / found[0].sum() - found[1] / found[1].sum()
    sums = np.bincount(blocks, influence)[np.bincount(blocks) > 0].astype(float)
    return influence, float(block_variance(sums, ddof=1))


def _short_range_variance(blocks: Ints, found: Ints, sampled_share: float) -> float:
    """For a series only as long as these rows."""
    if not found[1].any():
        return 0.0
    noise = 1 / found[1].sum() - 1 / found[0].sum()
    # What is lost in the noise of the sample of partners is not thereby 0.
    unresolved = _RELATIVE_ERROR * noise * (1 - sampled_share)
    return float(max(_influence(blocks, found)[1] - noise, unresolved))


def _long_range_variance(blocks: Ints, found: Ints) -> float:
    """For the whole series, if its blocks differ by clearly more than the noise of their rows."""
    if not found[1].any():
        return 0.0
    influence, between = _influence(blocks, found)
    noise = float(influence @ influence)
    return between - noise if between > (1 + 3 * _RELATIVE_ERROR) * noise else 0.0
