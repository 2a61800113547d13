"""Missing values, as an autoregression sees them from the values on both sides."""

import math

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import inline, kernel


@kernel
def bridge(windows: Floats, coefficients: Floats, shocks: Floats, lags: int) -> Floats:
    """Windows by draws by the latest `lags` values, with none missing.

    A window runs back in time, and its oldest values, one for each weight, are all there. The
    coefficients are the constant, then the weights of offsets 0, -1 and so on. With no shocks, the
    gaps get the values that give the least sum of squared misses. Independent shocks of the size of
    a miss, the n-th row for the n-th gap, make that a draw from their distribution.
    """
    found = np.empty((len(windows), shocks.shape[1], lags))
    for row in range(len(windows)):
        gaps = np.flatnonzero(np.isnan(windows[row]))
        values = _solved(_triangle(windows[row], gaps, coefficients), shocks)
        for draw in range(shocks.shape[1]):
            for lag in range(lags):
                found[row, draw, lag] = windows[row, lag]
            for gap in range(gaps.size):
                if gaps[gap] < lags:
                    found[row, draw, gaps[gap]] = values[gap, draw]
    return found


@inline
def _triangle(window: Floats, gaps: Ints, coefficients: Floats) -> Floats:
    """The banded R of the least squares problem, each row from its diagonal, and last Q'b.

    It is built by Givens rotations, as the normal equations of a smooth series are singular.
    """
    order = coefficients.size - 1
    factor, equation = np.zeros((gaps.size, order + 2)), np.empty(order + 1)
    first, weights = 0, -coefficients
    weights[0] = 1.0
    for lag in range(window.size - order):
        if first < gaps.size and gaps[first] < lag:
            first += 1
        if first == gaps.size or gaps[first] > lag + order:
            continue
        count, rest = 0, coefficients[0]
        for back in range(order + 1):
            if np.isnan(window[lag + back]):
                equation[count], count = weights[back], count + 1
            else:
                rest -= weights[back] * window[lag + back]
        for i in range(count):
            own = factor[first + i]
            length = math.sqrt(own[0] ** 2 + equation[i] ** 2)
            if length > 0:
                cosine, sine = own[0] / length, equation[i] / length
                for j in range(count - i):
                    a, b = own[j], equation[i + j]
                    own[j], equation[i + j] = cosine * a + sine * b, cosine * b - sine * a
                own[-1], rest = cosine * own[-1] + sine * rest, cosine * rest - sine * own[-1]
    return factor


@inline
def _solved(factor: Floats, shocks: Floats) -> Floats:
    """Gaps by draws, by back substitution."""
    values = np.empty((len(factor), shocks.shape[1]))
    for gap in range(len(factor) - 1, -1, -1):
        for draw in range(shocks.shape[1]):
            values[gap, draw] = (factor[gap, -1] + shocks[gap, draw]) / factor[gap, 0]
        for apart in range(1, min(factor.shape[1] - 1, len(factor) - gap)):
            share = factor[gap, apart] / factor[gap, 0]
            for draw in range(shocks.shape[1]):
                values[gap, draw] -= share * values[gap + apart, draw]
    return values
