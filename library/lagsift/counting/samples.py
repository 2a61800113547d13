"""The samples of pairs that a long series is counted on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Floats

RARE_MATCHES = 1 / 6
_ROWS_FOR_RARE_MATCHES = 200_000
_SHORTEST_BLOCK = 200
_SMALLEST_PANEL = 600
_SMALLEST_PANEL_OF_SINGLES = 50
_STRETCH, _STEADY_SHARE = 32, 0.3
_STRETCHES = 2000


class Sample(NamedTuple):
    """Rows are dealt into `panels`, `block` at a time. The first `kept` count their own pairs."""

    panels: int = 1
    kept: int = 1
    block: int = 1


EVERY_PAIR = Sample()


def samples(rows: int, singly: bool) -> Iterator[tuple[Sample, Sample]]:
    """Ever smaller ones, each for rare matches and for common ones, which may be dealt `singly`.

    Panels go in powers of two, so that many epsilons share a sample. Long blocks share more visits
    and many blocks mix better, so both grow with the root of a panel's rows.
    """
    smallest = _SMALLEST_PANEL_OF_SINGLES if singly else _SMALLEST_PANEL
    for panels in (2**doublings for doublings in range(1, (rows // smallest).bit_length())):
        block = max(math.isqrt(4 * rows // panels), _SHORTEST_BLOCK)
        # Where matches are rare, further pairs are worth more than further rows.
        kept = max(round(panels * min(_ROWS_FOR_RARE_MATCHES / rows, 1)), 1)
        yield Sample(panels, kept, block), Sample(panels, panels, 1 if singly else block)


def is_slow(column: Floats) -> bool:
    """Does it keep to one side of its median, or to one size, for long stretches?"""
    stretches = column[: column.size // _STRETCH * _STRETCH].reshape(-1, _STRETCH)
    filled = np.flatnonzero(~np.isnan(stretches).all(axis=1))
    stretches = stretches[np.random.default_rng(0).choice(filled, _STRETCHES)]
    deviations = stretches - np.nanmedian(stretches)
    sizes = np.abs(deviations) - np.nanmedian(np.abs(deviations))
    signs = np.nan_to_num(np.sign([deviations, sizes]))
    return bool(np.any(signs.mean(axis=2).var(axis=1) > _STEADY_SHARE * signs.var(axis=(1, 2))))
