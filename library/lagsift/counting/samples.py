"""The sizes of the block designs by which the pairs of a long series are sampled."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Floats

# These trade error against time. `benchmarks/sampling.py` measures the errors that they leave.
RARE_MATCHES = 1 / 6
_ROWS_FOR_RARE_MATCHES = 200_000
_SHORTEST_SEGMENT = 200
_SMALLEST_BLOCK = 600
_SMALLEST_BLOCK_OF_SINGLE_ROWS = 50
_STRETCH, _STEADY_SHARE = 32, 0.3
_STRETCHES = 2000


class Sample(NamedTuple):
    """Rows go to one of `blocks`, `segment` at a time. The pairs of the first `kept` count."""

    blocks: int = 1
    kept: int = 1
    segment: int = 1


EVERY_PAIR = Sample()


def samples(rows: int, times: int, single_rows: bool) -> Iterator[tuple[Sample, Sample]]:
    """Ever smaller designs: one for rare matches, and one for common ones.

    The number of blocks doubles, so that many epsilons share a design. Long segments share more
    visits and many segments mix better, so both grow with the root of a block's rows.
    """
    smallest = _SMALLEST_BLOCK_OF_SINGLE_ROWS if single_rows else _SMALLEST_BLOCK
    for blocks in (2**doublings for doublings in range(1, (rows // smallest).bit_length())):
        segment = max(math.isqrt(4 * rows // blocks), _SHORTEST_SEGMENT)
        # The Theiler window is widened to a segment, and must leave most pairs.
        segment = min(segment, max(times // 20, 1))
        # Where matches are rare, further pairs are worth more than further rows.
        kept = max(round(blocks * min(_ROWS_FOR_RARE_MATCHES / rows, 1)), 1)
        yield Sample(blocks, kept, segment), Sample(blocks, blocks, 1 if single_rows else segment)


def is_persistent(column: Floats) -> bool:
    """Does it keep to one side of its median, or to one size, for long stretches?"""
    stretches = column[: column.size // _STRETCH * _STRETCH].reshape(-1, _STRETCH)
    filled = np.flatnonzero(~np.isnan(stretches).all(axis=1))
    stretches = stretches[np.random.default_rng(0).choice(filled, _STRETCHES)]
    deviations = stretches - np.nanmedian(stretches)
    sizes = np.abs(deviations) - np.nanmedian(np.abs(deviations))
    signs = np.nan_to_num(np.sign([deviations, sizes]))
    return bool(np.any(signs.mean(axis=2).var(axis=1) > _STEADY_SHARE * signs.var(axis=(1, 2))))
