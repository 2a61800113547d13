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


def phase_squares(values, phases):
    """By two least-squares fits: a line, and a line with a mean for each phase."""
    steps = np.flatnonzero(~np.isnan(values))
    dummies = phases[steps, None] == np.unique(phases[steps])

    def residual(*columns):
        design = np.column_stack([steps, *columns])
        return np.sum((values[steps] - design @ np.linalg.lstsq(design, values[steps])[0]) ** 2)

    left = residual(dummies)
    return residual(np.ones(steps.size)) - left, left, dummies.shape[1]


def departures(values):
    return [values[step] - np.median(values[step - 5 : step]) for step in range(5, len(values))]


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


def _excursion(after):
    away = [0]
    for place, value in enumerate(after[1:], 1):
        side = after[0]
        for other in away[1:]:
            side += (after[other] - side) / (other + 1)
        if value / side > 0.5:
            away.append(place)
        elif place > away[-1] + 1:
            break
    run = away[-1] + 1
    return len(after) if 1 < run == len(after) - 1 else run, np.median(after[:run])


def follow_level(values, innovations, known, window, limits, probation, precedent):
    """With lists of every excursion and outlier so far, where the kernel keeps running maxima."""
    adjusted, shifts, excursions, outliers = list(values[:5]), [0.0] * 5, [], [0.0] * 3
    settled, start = 0.0, None
    for step in range(5, len(values)):
        expected, shift, is_outlier = np.median(adjusted[-5:]), 0.0, False
        move = values[step] - settled - expected
        is_sudden = innovations[step] / move > 0.5 or np.isnan(shifts[-5:]).any()
        if start is None and abs(move) > limits.jump and is_sudden:
            start, jump, before = step, move, np.median(adjusted[-window:])
        if start is not None:
            after = values[: max(step + 1, known)][start:][:window] - settled - before
            run, size = _excursion(after)
            if run < len(after):
                excursions.append((run, abs(size)))
            alike = [precedent * own for length, own in excursions if 2 * length >= run]
            if 1 < run == len(after) and abs(size) > max(
                limits.shift, 2 * abs(size - jump), *alike
            ):
                shift = size
            away = min(abs(move), abs(after[step - start]))
            if not shift and run <= 2 and away > max(limits.outlier, 2 * sorted(outliers)[-3]):
                is_outlier, outliers = True, [*outliers, away]
            if step < known or run < len(after) or run == probation:
                settled, shift, start = settled + shift, 0.0, None
        shifts.append(np.nan if is_outlier else settled + shift)
        adjusted.append(expected if is_outlier else values[step] - settled - shift)
    return shifts
