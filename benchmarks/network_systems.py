"""Columns whose true links are known."""

import numpy as np
from scipy.signal import lfilter

from lagsift.series.series import Series
from lagsift.series.timeline import Timeline

_TRANSIENT = 200
_SHAPES = [
    lambda x: x,
    lambda x: x + 5 * x**2 * np.exp(-(x**2) / 20),
    lambda x: (1 - 4 * np.exp(-(x**2) / 2)) * x,
]


def random_network(seed, length, nonlinear=False, size=10):
    """After Runge et al. (2019). The columns, and the lag of each linked (source, target)."""
    rng = np.random.default_rng([seed, length, nonlinear, size])
    pairs = [(source, target) for source in range(size) for target in range(size)]
    pairs = [pair for pair in pairs if pair[0] != pair[1]]
    while True:
        memory = rng.choice([0, 0.2, 0.4, 0.6, 0.8, 0.9], size)
        sources, targets = rng.choice(pairs, size, replace=False).T
        lags = rng.integers(1, 4, size)
        weights = rng.uniform(0.15, 0.4, size) * rng.choice([-1, 1], size)
        shapes = rng.integers(3 if nonlinear else 1, size=size)
        x = rng.standard_normal((length + _TRANSIENT, size))
        for now in range(3, len(x)):
            causes = x[now - lags, sources]
            effects = weights * np.choose(shapes, [shape(causes) for shape in _SHAPES])
            x[now] += memory * x[now - 1] + np.bincount(targets, effects, size)
            if np.abs(x[now]).max() > 1e3:
                break
        else:
            links = zip(sources, targets, lags.tolist(), strict=True)
            columns = {f"v{index}": column for index, column in enumerate(x[_TRANSIENT:].T)}
            return columns, {(f"v{source}", f"v{target}"): lag for source, target, lag in links}


def _noise(rng, shape, memory=0.0):
    return lfilter([1], [1, -memory], rng.standard_normal((*shape[:-1], shape[-1] + 100)))[
        ..., 100:
    ]


def _pair(rng, shared, weight, memory=None, spread=1.0):
    """`a` and `b` both have what is `shared`, groups by steps. `b` drives `a` at lag 2."""
    shared = np.atleast_2d(shared)
    groups, length = shared.shape
    memory = rng.choice([0, 0.3, 0.6], 2) if memory is None else [memory] * 2
    b = _noise(rng, (groups, length + 50), memory[1])
    a = lfilter([1], [1, -memory[0]], weight * np.roll(b, 2, 1) + rng.standard_normal(b.shape))
    gain = rng.uniform(0.6, 1.4)
    columns = {"a": shared + spread * a[:, 50:], "b": gain * shared + spread * b[:, 50:]}
    return Series.of({name: own.ravel() for name, own in columns.items()}, [length] * groups)


def _wave(rng, length, period):
    return np.sin(2 * np.pi * (np.arange(length) / period + rng.random()))


def _grouped(rng, groups, length):
    return np.repeat(rng.uniform(0.5, 3) * rng.standard_normal((groups, 1)), length, axis=1)


def _stations(rng, weight, count=20, length=200):
    """Nothing is shared between the columns, but each is much the same at every station."""
    local, regional = (
        _pair(rng, np.zeros((count, length)), weight, 0.5),
        _pair(rng, np.zeros(length), weight, 0.5),
    )
    values = 0.4 * local.values + np.tile(regional.values, count)
    timeline = Timeline("day", 1.0, (0.0,) * count)
    return Series(local.names, values, local.group_bounds, timeline=timeline)


_TIME = np.linspace(0, 1, 1000)
CONFOUNDED = {
    "Nothing shared": lambda r, w: _pair(r, np.zeros(500), w),
    "A season": lambda r, w: _pair(r, 2 * _wave(r, 1000, r.choice([7, 12, 24, 52])), w),
    "A faint season": lambda r, w: _pair(r, 0.4 * _wave(r, 1000, 12), w),
    "A strong season, period not whole": lambda r, w: _pair(
        r, 20 * _wave(r, 1000, r.uniform(8, 90)) ** 3, w
    ),
    "Two seasons": lambda r, w: _pair(r, 2 * _wave(r, 2000, 24) + (np.arange(2000) % 168 > 120), w),
    "Twelve years of months": lambda r, w: _pair(
        r, np.tile(2 * r.standard_normal(12), 12), 1.5 * w
    ),
    "A recurring peak": lambda r, w: _pair(r, 30.0 * (np.arange(1000) % 52 == 9), w),
    "A season in the spread too": lambda r, w: _pair(
        r, 2 * (s := _wave(r, 1000, 24)), w, None, 1.3 + s
    ),
    "A season that grows": lambda r, w: _pair(
        r, (5 + 20 * _TIME) * (1 + 0.3 * _wave(r, 1000, 12)), w
    ),
    "A straight trend": lambda r, w: _pair(r, r.uniform(2, 30) * _TIME, w),
    "A curved trend": lambda r, w: _pair(
        r, 4 * np.tanh(9 * _TIME - 5) + 2 * _wave(r, 1000, 400), w
    ),
    "A random drift": lambda r, w: _pair(r, 0.1 * r.standard_normal(1000).cumsum(), w),
    "Baselines, 30 groups of 300": lambda r, w: _pair(r, _grouped(r, 30, 300), w),
    "Baselines, 3 groups of 200": lambda r, w: _pair(r, _grouped(r, 3, 200), w),
    "Baselines, 300 groups of 10": lambda r, w: _pair(r, _grouped(r, 300, 10), w),
    "Baselines, 500 groups of 5": lambda r, w: _pair(r, _grouped(r, 500, 5), w),
    "Baselines and spreads": lambda r, w: _pair(
        r, 5 * (s := np.exp(_grouped(r, 20, 60) / 2)), w, None, s
    ),
    "A trend in each group": lambda r, w: _pair(r, 3 * _grouped(r, 8, 200) * _TIME[::5], w),
    "Correlated stations": _stations,
}
"""Each takes a generator and the weight of the link from `b` to `a`."""
