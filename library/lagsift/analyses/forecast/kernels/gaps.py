"""Missing values, as an autoregression sees them from both sides."""

import math

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import inline, kernel

BLOCK = 24


@kernel
def fill_gaps(values: Floats, bounds: Ints, coefficients: Floats, limit: float) -> None:
    """`interpolate` each block of steps from its past and the next block, within `limit` of 0.

    So no gap depends on a value two blocks later. From the past alone, the errors of a smooth
    series' gaps would feed on each other. Before a group's first value, gaps are 0.
    """
    for group in range(bounds.size - 1):
        start, end = bounds[group], bounds[group + 1]
        while start < end and np.isnan(values[start]):
            values[start], start = 0.0, start + 1
        for first in range(start + 1, end, BLOCK):
            gaps = first + np.flatnonzero(np.isnan(values[first : min(first + BLOCK, end)]))
            if gaps.size:
                last = min(first + 2 * BLOCK, end) - 1
                windows = np.empty((1, last - first + coefficients.size))
                for lag in range(windows.size):
                    windows[0, lag] = values[max(last - lag, start)]
                interpolate(windows, coefficients)
                for gap in gaps:
                    values[gap] = min(max(windows[0, last - gap], -limit), limit)


@kernel
def interpolate(windows: Floats, coefficients: Floats) -> None:
    """Give the gaps the values with the least sum of squared residuals (Janssen et al., 1986).

    A window runs back in time, and its oldest values, one for each weight, are all there. The
    coefficients are the constant, then the weights of offsets 0, -1 and so on.
    """
    for window in windows:
        gaps = np.flatnonzero(np.isnan(window))
        factor = _triangle(window, gaps, coefficients)
        for gap in range(gaps.size - 1, -1, -1):
            rest = factor[gap, -1]
            for apart in range(1, min(factor.shape[1] - 1, gaps.size - gap)):
                rest -= factor[gap, apart] * window[gaps[gap + apart]]
            window[gaps[gap]] = rest / factor[gap, 0]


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
