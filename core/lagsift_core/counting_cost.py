"""What pair counting costs: plans use it for their limit, and the counter to choose its path."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from lagsift_core.arrays import Floats
from lagsift_core.rows import Term
from lagsift_core.series import Series

MAX_BITS = 22
"""The widest pattern that is histogrammed."""
FAST_BITS = 16
"""The widest pattern that fits the narrow vector lanes, with its histogram in a core's cache."""

_PROBES = 256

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


def counting_seconds(
    series: Series,
    terms: Sequence[Term],
    rows: int,
    epsilons: Sequence[float],
    units: Mapping[str, float],
) -> float:
    """Roughly, one core's time to count every subset at every epsilon, on the quicker path."""
    pairs, bits = rows**2 / 2, len(terms)
    # Each unbroken run of offsets in a column needs one more bit for each row of a block.
    runs = sum(term.shifted(1) not in terms for term in terms)
    dense = pairs / (1 + max(FAST_BITS - bits, 0) // runs)
    sparse = np.zeros(len(epsilons))
    names = {term.column for term in terms}
    for name in names:
        column = series.column(name)
        ordered = np.sort(column[~np.isnan(column)])
        sparse += pairs * runs / len(names) * match_probability(ordered, epsilons, units[name])
    return float(sweep_seconds(np.minimum(sparse, dense), bits).sum())
