"""Reading information against delay: its errors, its maximum and its first minimum."""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np

from lagsift_core.arrays import Bools, Floats

Verdict = Literal["maximum", "end_of_range", "no_information"]


class Curve:
    """One criterion at one dimension, from sums over the same blocks of time at every delay."""

    def __init__(self, sums: Floats, counts: Floats, chance_variance: float) -> None:
        """`sums` and `counts` are delays by blocks; `chance_variance` is that of a single row."""
        self.row_counts = rows = counts.sum(axis=1)
        self.values: Floats = sums.sum(axis=1) / rows
        # A row counts twice, in its own term and as a neighbour in others, and blocks see only
        # the first. Without the factor, errors are a quarter below the spread over realisations.
        self._influence = math.sqrt(2) * (sums - self.values[:, None] * counts) / rows[:, None]
        self.errors: Floats = np.linalg.norm(self._influence, axis=1)
        self.chance_errors: Floats = np.sqrt(chance_variance / rows)
        # In standard errors: one curve in twenty has a point this far up by luck.
        self._beyond_luck = NormalDist().inv_cdf(1 - 0.05 / len(rows))
        self._informative = np.any(self.values > self._beyond_luck * self.chance_errors)
        self.highest = int(self.values.argmax())

    def like(self, point: int) -> Bools:
        """Which points are within error of this one, in a comparison paired by blocks."""
        errors = np.linalg.norm(self._influence - self._influence[point], axis=1)
        like: Bools = np.abs(self.values - self.values[point]) <= self._beyond_luck * errors
        return like

    def verdict(self) -> Verdict:
        if not self._informative:
            return "no_information"
        like = self.like(self.highest)
        rises_and_stays = not like[0] and like[self.highest :].all()
        return "end_of_range" if rises_and_stays or self.highest == like.size - 1 else "maximum"

    def first_minimum(self) -> int | None:
        """The first low from which the curve rises by more than its error before it goes lower."""
        if not self._informative:
            return None
        lows = np.flatnonzero(self.values == np.minimum.accumulate(self.values)).tolist()
        for low, next_low in zip(lows, [*lows[1:], self.values.size], strict=True):
            if next_low > low + 1 and not self.like(low)[low:next_low].all():
                return int(low)
        return None
