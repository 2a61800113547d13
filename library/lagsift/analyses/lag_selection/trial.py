"""Does one more term say anything of the target that a fit does not know already?

A probe is a curve of the term, alone or times a product of the fit. Each probe, less what the fit
explains of it, is correlated with what the fit leaves of the mean and of the spread. Both sides are
residuals, so only the product of two misfits can bias the test.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import erfc

from lagsift.analyses.lag_selection.curves import DEGREES
from lagsift.analyses.lag_selection.fit import Fit
from lagsift.analyses.lag_selection.sample import wandering
from lagsift.analyses.plan import MIN_ROWS
from lagsift.base.arrays import Floats, Ints
from lagsift.series.rows import Term
from lagsift.stats.blocks import BLOCKS, block_variance

_PROBES = 24
_PROBES_FOR_EACH_TERM = 8
_ROWS_FOR_EACH_PROBE = 10
_SHARES = np.array([[0.7], [0.3]])  # Of the test's level, for the mean and for the spread.
_TWIN_DOUBT = 2.0  # Twins are not equal, and may show only half of a misfit.
_WANDERING_DOUBT = 6.0  # From simulations of independent walks, summed once and twice.
_DECISIVE = 0.98  # A term that explains this share of what is left does more than patch a misfit.
_TINY = 1e-12


class Trial(NamedTuple):
    p_values: tuple[float, float]
    """Of the mean and of the spread. Each allows for all the probes, and for the other."""
    gain: float
    """Roughly, the information that the term would add."""
    size: int
    """How many rows have the term and the fit's."""

    @property
    def p_value(self) -> float:
        return min(self.p_values)


def try_term(fit: Fit, term: Term, level: float) -> Trial:
    """A p-value above `level` may be too low: it is not checked against the twins."""
    present, _, curves, _ = fit.sample.term(term)
    lacking = np.flatnonzero(fit.usable & ~(fit.trusted & present))
    size = fit.size - lacking.size
    if fit.exact or size < max(MIN_ROWS, 2 * len(fit.design)):
        return Trial((1.0, 1.0), 0.0, size)

    count = min(_PROBES_FOR_EACH_TERM * (1 + len(fit.terms)), _PROBES, size // _ROWS_FOR_EACH_PROBE)
    products, degrees, complexity = _plainest_probes(fit, count)
    probes = np.empty((count, present.size))
    for probe, product, degree in zip(probes, products, degrees, strict=True):
        np.multiply(fit.design[product], curves[degree], out=probe)
    probes[:, lacking] = 0.0
    probes = fit.unexplained(probes, lacking)

    gram = probes @ probes.T + _TINY * size * np.eye(count)
    sums, errors = _covariances(fit, probes, gram.diagonal())
    shares = _SHARES * complexity**-2.0 / np.sum(complexity**-2.0)
    z = np.abs(sums) / errors
    fitted = np.sum(sums * np.linalg.solve(gram, sums.T).T, axis=1) / size
    explained = fitted - count / size
    gain = -math.log1p(-min(explained.max(), _DECISIVE)) / 2
    decisive = fitted[0] * size >= _DECISIVE * np.sum(fit.responses[0] ** 2)
    if not decisive and min(_p_values(z, shares)) <= level:
        # Twins share the fit's misfit, but not a new term's effect. So unless the term explains
        # more than the whole misfit, what a probe says of the twin's response counts against it.
        echo = np.sign(sums) * (fit.twin_responses @ probes.T) / errors
        doubt = _TWIN_DOUBT * np.maximum(echo - 1, 0) * (explained < fit.misfit)[:, None]
        z = np.maximum(z - doubt, 0)
    return Trial(_p_values(z, shares), gain, size)


def _plainest_probes(fit: Fit, count: int) -> tuple[Ints, Ints, Ints]:
    """For each probe: which product, which curve, and their complexity together."""
    complexity = np.outer(fit.complexity, np.arange(DEGREES) + 2)
    plainest = np.argsort(complexity, axis=None, kind="stable")[:count]
    return plainest // DEGREES, plainest % DEGREES, complexity.ravel()[plainest]


def _covariances(fit: Fit, probes: Floats, norms: Floats) -> tuple[Floats, Floats]:
    """Responses by probes: the sums of their products, and the standard errors of those."""
    products = _in_blocks(fit.responses, probes)
    squares = _in_blocks(np.vstack([fit.usable, fit.responses**2]), probes**2)
    sums = products.sum(axis=0)
    # `norms` holds for noise of one size, even where events are rare; the other where it varies.
    by_row = np.maximum(norms, squares[:, 1:].sum(axis=0) - sums**2 / fit.size)
    by_block = block_variance(products - sums / norms * squares[:, :1], prewhiten=True)
    # An effect that comes and goes also makes the blocks differ, and is no reason for doubt.
    variances = np.maximum(by_row, np.minimum(by_block, by_row * fit.persistence[:, None]))
    # Beside terms that wander, a probe that wanders too has Dickey and Fuller's wider tails.
    variances *= 1 + _WANDERING_DOUBT * fit.wandering**2 * wandering(probes)
    return sums, np.sqrt(variances)


def _in_blocks(left: Floats, right: Floats) -> Floats:
    """Blocks by `left` by `right`: the sums of their products."""
    left, right = (signals.reshape(len(signals), BLOCKS, -1) for signals in (left, right))
    return left.transpose(1, 0, 2) @ right.transpose(1, 2, 0)


def _p_values(z: Floats, shares: Floats) -> tuple[float, float]:
    """Bonferroni's, with the plainer probes given the larger shares."""
    tails = erfc(z / math.sqrt(2))
    mean, spread = np.min(tails / shares, axis=1, initial=1.0).tolist()
    return mean, spread
