"""The basis functions of every column at every lag, and least squares on some of them."""

import math
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.linalg import lapack

from lagsift.analyses._confounders.anomalies import Anomalies
from lagsift.analyses._confounders.baselines import standardised
from lagsift.analyses._confounders.components import trend_functions
from lagsift.analyses.lag_selection.basis import Basis
from lagsift.analyses.network.plan import DEGREES
from lagsift.base.arrays import Bools, Floats
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import group_range
from lagsift.stats.clusters import Clusters, common_times

RIDGE = 1e-10

Terms = tuple[tuple[int, int], ...]
"""The column and the lag of each value on which some functions depend."""

_EXACT = 1e-4  # A residual below this many spreads is rounding.
_SLOWEST = 4  # These hold about 80% of the variance of a random walk.
_HUBER = 2.5  # In mean absolute residuals, as in lag selection.


class Design:
    """A row is the time of a target, and lag 0 is that time. A missing value's functions are 0."""

    def __init__(
        self,
        anomalies: Anomalies,
        history: int,
        size: int | None,
        seed: int,
        parallel_map: ParallelMap,
    ) -> None:
        series = anomalies.series
        self.spent = anomalies.parameters / series.length
        """The share of the degrees of freedom that went on seasons and trends."""
        rows = np.setdiff1d(np.arange(series.length), series.group_bounds, assume_unique=True)
        if size is not None:
            rows = np.sort(np.random.default_rng(seed).choice(rows, size, replace=False))
        self.rows, self.history = rows, history
        self.run = rows.size / (series.group_bounds.size - 1)
        """The mean number of rows in a group."""
        self.clusters = Clusters(common_times(series)[rows])
        steps = rows - np.arange(history + 1)[:, None]
        inside = steps >= group_range(series, rows)[0]
        needed, places = np.unique(steps * inside, return_inverse=True)

        shape = len(series.names), history + 1
        self.values = np.empty((*shape, rows.size))
        self.present = np.empty((*shape, rows.size), bool)
        self.functions = np.empty((*shape, DEGREES, rows.size))
        """Columns by lags by degrees by rows."""
        self.innovations = np.empty((len(series.names), DEGREES, rows.size))
        """The functions at lag 0, less what the column's own latest values say of them."""

        def fill(column: int) -> Basis:
            basis = Basis(standardised(series.values[column]), seed)
            values = basis.values[needed]
            self.present[column] = present = inside & ~np.isnan(values)[places]
            self.values[column] = np.nan_to_num(values)[places] * present
            functions = basis.at(np.nan_to_num(values))[:DEGREES]
            self.functions[column] = (functions[:, places] * present).swapaxes(0, 1)
            now, past = self.functions[column, 0], self.functions[column, 1:4, 0] * present[0]
            self.innovations[column] = now - now @ past.T @ np.linalg.pinv(past @ past.T) @ past
            return basis

        self._bases = [*parallel_map(fill, range(len(series.names)))]
        self.norms = np.vecdot(self.functions, self.functions)
        self._slowest = np.linalg.qr(trend_functions(rows.size, _SLOWEST))[0][:, 1:]
        self._reach = rows - group_range(series, rows)[0]
        self._steps, self._anomalies, self._seed = steps * inside, anomalies, seed
        self._kept: dict[tuple[int, int], Floats] = {}
        self._originals: dict[int, Basis] = {}

    def lagged(self, sources: list[int], target: int) -> Floats:
        """Sources by lags from 1: their functions, then their product with the target at lag 1."""
        functions = np.empty((len(sources), self.history, DEGREES + 1, self.rows.size))
        for own, source in zip(functions, sources, strict=True):
            own[:, :-1] = self.functions[source, 1:]
        np.multiply(functions[:, :, 0], self.functions[target, 1, 0], out=functions[:, :, -1])
        return functions

    def beyond_history(self, column: int, lag: int) -> Floats:
        values = self._bases[column].values[np.maximum(self.rows - lag, 0)]
        functions: Floats = np.nan_to_num(values * (self._reach >= lag))[None]
        return functions

    def drift_share(self, functions: Floats) -> Floats:
        """Of functions of length 1: the share of their variance in the slowest changes."""
        parts = functions @ self._slowest
        shares: Floats = np.vecdot(parts, parts) - _SLOWEST / self.rows.size
        return shares.clip(min=0)

    def all_degrees(self, column: int, lag: int) -> Floats:
        """With the higher degrees that `functions` lacks."""
        if (functions := self._kept.get((column, lag))) is None:
            functions = self._bases[column].at(self.values[column, lag])
            if len(self._kept) * functions.size < self.functions.size:
                self._kept[column, lag] = functions
        return functions

    def with_seasons(self, column: int, lag: int, target: int) -> Floats:
        """For a law that acts on a column's own values, and not on what season and trend leave.

        These are the functions of those values, and the part that was taken out of the target.
        """
        basis, original = self._original(column), self._original(target).values[self.rows]
        anomaly = self._anomalies.series.values[target, self.rows]
        functions = basis.at(np.nan_to_num(basis.values[self._steps[lag]]))
        return np.vstack([np.nan_to_num(original - anomaly), functions])

    def _original(self, column: int) -> Basis:
        if column not in self._originals:
            values = standardised(self._anomalies.levelled.values[column])
            self._originals[column] = Basis(values, self._seed)
        return self._originals[column]


class Regression:
    """Huber's regression of one column, on the rows that have all its regressors."""

    def __init__(
        self,
        design: Design,
        target: int,
        regressors: dict[Terms, Floats],
        rows: Bools | None = None,
    ) -> None:
        self.design, self.target, self.regressors = design, target, regressors
        self.rows = design.present[target, 0] & (True if rows is None else rows)
        for column, lag in chain(*regressors):
            if lag <= design.history:
                self.rows &= design.present[column, lag]
        self.size = int(np.count_nonzero(self.rows))
        functions = np.vstack([self.rows, *regressors.values()]) * self.rows
        gram = functions @ functions.T + RIDGE * self.rows.size * np.eye(len(functions))
        self.orthonormal: Floats = (
            lapack.dtrtri(np.linalg.cholesky(gram), lower=True)[0] @ functions
        )
        self.freedom = self.size * (1 - design.spent) - len(functions)

        errors = bounded = self.residualise(design.values[target, 0])
        self.exact = errors @ errors <= _EXACT**2 * self.size
        for _ in range(2):
            bound = _HUBER * np.abs(errors).sum() / max(self.size, 1)
            clipped = np.minimum(np.maximum(errors, -bound), bound)
            bounded = self.residualise(clipped)
            errors = errors - clipped + bounded
        self.residuals: Floats = bounded * (0 if self.exact else (bounded @ bounded) ** -0.5)
        """Bounded, and of length 1; or 0 where nothing is left to explain."""

    def plus(self, regressors: dict[Terms, Floats]) -> "Regression":
        return Regression(self.design, self.target, self.regressors | regressors)

    def residualise(self, functions: Floats) -> Floats:
        left: Floats = functions @ self.orthonormal.T @ self.orthonormal
        np.subtract(functions, left, out=left)
        return left if self.size == self.rows.size else np.multiply(left, self.rows, out=left)

    @cached_property
    def design_effects(self) -> Floats:
        """For each column, roughly how much groups that share times inflate its variances."""
        return self.design.clusters.design_effects(self.residuals, self.design.innovations[:, 0])

    @cached_property
    def autocorrelations(self) -> Floats:
        """Of the residuals, circular: those that stand out of their noise, and 0 for the rest."""
        length = self.rows.size
        correlations = np.fft.irfft(np.abs(np.fft.rfft(self.residuals)) ** 2, length)
        clear = correlations**2 * self.size > 2 * math.log(length) + 2
        # Longer lags would pair the rows of different groups.
        lags = np.minimum(np.arange(length), np.arange(length, 0, -1))
        return np.where(clear & (lags > 0) & (lags <= self.design.run / 2), correlations, 0.0)
