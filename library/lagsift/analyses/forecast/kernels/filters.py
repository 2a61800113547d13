"""Filters that run along a series. All of them pass over gaps."""

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.base.jit import kernel

_PROBATION = 30  # For so many steps, a level shift can be undone.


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
def folded_squares(values: Floats, periods: Ints) -> Floats:
    """For each period: the sum of the squares of the phases' means, and how many phases it has."""
    found, table = np.zeros((2, periods.size)), np.empty((2, values.size))
    for place, period in enumerate(periods):
        table[:, :period] = 0.0
        for first in range(0, values.size, period):
            cycle = values[first : first + period]
            for phase in range(cycle.size):
                present = cycle[phase] == cycle[phase]
                table[0, phase] += cycle[phase] if present else 0.0
                table[1, phase] += present
        for phase in range(period):
            if table[1, phase]:
                found[0, place] += table[0, phase] ** 2 / table[1, phase]
                found[1, place] += 1
    return found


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


@kernel
def departures(values: Floats, drift: float) -> Floats:
    """Each value, less the median of the five before it carried on by the drift."""
    found, last, count = np.full(values.size, np.nan), np.empty(5), 0
    for step in range(values.size):
        if not np.isnan(values[step]):
            value = values[step] - drift * step
            if count >= 5:
                a, b, c, d, e = last[0], last[1], last[2], last[3], last[4]
                low, high = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
                found[step] = value - max(min(low, high), min(max(low, high), e))
            last[count % 5], count = value, count + 1
    return found


@kernel
def follow_level(moves: Floats, values: Floats, shift: float, outlier: float) -> Floats:
    """From the `departures`: each step's sum of level shifts so far, or NaN for an outlier.

    Three alike departures past `shift`, which also leave the usual level by that much, are a shift.
    The next values refine its size, or undo it by going back. A departure past `outlier` is one,
    unless it is the third in a row or has had three like it.
    """
    shifts, total, size, since, returns = np.empty(values.size), 0.0, 0.0, _PROBATION, 0
    before, earlier, largest, usual = 0.0, 0.0, np.zeros(3), np.nan
    for step in range(values.size):
        move, is_outlier = moves[step], False
        if not np.isnan(move):
            usual = values[step] - move if np.isnan(usual) else usual
            low, high = min(move, before, earlier), max(move, before, earlier)
            away, since = values[step] - total - usual, since + 1
            returns = returns + 1 if abs(away) < abs(away - size) else 0
            if size and returns == 2:
                size, since = 0.0, 0
            elif since > 3 and min(max(low, -high), abs(away - size)) > max(shift, high - low):
                total, size, since = (
                    total + size,
                    away - size + (before + earlier - 2 * move) / 3,
                    0,
                )
            elif size and since < _PROBATION and abs(away - size) < shift:
                size += (away - size) / (since + 3)
            elif abs(move) > max(outlier, 2 * largest.min()):
                is_outlier = since > 2 and min(abs(before), abs(earlier)) <= outlier
                largest[largest.argmin()] = abs(move)
            elif abs(move) < shift and (not size or since >= _PROBATION):
                total, size, usual = total + size, 0.0, usual + (away - size) / 10
            before, earlier = move, before
        shifts[step] = np.nan if is_outlier else total + size
    return shifts
