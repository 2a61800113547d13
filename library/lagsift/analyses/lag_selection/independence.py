"""A test of conditional independence: does one more term say anything that a fit does not?

It is the weighted generalised covariance measure (Shah & Peters, 2020; Scheidegger, Hörrmann &
Bühlmann, 2022). A test function is a basis function of the term, alone or times a product of the
fit. Its residuals are correlated with those of the target's mean and spread, so only the product
of two errors of fit can bias the test. It departs from theirs in that the variance allows for
autocorrelation, unit roots and groups that share times, and that nearest neighbours estimate the
bias from lack of fit.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import erfc

from lagsift.analyses.lag_selection.basis import DEGREES
from lagsift.analyses.lag_selection.peaks import coincidence_p_value
from lagsift.analyses.lag_selection.regression import Fit
from lagsift.analyses.lag_selection.sample import drift_share
from lagsift.analyses.plan import MIN_ROWS
from lagsift.base.arrays import Floats, Ints
from lagsift.series.rows import Term
from lagsift.stats.blocks import BLOCKS, block_variance

_FUNCTIONS = 24
_FUNCTIONS_FOR_EACH_TERM = 8
_ROWS_FOR_EACH_FUNCTION = 10
_SHARES = np.array([[0.7], [0.3]])  # Of the test's level, for the mean and for the spread.
_BIAS_FACTOR = 2.0  # Neighbours are not equal, and may show only half of the lack of fit.
_UNIT_ROOT_INFLATION = 6.0  # From simulations of independent walks, summed once and twice.
_DECISIVE = 0.98  # A term that explains this share of what is left is not mending lack of fit.
_NOTABLE = 2.5
_TINY = 1e-12


class Dependence(NamedTuple):
    p_values: tuple[float, float]
    """Of the mean and of the spread. Each allows for all the test functions, and for the other."""
    gain: float
    """Roughly, the information that the term would add."""
    size: int
    """How many rows have the term and the fit's."""
    functions: int = 0
    """How many test functions there were."""

    @property
    def p_value(self) -> float:
        return min(self.p_values)


def independence_test(fit: Fit, term: Term, level: float) -> Dependence:
    """A p-value above `level` may be too low: it is not corrected for lack of fit."""
    present, _, basis, _ = fit.sample.term(term)
    lacking = np.flatnonzero(fit.usable & ~(fit.unclipped & present))
    size = fit.size - lacking.size
    if fit.exact or size < max(MIN_ROWS, 2 * len(fit.design)):
        return Dependence((1.0, 1.0), 0.0, size)

    count = min(
        _FUNCTIONS_FOR_EACH_TERM * (1 + len(fit.terms)), _FUNCTIONS, size // _ROWS_FOR_EACH_FUNCTION
    )
    products, degrees, complexity = _simplest_functions(fit, count)
    functions = np.empty((count, present.size))
    for function, product, degree in zip(functions, products, degrees, strict=True):
        np.multiply(fit.design[product], basis[degree], out=function)
    functions[:, lacking] = 0.0
    functions = fit.residualise(functions, lacking)

    gram = functions @ functions.T + _TINY * size * np.eye(count)
    sums, errors = _covariances(fit, functions, gram.diagonal())
    shares = _SHARES * complexity**-2.0 / np.sum(complexity**-2.0)
    z = np.abs(sums) / errors
    fitted = np.sum(sums * np.linalg.solve(gram, sums.T).T, axis=1) / size
    explained = fitted - count / size
    gain = -math.log1p(-min(explained.max(), _DECISIVE)) / 2
    decisive = fitted[0] * size >= _DECISIVE * np.sum(fit.residuals[0] ** 2)
    if not decisive and min(_p_values(z, shares)) <= level:
        # Neighbours share the lack of fit, but not a new term's effect. So unless the term explains
        # more than all the lack of fit, its covariance with the neighbour's residual is bias.
        z_of_neighbours = np.sign(sums) * (fit.neighbour_residuals @ functions.T) / errors
        bias = _BIAS_FACTOR * np.maximum(z_of_neighbours - 1, 0)
        z = np.maximum(z - bias * (explained < fit.lack_of_fit)[:, None], 0)
    mean, spread = _p_values(z, shares)
    if (onsets := fit.sample.onsets.get(term.column)) is not None:
        rows = fit.usable & present
        begins = onsets[fit.sample.rows[rows] + term.offset]
        mean = min(2 * min(mean, coincidence_p_value(begins, fit.far_off[rows])), 1)
    return Dependence((mean, spread), gain, size, count)


def _simplest_functions(fit: Fit, count: int) -> tuple[Ints, Ints, Ints]:
    """For each test function: which product, which degree, and their complexity together."""
    complexity = np.outer(fit.complexity, np.arange(DEGREES) + 2)
    simplest = np.argsort(complexity, axis=None, kind="stable")[:count]
    return simplest // DEGREES, simplest % DEGREES, complexity.ravel()[simplest]


def _covariances(fit: Fit, functions: Floats, norms: Floats) -> tuple[Floats, Floats]:
    """Residuals by test functions: the sums of their products, and the standard errors of those."""
    products = _in_blocks(fit.residuals, functions)
    squares = _in_blocks(np.vstack([fit.usable, fit.residuals**2]), functions**2)
    sums = products.sum(axis=0)
    # `norms` holds for noise of one size, even where events are rare; the other where it varies.
    by_row = np.maximum(norms, squares[:, 1:].sum(axis=0) - sums**2 / fit.size)
    by_row /= 1 - fit.sample.spent
    # Clustering is costly, and cannot change the verdict on a term that is far from significant.
    if np.max(sums**2 / by_row) > _NOTABLE**2:
        by_row *= [fit.sample.clusters.design_effects(own, functions) for own in fit.residuals]
    by_block = block_variance(products - sums / norms * squares[:, :1], prewhiten=True)
    # An effect that comes and goes also makes the blocks differ, and does not weaken the evidence.
    variances = np.maximum(by_row, np.minimum(by_block, by_row * fit.spectral_peaks[:, None]))
    # Where the terms and the test function both drift, the tails are Dickey and Fuller's.
    variances *= 1 + _UNIT_ROOT_INFLATION * fit.drift_share**2 * drift_share(functions)
    return sums, np.sqrt(variances)


def _in_blocks(left: Floats, right: Floats) -> Floats:
    """Blocks by `left` by `right`: the sums of their products."""
    left, right = (signals.reshape(len(signals), BLOCKS, -1) for signals in (left, right))
    return left.transpose(1, 0, 2) @ right.transpose(1, 2, 0)


def _p_values(z: Floats, shares: Floats) -> tuple[float, float]:
    """Bonferroni's, with the simpler functions given the larger shares."""
    tails = erfc(z / math.sqrt(2))
    mean, spread = np.min(tails / shares, axis=1, initial=1.0).tolist()
    return mean, spread
