"""The surrogate test as one would write it with NumPy and SciPy."""

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import rankdata

from lagsift.analyses.nonlinearity.plan import radius
from lagsift.analyses.nonlinearity.statistic import SHRINKAGE, linear_offsets
from lagsift.analyses.nonlinearity.surrogates import ITERATIONS, gaussianised


def surrogate(scores, rng):
    values, amplitudes = np.sort(scores), np.abs(np.fft.rfft(scores))
    series = rng.permutation(scores)
    for _ in range(ITERATIONS):
        phases = np.exp(1j * np.angle(np.fft.rfft(series)))
        series[np.argsort(np.fft.irfft(amplitudes * phases, scores.size))] = values
    return series


def statistic(scores, settings):
    backs = linear_offsets(settings)
    times = np.arange(backs[-1], scores.size - settings.lead)
    design = np.column_stack([np.ones(times.size), *(scores[times - back] for back in backs)])
    future = scores[times + settings.lead]
    residuals = future - design @ np.linalg.lstsq(design, future)[0]

    ranks = np.floor(rankdata(scores) - 1)
    points = ranks[times[:, None] - settings.delay * np.arange(settings.dimension)]
    reach = radius(scores.size, settings.dimension)
    pairs = KDTree(points).query_pairs(reach, p=np.inf, output_type="ndarray")
    pairs = pairs[pairs[:, 1] - pairs[:, 0] > settings.theiler]
    sums = np.bincount(pairs.ravel(), residuals[pairs[:, ::-1].ravel()], times.size)
    counts = np.bincount(pairs.ravel(), minlength=times.size)
    return np.sqrt(np.mean((residuals - sums / (counts + SHRINKAGE)) ** 2)) / residuals.std()


def scores_of(values, settings):
    stretch = values[settings.first : settings.first + settings.length]
    return gaussianised(rankdata(stretch) - 1).astype(float)


def p_value(values, settings):
    scores, rng = scores_of(values, settings), np.random.default_rng(settings.seed)
    others = [statistic(surrogate(scores, rng), settings) for _ in range(settings.surrogates)]
    return (1 + np.sum(np.less_equal(others, statistic(scores, settings)))) / (1 + len(others))
