"""A quick look at every candidate, each on its own rows, for those that deserve a trial."""

from typing import NamedTuple

import numpy as np

from lagsift.analyses.lag_selection.curves import Curves
from lagsift.analyses.lag_selection.fit import Fit
from lagsift.analyses.lag_selection.kernels import cell_sums
from lagsift.analyses.lag_selection.sample import Sample
from lagsift.base.arrays import Floats, Ints
from lagsift.base.kernels.simd import WIDTH
from lagsift.neighbours.kernels.tree import Grid
from lagsift.series.rows import Term

Proposal = tuple[Term, ...]
"""Terms to be added together."""

_DEGREES = 6
_SPREAD_LANES = 3
_UNIT, _BOUND = 256, 16  # Responses are whole numbers whose sums fit 32 bits.
_SMOOTH = 0.5  # The mean square step of a column whose neighbours correlate by 0.75.
_CHUNK_CELLS = 50_000_000


class View(NamedTuple):
    """Some offsets of a column, or of its steps, and the terms that each stands for."""

    curves: Curves
    offsets: Ints
    proposals: list[Proposal]


def views_of(sample: Sample, column: str, offsets: list[int]) -> list[View]:
    """A smooth column's level hides its steps, so it is seen both ways. Each view is one chunk."""
    curves = sample.columns[column]
    singles: list[Proposal] = [(Term(column, offset),) for offset in offsets]
    seen = [(curves, singles)]
    steps = np.diff(curves.values, prepend=np.nan)
    steps[sample.series.group_bounds[:-1]] = np.nan
    known = steps[~np.isnan(steps)]
    if 0 < known @ known < _SMOOTH * known.size:
        adjacent = sorted({*offsets} & {offset + 1 for offset in offsets}, reverse=True)
        pairs: list[Proposal] = [
            (Term(column, offset), Term(column, offset - 1)) for offset in adjacent
        ]
        seen.append((Curves(steps / np.sqrt(known @ known / known.size), sample.seed), pairs))
    most = min(_CHUNK_CELLS // sample.rows.size, 1000)
    return [
        View(curves, np.array([proposal[0].offset for proposal in chunk]), chunk)
        for curves, proposals in seen
        for chunk in (proposals[first : first + most] for first in range(0, len(proposals), most))
    ]


class Screen:
    """The probes of a trial, from sums over cells, and not cleared of what the fit explains."""

    def __init__(self, fit: Fit) -> None:
        self._sample = fit.sample
        plainest = np.argsort(fit.complexity, kind="stable")
        products = plainest[: WIDTH - 1 - _SPREAD_LANES], plainest[:_SPREAD_LANES]
        complexity = fit.complexity[np.concatenate(products)]
        lanes = np.zeros((WIDTH, fit.usable.size), np.float32)
        lanes[0] = fit.usable
        used = lanes[1 : 1 + complexity.size]
        mean, spread = np.split(used, [products[0].size])
        np.multiply(fit.design[products[0]], fit.responses[0], out=mean)
        np.multiply(fit.design[products[1]], fit.responses[1], out=spread)
        sizes = np.sqrt(np.einsum("ij,ij->i", used, used) / fit.size)
        used *= _UNIT / (sizes[:, None] + 1e-9)
        np.rint(used.clip(-_UNIT * _BOUND, _UNIT * _BOUND, out=used), out=used)
        self._lanes: Grid = lanes.T.astype(np.int32, order="C")
        self._penalties = 4 * np.log(np.outer(np.arange(_DEGREES) + 2, complexity))

    def scores(self, view: View) -> Floats:
        """For each offset, roughly a chi-squared in excess of chance."""
        rows, reach = self._sample.rows, self._sample.reach
        sums = cell_sums(view.curves.cells, view.offsets, rows, reach, self._lanes).astype(float)
        table = view.curves.table[:_DEGREES]
        variances = _UNIT**2 * (table**2 @ sums[..., :1] + 1)
        squares = (table @ sums[..., 1 : 1 + self._penalties.shape[1]]) ** 2 / variances
        excess = squares - self._penalties
        scores: Floats = np.maximum(excess, 0).sum(axis=(1, 2)) + np.minimum(excess[:, 0, 0], 0)
        return scores
