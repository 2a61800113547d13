"""Rows of different groups at the same time, which are not independent evidence."""

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.series.series import Series

_ENOUGH_TIMES = 30  # Cluster-robust variances are too noisy with fewer (Cameron & Miller, 2015).
_SPARSEST = 4  # Times for each step.


def common_times(series: Series) -> Ints:
    """Each step's time, from 0. Separate trials, and groups far apart, all start together."""
    lengths, firsts = np.diff(series.group_bounds), series.group_bounds[:-1]
    starts = series.shared_clock
    if starts is not None and starts.max() <= _SPARSEST * series.length:
        firsts = firsts - starts
    return np.arange(series.length) - np.repeat(firsts, lengths)


class Clusters:
    """Rows, clustered by their times. Signals may have more rows at their end, which are 0."""

    def __init__(self, times: Ints) -> None:
        self._order = np.argsort(times, kind="stable")
        self._starts = np.flatnonzero(np.diff(times[self._order], prepend=-1))
        sizes = np.diff(self._starts, append=times.size)
        self._others = sizes @ sizes / times.size - 1

    def design_effects(self, residuals: Floats, functions: Floats) -> Floats:
        """The variance of each function's product with the residuals, over that of lone rows.

        It is the larger of Moulton's (1986) factor, which is steady but takes all the groups to be
        equally correlated, and the cluster-robust estimate of Liang & Zeger (1986).
        """
        if not self._others:
            return np.ones(functions.shape[:-1])
        effects: Floats = (
            1 + np.maximum(self._excess(residuals), 0) * self._excess(functions) / self._others
        )
        if self._starts.size >= _ENOUGH_TIMES:
            # The function's own effect is taken out, or it would count as variance.
            slopes = functions @ residuals / (np.sum(functions**2, axis=-1) + 1e-12)
            products = functions * (residuals - slopes[..., None] * functions)
            effects = np.maximum(effects, 1 + self._excess(products))
        return effects.clip(min=1)

    def _excess(self, signals: Floats) -> Floats:
        """The intraclass correlation, times the number of other rows in a cluster."""
        sums = np.add.reduceat(signals[..., self._order], self._starts, axis=-1)
        excess: Floats = np.sum(sums**2, axis=-1) / (np.sum(signals**2, axis=-1) + 1e-12) - 1
        return excess
