"""What pair counting costs: plans use it for their limit, and the counter to choose its path."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from lagsift_core.arrays import Floats
from lagsift_core.rows import Term

MAX_BITS = 22
"""The widest pattern that is histogrammed."""
FAST_BITS = 16
"""The widest pattern that fits the narrow vector lanes, with its histogram in a core's cache."""

_PROBES = 256
_USUAL_EPSILONS = 40
_MOST_VISITS, _FEWEST_VISITS = 8e8, 2e8  # At each epsilon.
_VISITS_FOR_A_ROW = 600
_ALWAYS_EXACT = 50_000  # The papers' longest series.

Amount = TypeVar("Amount", float, Floats)


def sweep_seconds(visits: Amount, bits: int) -> Amount:
    """Roughly, one core's time to histogram and transform the patterns of so many pairs."""
    per_visit = 0.5e-9 if bits <= FAST_BITS else 0.9e-9 * 1.25 ** (bits - FAST_BITS - 1)
    return 2e-5 + visits * per_visit + 8e-9 * (1 << bits)


def match_probability(ordered: Floats, epsilons: Sequence[float], unit: float) -> Floats:
    """Roughly, the share of all pairs of these sorted values that match at each epsilon."""
    probes = ordered[:: max(ordered.size // _PROBES, 1)]
    reach = np.array([[epsilon * unit] for epsilon in epsilons])
    first = np.searchsorted(ordered, probes - reach)
    end = np.searchsorted(ordered, probes + reach, side="right")
    share: Floats = (end - first).mean(axis=1) / ordered.size
    return share


def path_visits(
    terms: Sequence[Term], rows: int, probability: Mapping[str, Floats]
) -> tuple[float, Floats]:
    """Roughly, the pairs that the dense path visits, and that the sparse does at each epsilon."""
    # Anchors that lie close together share a sweep.
    share = np.sum([probability[term.column] for term in _heads(terms, FAST_BITS // 3)], axis=0)
    return _dense_visits(terms, rows), rows**2 / 2 * share


def visit_cap(terms: Sequence[Term], rows: int, visits: Floats) -> float:
    """The most visits at one epsilon under `pairs: auto`, given what every pair would take."""
    # Handling a row takes as long as some visits do, and comes out of the same time.
    each = max(_MOST_VISITS - _VISITS_FOR_A_ROW * rows, _FEWEST_VISITS)
    budget = _USUAL_EPSILONS * max(each, _dense_visits(terms, _ALWAYS_EXACT))
    return math.inf if visits.sum() <= budget else budget / min(visits.size, _USUAL_EPSILONS)


def _heads(terms: Sequence[Term], reach: int) -> list[Term]:
    """The terms with no other of their column up to `reach` steps after them."""
    return [t for t in terms if not any(t.shifted(k + 1) in terms for k in range(reach))]


def _dense_visits(terms: Sequence[Term], rows: int) -> float:
    """Each unbroken run of offsets needs one more bit for each further row of a block."""
    return rows**2 / 2 / (1 + max(FAST_BITS - len(terms), 0) // len(_heads(terms, 1)))
