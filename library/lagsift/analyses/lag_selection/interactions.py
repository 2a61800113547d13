"""Terms that matter only together: every pair of many, and every subset of a few.

Pairs are screened by the correlation of their products with the residuals, as in iFORM (Hao &
Zhang, 2014) but without its demand for main effects.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from lagsift.analyses.lag_selection.basis import BINS
from lagsift.analyses.lag_selection.plan import PAIRED_ROWS
from lagsift.analyses.lag_selection.regression import Fit
from lagsift.analyses.lag_selection.screening import Proposal
from lagsift.analyses.plan import MIN_ROWS
from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.counting.pair_counts import PairCounter
from lagsift.counting.ranks import RankedColumns
from lagsift.series.rows import Term
from lagsift.series.series import Series

_DEGREES = 3
_BOUND = 2.5  # On the basis functions, so that no few rows make a pair stand out.
_CHUNK_ROWS = 1000
_PAIRS = 3
_SUBSET_ROWS = 3000
_MATCH = 0.2  # Two values match within this share of the ranks.
_SUPPORT = 30
_LEAST_Z = 4.5


def best_pairs(fit: Fit, terms: list[Term], parallel_map: ParallelMap) -> list[Proposal]:
    """The pairs whose basis functions, multiplied, correlate most with the residuals."""
    rows = _some_rows(fit, np.flatnonzero(fit.usable), PAIRED_ROWS)
    excess = np.zeros((len(terms), len(terms)), np.float32)
    penalties = 4 * np.log(np.arange(_DEGREES) / 2 + 1)
    for residual in fit.residuals:
        # Rows of one sign at a time make each sum a symmetric product, which takes half the work.
        signed = rows[residual[rows] > 0], rows[residual[rows] < 0]
        chunks = [
            own[i : i + _CHUNK_ROWS] for own in signed for i in range(0, own.size, _CHUNK_ROWS)
        ]
        sums = np.zeros((_DEGREES * len(terms),) * 2, np.float32)
        for part in parallel_map(partial(_pair_sums, fit, terms, residual), chunks):
            sums += part
        squares = (sums**2 / rows.size).reshape(_DEGREES, len(terms), _DEGREES, len(terms))
        squares -= (penalties[:, None] + penalties)[:, None, :, None]
        excess = np.maximum(excess, squares.max(axis=(0, 2)))
    first, second = np.nonzero(np.triu(excess, 1) > _LEAST_Z**2)
    best = np.argsort(-excess[first, second], kind="stable")[:_PAIRS]
    return [(terms[first[index]], terms[second[index]]) for index in best]


def _pair_sums(fit: Fit, terms: list[Term], residual: Floats, rows: Ints) -> NDArray[np.float32]:
    sample = fit.sample
    basis = np.empty((_DEGREES, len(terms), rows.size), np.float32)
    for name in dict.fromkeys(term.column for term in terms):
        column = sample.columns[name]
        own = [index for index, term in enumerate(terms) if term.column == name]
        offsets = np.array([[terms[index].offset] for index in own])
        bins = column.bins.take(sample.rows[rows] + offsets, mode="clip")
        bins[sample.reach[rows] < -offsets] = BINS
        table = column.at_bins[:_DEGREES].clip(-_BOUND, _BOUND)
        table -= table @ column.frequencies[:, None]
        table /= np.sqrt(table**2 @ column.frequencies[:, None] + 1e-9)
        basis[:, own] = np.pad(table, ((0, 0), (0, 1))).astype(np.float32).take(bins, axis=1)
    flat = basis.reshape(-1, rows.size)
    flat *= np.sqrt(np.abs(residual[rows])).astype(np.float32)
    sums: NDArray[np.float32] = flat @ flat.T
    return sums if residual[rows[0]] > 0 else np.negative(sums, out=sums)


def best_subset(fit: Fit, terms: list[Term], parallel_map: ParallelMap) -> list[Proposal]:
    """The subset, if any, in which rows that match are most clearly alike in what the fit leaves.

    This is the redundancy of Holstein & Kantz over its error, which assumes no form of the law.
    """
    rows = _some_rows(fit, np.flatnonzero(fit.sample.has([*fit.terms, *terms])), _SUBSET_ROWS)
    if rows.size < MIN_ROWS:
        return []
    values = np.array([fit.residuals[0, rows], *(fit.sample.term(t).values[rows] for t in terms)])
    ranks = [np.searchsorted(np.sort(column), column) / rows.size for column in values]
    table = Series.of({f"{bit:02}": column for bit, column in enumerate(ranks)})
    columns = RankedColumns(table, dict.fromkeys(table.names, 1.0), 0)
    counter = PairCounter(columns, [Term(name, 0) for name in table.names])
    chains = counter.chains([_MATCH], may_sample=False)
    counter.prepare(chains, parallel_map)
    counts = next(counter.counts(chains[0], parallel_map)).pairs

    chance = counts[1] / counts[0]
    expected = counts[::2] * chance
    z = (counts[1::2] - expected) / np.sqrt(expected * (1 - chance) + _SUPPORT)
    best = int(z.argmax())
    subset = tuple(term for bit, term in enumerate(terms) if best >> bit & 1)
    return [subset] if z[best] > _LEAST_Z else []


def _some_rows(fit: Fit, rows: Ints, most: int) -> Ints:
    return np.sort(np.random.default_rng(fit.sample.seed).permutation(rows)[:most])
