"""The dense path: visit every pair, several consecutive rows at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from lagsift_core.arrays import Ints
from lagsift_core.counting_cost import FAST_BITS, MAX_BITS, sweep_seconds
from lagsift_core.rows import Term
from lagsift_worker.kernels.panels import Panels
from lagsift_worker.kernels.patterns import Pairs
from lagsift_worker.kernels.sweep import Reading, Sweep, stencil_of


def dense_sweeps(
    panels: Panels, terms: Sequence[Term], stride: int | None = None
) -> Iterator[Sweep]:
    """Cut the rows into blocks of `stride`, and compare each with every later window that long."""
    rows, columns = panels.rows, panels.columns

    def sweep(pairs: Pairs, shifts: int = 1) -> Sweep:
        readings = [Reading(terms, shift) for shift in range(shifts)]
        return Sweep(columns, terms, readings, lambda _: pairs, pairs.total())

    # A run is a stretch of consecutive rows in one group and one panel.
    breaks = (np.diff(rows) != 1) | (np.diff(panels.panel) != 0)
    breaks |= np.isin(rows[1:], columns.series.group_bounds)
    runs = np.flatnonzero(np.concatenate([[True], breaks, [True]]))
    lengths = np.diff(runs)
    stride = stride or _best_stride(terms, lengths, panels.panel[-1] + 1)
    place = np.arange(rows.size) - np.repeat(runs[:-1], lengths)
    room = np.repeat(lengths, lengths) - place
    blocks = np.flatnonzero((room >= stride) & (place % stride == 0))
    yield sweep(panels.pairs(blocks, np.flatnonzero(room >= stride)), stride)
    for shift in range(stride):
        # The partners that no window holds in this position. They are few, so they act as the rows.
        unheld = np.flatnonzero((place < shift) | (room + shift < stride))
        yield sweep(panels.pairs(unheld, blocks + shift, later=False))
    outside_blocks = np.flatnonzero(room + place % stride < stride)
    yield sweep(panels.pairs(outside_blocks, np.arange(rows.size)))


def _best_stride(terms: Sequence[Term], run_lengths: Ints, panels: int) -> int:
    pairs = float(run_lengths.sum()) ** 2 / 2 / panels
    seconds = {1: sweep_seconds(pairs, len(terms))}
    for stride in range(2, FAST_BITS + 1):
        bits = len(stencil_of(Reading(terms, shift) for shift in range(stride)))
        if bits > MAX_BITS:
            break
        blocks, windows = run_lengths // stride, np.maximum(run_lengths - stride + 1, 0)
        shared = float(blocks.sum()) * float(windows.sum()) / 2 / panels
        rest = sweep_seconds((pairs - shared * stride) / (stride + 1), len(terms))
        seconds[stride] = sweep_seconds(shared, bits) + (stride + 1) * rest
    return min(seconds, key=seconds.__getitem__)
