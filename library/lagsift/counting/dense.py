"""The dense path: visit every pair, several consecutive rows at a time."""

import numpy as np

from lagsift.counting.kernels.patterns import Pairs
from lagsift.counting.panels import Panels
from lagsift.counting.stencils import Terms, block_family
from lagsift.counting.sweep import Sweep


def dense_sweeps(panels: Panels, terms: Terms, stride: int) -> list[Sweep]:
    """Cut the rows into blocks of `stride`, and compare each with every later window that long."""
    rows, columns = panels.rows, panels.columns

    def sweep(shifts: int, pairs: list[Pairs]) -> Sweep:
        return Sweep(columns, terms, [block_family(terms, shifts)], lambda *_: pairs)

    # A run is a stretch of consecutive rows in one group and one panel.
    breaks = (np.diff(rows) != 1) | (np.diff(panels.panel) != 0)
    breaks |= np.isin(rows[1:], columns.series.group_bounds)
    runs = np.flatnonzero(np.concatenate([[True], breaks, [True]]))
    lengths = np.diff(runs)
    place = np.arange(rows.size) - np.repeat(runs[:-1], lengths)
    room = np.repeat(lengths, lengths) - place
    blocks = np.flatnonzero((room >= stride) & (place % stride == 0))
    rest = [panels.pairs(np.flatnonzero(room + place % stride < stride), np.arange(rows.size))]
    for shift in range(stride):
        # The partners that no window holds in this position. They are few, so they act as the rows.
        unheld = np.flatnonzero((place < shift) | (room + shift < stride))
        rest.append(panels.pairs(unheld, blocks + shift, later=False))
    return [sweep(stride, [panels.pairs(blocks, np.flatnonzero(room >= stride))]), sweep(1, rest)]
