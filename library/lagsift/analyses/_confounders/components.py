"""Seasons and trends as functions of time, and their fit by least squares."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Floats, Ints

_PHASES = 1024
_TIMES = 8192
_MOST_PASSES = 20
_CONVERGED = 1e-3  # Of the residuals' size.


class Season(NamedTuple):
    period: float
    harmonics: int | None
    """None for a mean at each step of a whole period."""

    @property
    def parameters(self) -> int:
        return 2 * self.harmonics if self.harmonics else int(self.period) - 1

    def smoother(self, times: Ints) -> Callable[[Floats], Floats]:
        count = int(self.period) if self.period % 1 == 0 else _PHASES
        phases = np.rint(times * (count / self.period)).astype(np.int64) % count
        if self.harmonics is None:
            counts = np.maximum(np.bincount(phases), 1)
            return lambda values: (np.bincount(phases, values) / counts)[phases]
        turn = np.exp(2j * np.pi * np.arange(count) / count)
        waves = np.vander(turn, self.harmonics + 1, increasing=True)
        return _least_squares(phases, np.hstack([waves.real, waves.imag[:, 1:]]))


class Trend(NamedTuple):
    parameters: int

    def smoother(self, times: Ints) -> Callable[[Floats], Floats]:
        span = int(np.ptp(times)) + 1
        count = min(span, _TIMES)
        bins = (times - times.min()) * count // span
        return _least_squares(bins, trend_functions(count, self.parameters))


Component = Season | Trend


def trend_functions(length: int, count: int) -> Floats:
    """Times by a constant, a line, a parabola and then cosines (Eubank & Speckman, 1990)."""
    time = (np.arange(length) + 0.5) / length
    cosines = np.polynomial.chebyshev.chebvander(np.cos(np.pi * time), max(count - 2, 0))
    return np.hstack([np.vander(2 * time - 1, 3, increasing=True), cosines[:, 1:]])[:, : count + 1]


def fitted(values: Floats, smoothers: Sequence[Callable[[Floats], Floats]]) -> Floats:
    """Smoothers by values: each one's part of an additive model, by backfitting."""
    parts, left = np.zeros((len(smoothers), values.size)), values - values.mean()
    for _ in range(_MOST_PASSES):
        moved = 0.0
        for part, smooth in zip(parts, smoothers, strict=True):
            step = smooth(left)
            part += step
            left -= step
            moved += float(step @ step)
        if len(smoothers) < 2 or moved <= _CONVERGED**2 * (left @ left):
            break
    return parts


def _least_squares(bins: Ints, functions: Floats) -> Callable[[Floats], Floats]:
    """`functions` has a row for each bin, so the work hardly grows with their number."""
    size, count = functions.shape
    gram = functions.T * np.bincount(bins, minlength=size) @ functions
    inverse = np.linalg.inv(gram + 1e-11 * bins.size * np.eye(count))
    return lambda values: (functions @ (inverse @ (np.bincount(bins, values, size) @ functions)))[
        bins
    ]
