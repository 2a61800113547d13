"""The dense path: visit every pair, several consecutive rows at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from lagsift_core.arrays import Ints
from lagsift_core.counting_cost import FAST_BITS, MAX_BITS, sweep_seconds
from lagsift_core.rows import Term
from lagsift_worker.kernels.patterns import Pairs
from lagsift_worker.kernels.ranks import RankedColumns
from lagsift_worker.kernels.sweep import Reading, Sweep, stencil_of


def dense_sweeps(
    columns: RankedColumns, terms: Sequence[Term], rows: Ints, stride: int | None = None
) -> Iterator[Sweep]:
    """Cut the rows into blocks of `stride`, and compare each with every later window that long."""

    def sweep(shifts: range, own: Ints, partners: Ints) -> Sweep:
        start = np.searchsorted(partners, columns.close_to[own])
        pairs = Pairs(own, partners, start, np.full_like(own, partners.size))
        readings = [Reading(terms, shift) for shift in shifts]
        return Sweep(columns, terms, readings, lambda _: pairs, int(np.sum(partners.size - start)))

    # A run is a stretch of consecutive rows in one group.
    runs = np.union1d(
        np.flatnonzero(np.diff(rows) > 1) + 1, np.searchsorted(rows, columns.series.group_bounds)
    )
    lengths = np.diff(runs)
    stride = stride or _best_stride(terms, lengths)
    place = np.arange(rows.size) - np.repeat(runs[:-1], lengths)
    room = np.repeat(lengths, lengths) - place
    windows = rows[room >= stride]
    blocks = rows[(room >= stride) & (place % stride == 0)]
    yield sweep(range(stride), blocks, windows)
    for shift in range(stride):
        # The partners that no window holds in this position.
        yield sweep(range(1), blocks + shift, rows[(place < shift) | (room + shift < stride)])
    yield sweep(range(1), rows[room + place % stride < stride], rows)


def _best_stride(terms: Sequence[Term], run_lengths: Ints) -> int:
    rows = float(run_lengths.sum())
    seconds = {1: sweep_seconds(rows**2 / 2, len(terms))}
    for stride in range(2, FAST_BITS + 1):
        bits = len(stencil_of(Reading(terms, shift) for shift in range(stride)))
        if bits > MAX_BITS:
            break
        blocks, windows = run_lengths // stride, np.maximum(run_lengths - stride + 1, 0)
        shared = float(blocks.sum()) * float(windows.sum()) / 2
        left = (rows**2 / 2 - shared * stride) / (stride + 1)
        seconds[stride] = sweep_seconds(shared, bits) + (stride + 1) * sweep_seconds(
            left, len(terms)
        )
    return min(seconds, key=seconds.__getitem__)
