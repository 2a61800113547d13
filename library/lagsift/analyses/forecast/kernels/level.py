"""Tells level shifts, outliers and passing excursions apart, by what follows a jump."""

from typing import NamedTuple

import numpy as np

from lagsift.base.arrays import Floats
from lagsift.base.jit import inline, kernel

LATEST = 5
PROBATION = 20
"""For so many steps, a shift that comes after the known values can be withdrawn."""
PRECEDENT = 1.5
"""An excursion that has passed is a precedent for one of up to this many times its size."""


class Limits(NamedTuple):
    """How far a value, or a level, must move to be each of these."""

    jump: float
    shift: float
    outlier: float


@kernel
def departures(values: Floats) -> Floats:
    """From the sixth on: each value, less the median of the five before it."""
    found = np.empty(values.size - LATEST)
    for step in range(LATEST, values.size):
        found[step - LATEST] = values[step] - _median_before(values, step)
    return found


@kernel
def follow_level(
    values: Floats, innovations: Floats, known: int, window: int, limits: Limits
) -> Floats:
    """Each step's sum of level shifts so far, or NaN at an outlier.

    A jump must show in an autoregression's `innovations` too, as a smooth rise does not. It is
    judged by up to `window` values on each side, and may look ahead only among the first `known`;
    a later jump is judged anew at each step.
    """
    shifts, adjusted = np.zeros(values.size), values.copy()
    passed, far = np.zeros(window + 1), np.zeros(3)  # Earlier excursions by length, and outliers.
    total, start, jump, before, outlier_at = 0.0, -1, 0.0, 0.0, -1
    for step in range(LATEST, values.size):
        expected, size, is_outlier = _median_before(adjusted, step), 0.0, False
        move = values[step] - total - expected
        # An outlier spoils the innovations that follow it.
        is_sudden = innovations[step] / move > 0.5 or step - outlier_at <= LATEST
        if start < 0 and abs(move) > limits.jump and is_sudden:
            start, jump, before = step, move, np.median(adjusted[max(step - window, 0) : step])
        if start >= 0:
            after = values[start : min(max(step + 1, known), start + window)] - total - before
            run, size = _excursion(after)
            lasts = run == after.size
            if not lasts:
                passed[: run + 1] = np.maximum(passed[: run + 1], abs(size))
            # A shift is abrupt, and has lasted twice as long as any excursion like it.
            least = max(limits.shift, PRECEDENT * passed[(run + 1) // 2], 2 * abs(size - jump))
            size = size if lasts and run > 1 and abs(size) > least else 0.0
            away = min(abs(move), abs(after[step - start]))
            if not size and run <= 2 and away > max(limits.outlier, 2 * far.min()):
                is_outlier, outlier_at, far[far.argmin()] = True, step, away
            if step < known or not lasts or run == PROBATION:
                total, size, start = total + size, 0.0, -1
        shifts[step] = np.nan if is_outlier else total + size
        adjusted[step] = expected if is_outlier else values[step] - total - size
    return shifts


@inline
def _excursion(after: Floats) -> tuple[int, float]:
    """How many values stay away from 0, and their median. Two in a row must return to end it."""
    run, side = 1, after[0]
    for place in range(1, after.size):
        if after[place] / side > 0.5:
            run = place + 1
            side += (after[place] - side) / run
        elif place > run:
            break
    return run + (1 < run == after.size - 1), float(np.median(after[:run]))


@inline
def _median_before(values: Floats, step: int) -> float:
    a, b, c, d = values[step - 5], values[step - 4], values[step - 3], values[step - 2]
    low, high = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
    return float(max(min(low, high), min(max(low, high), values[step - 1])))
