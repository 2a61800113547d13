"""The forecaster's filters, the slow way."""

import numpy as np


def _of_present(function, values):
    present = values[~np.isnan(values)]
    return function(present) if present.size else np.nan


def moving_mean(values, width):
    def window(start):
        first = max(min(start, values.size - width), 0)
        return values[first : first + width]

    starts = ((step - width // 2, step + width // 2 + 1 - width) for step in range(values.size))
    return [_of_present(np.mean, np.append(window(a), window(b))) for a, b in starts]


def moving_median(values, width):
    windows = (values[max(t - width // 2, 0) : t + width // 2 + 1] for t in range(values.size))
    return [_of_present(np.median, window) for window in windows]


def folded_squares(values, period):
    phases = [own[~np.isnan(own)] for own in (values[phase::period] for phase in range(period))]
    return sum(own.size * own.mean() ** 2 for own in phases if own.size), sum(
        map(bool, map(len, phases))
    )


def departures(values, drift):
    level, found = values - drift * np.arange(values.size), np.full(values.size, np.nan)
    present = np.flatnonzero(~np.isnan(values))
    for place in range(5, present.size):
        found[present[place]] = level[present[place]] - np.median(level[present[place - 5 : place]])
    return found


def holt_winters(values, alpha, beta, gamma, damping, drift, level, period, horizon):
    """In state space form (Hyndman et al., 2008). The errors, and the forecast from the end."""
    transition = np.zeros((3 + period, 3 + period))
    transition[:3, :3] = [[1, damping, 1], [0, damping, 0], [0, 0, 1]]
    transition[3:, 3:] = np.roll(np.eye(period), 1, axis=1)
    measure = np.array([1, damping, 1, 1, *[0] * (period - 1)])
    gain = np.array([alpha, beta, 0, *[0] * (period - 1), gamma])
    state, errors, forecast = np.array([level, 0, drift, *[0] * period]), [], []
    for value in [*values, *[np.nan] * horizon]:
        forecast.append(measure @ state)
        errors.append(np.nan_to_num(value - forecast[-1]))
        state = transition @ state + gain * errors[-1]
    return np.array(errors[: len(values)]), np.array(forecast[len(values) :])


def planted_interventions(noise, outliers, shift_at, shift):
    """A series with these in it, and what a filter that sees only the past should say of it."""
    values = noise + shift * (np.arange(noise.size) >= shift_at)
    values[outliers] += 10 * shift
    expected = shift * (np.arange(noise.size) >= shift_at)
    expected[[*outliers, shift_at, shift_at + 1]] = np.nan
    return values, expected
