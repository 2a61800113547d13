"""Information against delay: its errors, maximum and first minimum (Fraser & Swinney, 1986)."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple, Self

import numpy as np

from lagsift.base.arrays import Bools, Floats
from lagsift.stats.blocks import block_variance

Verdict = Literal["maximum", "end_of_range", "no_information"]


class Estimate(NamedTuple):
    """One criterion at one delay: the mean of a term over all the rows, or over a sample."""

    sums: list[float]
    """For each block of time."""
    counts: list[float]
    """The terms in each of those sums."""
    row_count: int
    sampling_variance: float = 0.0
    """What the sample adds to the variance of the mean."""
    row_variance: float = 0.0
    """What the sample adds to the variance that the blocks show."""

    @classmethod
    def of(cls, by_block: Floats, by_leaf: Floats, row_count: int) -> Self:
        """Both hold counts, sums and sums of squares. The leaves are in the order of the tree."""
        counts, sums, squares = by_block
        if (size := counts.sum()) == row_count:
            return cls(sums.tolist(), counts.tolist(), row_count)
        mean, weight = sums.sum() / size, (1 - size / row_count) / size**2
        # The rows of a leaf are alike, which blocks of time cannot see. Each leaf was drawn from
        # its own stratum, so successive differences bound the sampling variance.
        between = np.square(np.diff(by_leaf[1] - mean * by_leaf[0])).sum() / 2
        row_variance = squares.sum() - size * mean**2
        return cls(
            sums.tolist(), counts.tolist(), row_count, weight * between, weight * row_variance
        )


class Curve:
    """One criterion at one dimension, from sums over the same blocks of time at every delay."""

    def __init__(self, estimates: Sequence[Estimate], chance_variance: float) -> None:
        """`chance_variance` is that of a single row."""
        sums, counts, rows, self._sampling, self._row_variance = map(
            np.array, zip(*estimates, strict=True)
        )
        self.row_counts, sizes = rows, counts.sum(axis=1)
        self.values: Floats = sums.sum(axis=1) / sizes
        self._shares = sizes / rows
        self._influence = (sums - self.values[:, None] * counts) / sizes[:, None]
        self.errors = self._errors(self._influence, self._sampling, self._row_variance)
        self.chance_errors: Floats = np.sqrt(chance_variance / rows + self._sampling)
        # Bonferroni's critical value: by chance, one curve in twenty has a point this far up.
        self._critical = NormalDist().inv_cdf(1 - 0.05 / len(rows))
        self._informative = np.any(self.values > self._critical * self.chance_errors)
        self.highest = int(self.values.argmax())

    def _errors(self, influence: Floats, sampling: Floats, row_variance: Floats) -> Floats:
        """The series' own error, as all its rows would show it, and that of the sample."""
        shown = block_variance(influence.T)
        own = np.maximum(shown - row_variance, self._shares * shown)
        # A row counts twice, in its own term and as a neighbour in others, and blocks see only
        # the first. Without the factor, errors are a quarter below the spread over realisations.
        errors: Floats = np.sqrt(2 * own + sampling)
        return errors

    def within_error(self, point: int) -> Bools:
        """Which points are within error of this one, in a comparison paired by blocks."""
        errors = self._errors(
            self._influence - self._influence[point],
            self._sampling + self._sampling[point],
            self._row_variance + self._row_variance[point],
        )
        within_error: Bools = np.abs(self.values - self.values[point]) <= self._critical * errors
        return within_error

    def verdict(self) -> Verdict:
        if not self._informative:
            return "no_information"
        within_error = self.within_error(self.highest)
        rises_and_stays = not within_error[0] and within_error[self.highest :].all()
        return (
            "end_of_range"
            if rises_and_stays or self.highest == within_error.size - 1
            else "maximum"
        )

    def first_minimum(self) -> int | None:
        """The first low from which the curve rises by more than its error before it goes lower."""
        if not self._informative:
            return None
        lows = np.flatnonzero(self.values == np.minimum.accumulate(self.values)).tolist()
        for low, next_low in zip(lows, [*lows[1:], self.values.size], strict=True):
            if next_low > low + 1 and not self.within_error(low)[low:next_low].all():
                return int(low)
        return None
