"""The forecast's fits, one row at a time, by least squares on explicit matrices."""

import numpy as np


def local_plane(points, futures, query, size, ridge, least_ridge):
    """The height at the query of a plane through the first points, whose slopes have a ridge."""
    squares, axes = np.sum((points - query) ** 2, axis=1), len(query)
    weights = 1 / (1 + 2 * squares[:size, None] / (squares.mean() or 1))
    shifts = weights * (points[:size] - query)
    penalty = least_ridge + ridge * np.sum(shifts**2) / max(axes, 1)
    design = np.block([[weights, shifts], [np.zeros((axes, 1)), np.sqrt(penalty) * np.eye(axes)]])
    outputs = np.vstack([weights * futures[:size], np.zeros((axes, futures.shape[1]))])
    return np.linalg.lstsq(design, outputs)[0][0]


def analogue_mean(values, split, offsets, origin, count):
    """The mean next value of the `count` rows before `split` that are most like the origin."""
    rows = range(-min(offsets), split - 1)

    def distance(row):
        return max(abs(values[row + offset] - values[origin + offset]) for offset in offsets)

    nearest = sorted(rows, key=distance)[:count]
    return np.mean([values[row + 1] for row in nearest]), nearest


def ridge(features, outputs, penalty):
    width = features.shape[1]
    design = np.vstack([features, np.sqrt(penalty) * np.eye(width)])
    return np.linalg.lstsq(design, np.vstack([outputs, np.zeros((width, outputs.shape[1]))]))[0]


def evidence_cost(features, output, penalty):
    """Minus twice the log marginal likelihood, at the best noise variance, less a constant."""
    covariance = np.eye(len(features)) + features @ features.T / penalty
    misfit = output @ np.linalg.solve(covariance, output)
    return len(features) * np.log(misfit) + np.linalg.slogdet(covariance)[1]


def spread_out(points, waits, count):
    chosen = [0]
    while len(chosen) < count:
        squares = [min(np.sum((point - points[c]) ** 2) for c in chosen) for point in points]
        chosen.append(int(np.argmax(squares / waits)))
    return chosen
