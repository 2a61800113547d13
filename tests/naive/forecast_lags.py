"""Lagged values, maps and gap filling, the slow way."""

import numpy as np


def term_value(column, offset, origin, start, ahead):
    timeline = [column[start]] * len(column) + [*column[start : origin + 1]]
    return ahead[offset - 1] if offset > 0 else timeline[offset - 1]


def filled_group(values, constant, weights, block):
    leading = int(np.isnan(values).cumprod().sum())
    known, later = list(values[leading : leading + 1]), values[leading + 1 :]
    for first in range(0, later.size, block):
        past = ([known[0]] * len(weights) + known)[-len(weights) :]
        window = np.append(past, later[first : first + 2 * block])[::-1].copy()
        if np.isnan(window).any():
            window[np.isnan(window)] = bridged(window, constant, weights)
        known += window[::-1][len(weights) :][:block].tolist()
    return [0.0] * leading + known


def bridged(window, constant, weights):
    """The likeliest values of the gaps of a window that runs back in time."""
    gaps, equations = np.isnan(window), np.zeros((window.size - weights.size, window.size))
    for lag, equation in enumerate(equations):
        equation[lag : lag + 1 + weights.size] = [1, *-weights]
    inverse = np.linalg.pinv(equations[:, gaps])
    return inverse @ (constant - equations[:, ~gaps] @ window[~gaps])


def rational_quadratic(point, centre):
    return (1 + np.sum((point - centre) ** 2) / 16) ** -8


def iterated_map(past, offsets, regressors, projection, centres, coefficients, limits, horizon):
    """`regressors` has a row for each step ahead, and `coefficients` one for each output."""
    values = list(past)
    while (done := len(values) - len(past)) < horizon:
        terms = np.array([values[offset - 1] for offset in offsets])
        kernels = [rational_quadratic(projection @ terms, centre) for centre in centres]
        values += np.clip(coefficients @ [1, *terms, *regressors[done], *kernels], *limits).tolist()
    return values[len(past) :][:horizon]
