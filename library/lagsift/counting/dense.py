"""Dense counting: visit every pair, several consecutive rows at a time."""

import numpy as np

from lagsift.counting.block_design import BlockDesign
from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.stencils import Terms, segment_family
from lagsift.counting.sweep import Sweep


def dense_sweeps(design: BlockDesign, terms: Terms, stride: int) -> list[Sweep]:
    """Cut the rows into segments of `stride`, and compare each with all later windows as long."""
    rows, columns = design.rows, design.columns

    def sweep(shifts: int, pairs: list[Pairs]) -> Sweep:
        return Sweep(columns, terms, [segment_family(terms, shifts)], lambda *_: pairs)

    # A run is a stretch of consecutive rows in one group and one block.
    breaks = (np.diff(rows) != 1) | (np.diff(design.block) != 0)
    breaks |= np.isin(rows[1:], columns.series.group_bounds)
    runs = np.flatnonzero(np.concatenate([[True], breaks, [True]]))
    runs, lengths = runs.astype(np.int32), np.diff(runs).astype(np.int32)
    place = np.arange(rows.size, dtype=np.int32) - np.repeat(runs[:-1], lengths)
    remaining = np.repeat(lengths, lengths) - place
    segments = np.flatnonzero((remaining >= stride) & (place % stride == 0))
    rest = [design.pairs(np.flatnonzero(remaining + place % stride < stride), np.arange(rows.size))]
    for shift in range(stride):
        # The partners that no window covers at this shift. They are few, so they act as the rows.
        uncovered = np.flatnonzero((place < shift) | (remaining + shift < stride))
        rest.append(design.pairs(uncovered, segments + shift, later=False))
    return [
        sweep(stride, [design.pairs(segments, np.flatnonzero(remaining >= stride))]),
        sweep(1, rest),
    ]
