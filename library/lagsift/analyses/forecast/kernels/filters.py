"""Filters that run along a series. All of them pass over gaps."""

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import inline, kernel


@kernel
def moving_mean(values: Floats, width: int) -> Floats:
    """Centred; an even width halves its two ends. Near an end, the window stays inside."""
    size, reach = values.size, width // 2
    sums, counts, means = np.zeros(size + 1), np.zeros(size + 1), np.empty(size)
    for step in range(size):
        present = not np.isnan(values[step])
        sums[step + 1] = sums[step] + (values[step] if present else 0.0)
        counts[step + 1] = counts[step] + present
    for step in range(size):
        total = count = 0.0
        for start in step - reach, step + reach + 1 - width:
            first = max(min(start, size - width), 0)
            end = min(first + width, size)
            total, count = total + sums[end] - sums[first], count + counts[end] - counts[first]
        means[step] = total / count
    return means


@kernel
def moving_median(values: Floats, width: int) -> Floats:
    """Centred, and cut short at the ends. Of two middle values it takes the mean."""
    medians, window, count = np.empty(values.size), np.empty(width + 2), 0
    reach = width // 2
    for step in range(-reach, values.size):
        leaving = values[step - reach - 1] if step > reach else np.nan
        entering = values[step + reach] if step + reach < values.size else np.nan
        if not np.isnan(leaving):
            count -= 1
            for place in range(count):
                window[place] = window[place + (window[place] >= leaving)]
        if not np.isnan(entering):
            place, count = count, count + 1
            while place and window[place - 1] > entering:
                window[place], place = window[place - 1], place - 1
            window[place] = entering
        if step >= 0:
            medians[step] = (window[(count - 1) // 2] + window[count // 2]) / 2 if count else np.nan
    return medians


@kernel
def phase_squares(values: Floats, phases: Ints) -> tuple[float, float, float]:
    """Analysis of covariance: a mean for each phase, beside one line through all the values.

    Gives the sum of squares that the phases explain, the residual one, and the number of phases.
    """
    columns, table = _columns(values), np.zeros((3, phases.max() + 1))
    for column in range(3):
        for step in range(values.size):
            table[column, phases[step]] += columns[column, step]
    return _squares(table, columns @ columns.T)


@kernel
def folded_squares(values: Floats, periods: Ints) -> Floats:
    """The `phase_squares` of each period, as columns."""
    columns, found = _columns(values), np.zeros((3, periods.size))
    products = columns @ columns.T
    for place, period in enumerate(periods):
        table = np.zeros((3, period))
        for column in range(3):
            for first in range(0, values.size, period):
                totals, cycle = table[column], columns[column, first : first + period]
                for phase in range(cycle.size):
                    totals[phase] += cycle[phase]
        found[0, place], found[1, place], found[2, place] = _squares(table, products)
    return found


@inline
def _columns(values: Floats) -> Floats:
    """A constant, the step and the value; all 0 in a gap."""
    columns = np.zeros((3, values.size))
    for step, value in enumerate(values):
        if not np.isnan(value):
            columns[0, step], columns[1, step], columns[2, step] = 1.0, step, value
    return columns


@inline
def _squares(table: Floats, products: Floats) -> tuple[float, float, float]:
    """`table` sums the columns by phase. The first column of their `products` is one such sum."""
    residual, phases = _residual(table, products)
    return _residual(products[:, :1], products)[0] - residual, residual, phases


@inline
def _residual(table: Floats, products: Floats) -> tuple[float, float]:
    steps, cross, squares, phases = products[1, 1], products[1, 2], products[2, 2], 0.0
    for phase in range(table.shape[1]):
        count, step, value = table[0, phase], table[1, phase], table[2, phase]
        share = 1 / max(count, 1.0)
        steps, cross = steps - step * step * share, cross - step * value * share
        squares, phases = squares - value * value * share, phases + (count > 0)
    return squares - cross**2 / max(steps, 1.0), phases


@kernel
def smooth(
    values: Floats,
    parameters: Floats,
    period: int,
    row_weights: Floats,
    origins: Ints,
    horizon: int,
) -> tuple[Floats, Floats]:
    """Many exponential smoothers at once: their weighted squared errors, and one forecast.

    `parameters` has a column for each smoother: alpha, beta, gamma, the damping, the drift, the
    first level, and its weight in the forecast. That is origins by steps; the origins ascend.
    """
    alpha, beta, gamma, damping, drift = (
        parameters[0], parameters[1], parameters[2], parameters[3], parameters[4]
    )  # fmt: skip
    count, level, weights = alpha.size, parameters[5].copy(), parameters[6]
    slope, seasonal, squares = np.zeros(count), np.zeros((period, count)), np.zeros(count)
    forecasts, due = np.zeros((origins.size, horizon)), 0
    for step in range(values.size):
        value, own, present = values[step], seasonal[step % period], not np.isnan(values[step])
        weight = row_weights[step] if step < row_weights.size else 0.0
        for k in range(count):
            expected = level[k] + drift[k] + damping[k] * slope[k]
            error = value - expected - own[k] if present else 0.0
            level[k], slope[k] = (
                expected + alpha[k] * error,
                damping[k] * slope[k] + beta[k] * error,
            )
            own[k] += gamma[k] * error
            squares[k] += weight * error * error
        while due < origins.size and origins[due] == step:
            for k in range(count):
                ahead, rise = level[k], slope[k]
                for later in range(horizon):
                    rise *= damping[k]
                    ahead += drift[k] + rise
                    phase = np.uint32(step + 1 + later) % np.uint32(period)
                    forecasts[due, later] += weights[k] * (ahead + seasonal[phase, k])
            due += 1
    return squares, forecasts
