"""The systems of both papers, and a table, as seeded series for examples, tests and benchmarks.

HK is Holstein & Kantz and SV is Simon & Verleysen. Each series starts after its transient.
"""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

_TRANSIENT = 1000


def autoregressive(
    length: int, coefficients: Mapping[int, float], seed: int = 0
) -> NDArray[np.float64]:
    """HK Eq. 21, with unit Gaussian noise. `coefficients` maps offsets (0 or less) to weights."""
    if any(offset > 0 for offset in coefficients):
        raise ValueError("Offsets are 0 or less: 0 is the latest value, -2 two steps before it.")
    x = np.random.default_rng(seed).standard_normal(length + _TRANSIENT).tolist()
    for now in range(-min(coefficients, default=0), len(x) - 1):
        x[now + 1] += sum(weight * x[now + offset] for offset, weight in coefficients.items())
    return np.array(x[_TRANSIENT:])


def generalized_henon(
    length: int, delay: int = 4, seed: int = 0, a: float = 1.76, c: float = 0.1
) -> NDArray[np.float64]:
    """HK Eq. 43 with K = `delay`. The next value depends on offsets 1 - K and 2 - K."""
    y = np.random.default_rng(seed).uniform(-0.1, 0.1, delay).tolist()
    for _ in range(length + _TRANSIENT):
        y.append(a - y[1 - delay] ** 2 - c * y[-delay])
    return np.array(y[delay + _TRANSIENT :])


def henon(length: int, seed: int = 0) -> NDArray[np.float64]:
    """SV Eq. 5, which is the generalized map with K = 2, in other units."""
    return generalized_henon(length, delay=2, seed=seed, a=1.4, c=-0.3) / 1.4


def mackey_glass(length: int, delay: int = 6, seed: int = 0) -> NDArray[np.float64]:
    """HK Eq. 36 with a delay of 1,800 steps of 0.01, sampled K = `delay` times in each delay."""
    steps, dt, a, b, c = 1800, 0.01, 0.2, 0.1, 10
    if delay < 1 or steps % delay:
        raise ValueError(f"`delay` must divide {steps}.")
    decay = (1 - b * dt) ** np.arange(1, steps + 1)
    x = np.random.default_rng(seed).uniform(0.5, 1.3, steps)
    samples = []
    # Within one delay the feedback is already known, so the recursion is a discounted sum.
    for _ in range(math.ceil((length + _TRANSIENT) / delay)):
        x = decay * (x[-1] + np.cumsum(a * dt * x / (1 + x**c) / decay))
        samples.append(x[:: steps // delay].copy())
    return np.concatenate(samples)[_TRANSIENT : _TRANSIENT + length]


def lorenz(length: int, seed: int = 0, dt: float = 0.015) -> NDArray[np.float64]:
    """The x of SV Eq. 6, by fourth-order Runge-Kutta with step `dt`."""

    def flow(x: float, y: float, z: float) -> tuple[float, float, float]:
        return 10 * (y - x), 28 * x - y - x * z, x * y - 8 / 3 * z

    def ahead(slope: tuple[float, ...], time: float) -> list[float]:
        return [value + time * rate for value, rate in zip(state, slope, strict=True)]

    state = np.random.default_rng(seed).uniform(-10, 10, 3).tolist()
    xs = []
    for _ in range(length + 2 * _TRANSIENT):
        k1 = flow(*state)
        k2 = flow(*ahead(k1, dt / 2))
        k3 = flow(*ahead(k2, dt / 2))
        k4 = flow(*ahead(k3, dt))
        slopes = zip(k1, k2, k3, k4, strict=True)
        state = ahead(tuple(p + 2 * q + 2 * r + s for p, q, r, s in slopes), dt / 6)
        xs.append(state[0])
    return np.array(xs[2 * _TRANSIENT :])


def example_table() -> str:
    """As CSV, eight weeks of a made-up town's hourly load, and its temperature."""
    hours = 8 * 7 * 24
    weather = 0.7 * autoregressive(hours, {0: 0.9})
    temperature = 8 + 4 * np.sin(np.arange(hours) * np.pi / 12) + weather
    # The load follows its last hour, the same hour of the day before, and the cold of 3 hours ago.
    load = 500 + 8 * np.random.default_rng(1).standard_normal(hours)
    for now in range(23, hours - 1):
        cold = 8 - temperature[now - 2]
        load[now + 1] += 0.5 * (load[now] - 500) + 0.3 * (load[now - 23] - 500) + 5 * cold
    times = (datetime(2026, 1, 5) + timedelta(hours=hour) for hour in range(hours))
    rows = map("{:%Y-%m-%d %H:%M},{:.1f},{:.1f}\n".format, times, load, temperature)
    return "time,load,temperature\n" + "".join(rows)
