"""Sure independence screening (Fan & Lv, 2008), iterated on the residuals of each fit.

Every candidate gets a cheap, binned form of the test, on its own rows.
"""

from typing import NamedTuple

import numpy as np

from lagsift.analyses.lag_selection.basis import Basis
from lagsift.analyses.lag_selection.kernels import bin_sums
from lagsift.analyses.lag_selection.regression import Fit
from lagsift.analyses.lag_selection.sample import Sample
from lagsift.base.arrays import Floats, Ints
from lagsift.base.kernels.simd import WIDTH
from lagsift.neighbours.kernels.tree import Grid
from lagsift.series.rows import Term

Proposal = tuple[Term, ...]
"""Terms to be added together."""

_DEGREES = 6
_SPREAD_SIGNALS = 3
_UNIT, _BOUND = 256, 16  # Signals are whole numbers whose sums fit 32 bits.
_SMOOTH = 0.5  # The mean square step of a column whose neighbours correlate by 0.75.
_CHUNK_VALUES = 50_000_000


class Batch(NamedTuple):
    """Some offsets of a column, or of its steps, and the terms that each stands for."""

    column: str
    basis: Basis
    offsets: Ints
    proposals: list[Proposal]


def batches_of(sample: Sample, column: str, offsets: list[int]) -> list[Batch]:
    """A smooth column's level hides its steps, so it is seen both ways. Each batch is one chunk."""
    basis = sample.columns[column]
    singles: list[Proposal] = [(Term(column, offset),) for offset in offsets]
    seen = [(basis, singles)]
    steps = np.diff(basis.values, prepend=np.nan)
    steps[sample.series.group_bounds[:-1]] = np.nan
    known = steps[~np.isnan(steps)]
    if 0 < known @ known < _SMOOTH * known.size:
        adjacent = sorted({*offsets} & {offset + 1 for offset in offsets}, reverse=True)
        pairs: list[Proposal] = [
            (Term(column, offset), Term(column, offset - 1)) for offset in adjacent
        ]
        seen.append((Basis(steps / np.sqrt(known @ known / known.size), sample.seed), pairs))
    most = min(_CHUNK_VALUES // sample.rows.size, 1000)
    return [
        Batch(column, basis, np.array([proposal[0].offset for proposal in chunk]), chunk)
        for basis, proposals in seen
        for chunk in (proposals[first : first + most] for first in range(0, len(proposals), most))
    ]


class Screening:
    """The test functions, from sums over bins, and without taking their residuals."""

    def __init__(self, fit: Fit) -> None:
        self._sample = fit.sample
        simplest = np.argsort(fit.complexity, kind="stable")
        products = simplest[: WIDTH - 1 - _SPREAD_SIGNALS], simplest[:_SPREAD_SIGNALS]
        complexity = fit.complexity[np.concatenate(products)]
        signals = np.zeros((WIDTH, fit.usable.size), np.float32)
        signals[0] = fit.usable
        used = signals[1 : 1 + complexity.size]
        mean, spread = np.split(used, [products[0].size])
        np.multiply(fit.design[products[0]], fit.residuals[0], out=mean)
        np.multiply(fit.design[products[1]], fit.residuals[1], out=spread)
        sizes = np.sqrt(np.einsum("ij,ij->i", used, used) / fit.size)
        used *= _UNIT / (sizes[:, None] + 1e-9)
        np.rint(used.clip(-_UNIT * _BOUND, _UNIT * _BOUND, out=used), out=used)
        self._signals: Grid = signals.T.astype(np.int32, order="C")
        self._penalties = 4 * np.log(np.outer(np.arange(_DEGREES) + 2, complexity))

    def scores(self, batch: Batch) -> Floats:
        """For each offset, roughly a chi-squared in excess of chance."""
        rows, reach = self._sample.rows, self._sample.reach
        sums = bin_sums(batch.basis.bins, batch.offsets, rows, reach, self._signals).astype(float)
        table = batch.basis.at_bins[:_DEGREES]
        variances = _UNIT**2 * (table**2 @ sums[..., :1] + 1)
        squares = (table @ sums[..., 1 : 1 + self._penalties.shape[1]]) ** 2 / variances
        excess = squares - self._penalties
        scores: Floats = np.maximum(excess, 0).sum(axis=(1, 2)) + np.minimum(excess[:, 0, 0], 0)
        return scores
