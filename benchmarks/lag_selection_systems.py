"""Series whose true terms are known. Each seed draws its own lags, coefficients and noise."""

from typing import NamedTuple

import numpy as np

from lagsift import systems

LENGTH = 5000

_TRANSIENT = 500


class Case(NamedTuple):
    """The target is `x`, and the other columns are inputs."""

    columns: dict
    truth: dict | None
    """None where only a link to another column would be wrong."""
    history: int | None = None

    def spec(self):
        inputs = [name for name in self.columns if name != "x"]
        return {"target": "x", "inputs": inputs, "history": self.history}

    def is_right(self, embedding):
        return set(embedding) <= {"x"} if self.truth is None else embedding == self.truth

    def with_gaps(self, rng, share=0.01):
        gappy = {
            name: np.where(rng.random(len(column)) < share, np.nan, column)
            for name, column in self.columns.items()
        }
        return self._replace(columns=gappy)


def _iterate(law, offsets, noise, history=None, start=0.0):
    """The series whose next value is `law(noise, *values at the offsets)`."""
    x = (start + np.zeros(1 - min(offsets))).tolist()
    for shock in noise.tolist():
        x.append(law(shock, *(x[offset - 1] for offset in offsets)))
    return Case({"x": np.array(x[-LENGTH:])}, {"x": sorted(offsets)}, history)


def _noise(rng):
    return rng.standard_normal(LENGTH + _TRANSIENT)


def _offsets(rng, count, history=10):
    return (-rng.choice(history, count, replace=False)).tolist()


def _weights(rng, low, high, count):
    return (rng.uniform(low, high, count) * rng.choice([-1, 1], count)).tolist()


def _red(rng, memory):
    return systems.autoregressive(LENGTH, {0: memory}, rng.integers(2**32))


def sparse_ar(rng, noise=_noise):
    count = rng.integers(2, 4)
    weights = _weights(rng, 0.15, 0.95 / count, count)
    return _iterate(lambda e, *x: np.dot(weights, x) + e, _offsets(rng, count), noise(rng))


def heavy_tailed_ar(rng):
    return sparse_ar(rng, lambda rng: rng.standard_t(2.5, LENGTH + _TRANSIENT))


def _henon(rng, delay):
    x = systems.generalized_henon(LENGTH, delay, rng.integers(2**32))
    return Case({"x": x}, {"x": [1 - delay, 2 - delay]})


def henon_4(rng):
    return _henon(rng, 4)


def henon_7(rng):
    return _henon(rng, 7)


def threshold_ar(rng):
    low, high, cut = rng.uniform(0.4, 0.8), rng.uniform(-0.7, -0.3), rng.uniform(-0.5, 0.5)

    def law(e, x, switch):
        return (low if switch < cut else high) * x + e

    return _iterate(law, _offsets(rng, 2, 6), _noise(rng))


def product(rng, history=None):
    weight = rng.uniform(0.6, 1.5)

    def law(e, a, b):
        return weight * np.tanh(a) * np.tanh(b) + e

    return _iterate(law, _offsets(rng, 2, history or 10), _noise(rng), history)


def product_among_200(rng):
    return product(rng, 200)


def arch(rng):
    weight = rng.uniform(0.25, 0.8)
    return _iterate(lambda e, x: e * (0.2 + weight * x * x) ** 0.5, _offsets(rng, 1), _noise(rng))


def _driven(rng, count, history):
    inputs = {f"u{index}": _red(rng, rng.uniform(0, 0.9)) for index in range(count)}
    name, (offset,) = f"u{rng.integers(count)}", _offsets(rng, 1)
    effect = [np.positive, np.square, np.abs, lambda u: np.sin(2 * u)][rng.integers(4)]
    drive = effect(np.roll(inputs[name] / inputs[name].std(), -offset))
    shocks = rng.uniform(0.3, 1.5) * drive / drive.std() + rng.standard_normal(LENGTH)
    memory = rng.uniform(0.3, 0.7)
    x = _iterate(lambda e, x: memory * x + e, [0], np.roll(shocks, 1)).columns
    return Case(x | inputs, {"x": [0], name: [offset]}, history)


def one_of_four_columns(rng):
    return _driven(rng, 4, None)


def driver_among_20_noises(rng):
    return _driven(rng, 21, 10)


def long_lag(rng):
    (near, far), offsets = _weights(rng, 0.2, 0.45, 2), [0, -int(rng.integers(130, 145))]
    return _iterate(lambda e, a, b: near * a + far * b + e, offsets, _noise(rng), 200)


def seasonal_steps(rng):
    weight, back = rng.uniform(0.2, 0.6), int(rng.integers(12, 170))
    offsets = [0, 1 - back, -back]
    return _iterate(lambda e, x, a, b: x + weight * (a - b) + e, offsets, _noise(rng))


def lozi_map(rng):
    slope, weight = rng.uniform(1.6, 1.7), rng.uniform(0.3, 0.5)
    start = rng.uniform(-0.1, 0.1, 2)
    return _iterate(
        lambda _, a, b: 1 - slope * abs(a) + weight * b, [0, -1], _noise(rng), None, start
    )


def sine_map(rng):
    rate, weight, offsets = rng.uniform(2.5, 4), rng.uniform(0.1, 0.5), _offsets(rng, 2, 6)
    start = rng.uniform(-1, 1, 1 - min(offsets))
    return _iterate(
        lambda _, a, b: np.sin(rate * 2 * a) + weight * b, offsets, _noise(rng), None, start
    )


def _of_noise(rng, law, count, history):
    u, offsets = rng.uniform(-1, 1, LENGTH), _offsets(rng, count, history)
    effect = law(*(np.roll(u, 1 - offset) for offset in offsets))
    x = effect / effect.std() + rng.standard_normal(LENGTH)
    return Case({"x": x, "u": u}, {"u": sorted(offsets)}, history)


def wrapped_sum(rng):
    return _of_noise(rng, lambda a, b: (a + b) % 2, 2, 100)


def product_of_three(rng):
    return _of_noise(rng, lambda a, b, c: a * b * c, 3, 8)


def white_noise(rng):
    return Case({"x": rng.standard_normal(LENGTH)}, {})


def dice(rng):
    return Case({"x": rng.integers(1, 7, LENGTH)}, {})


def heavy_tails(rng):
    return Case({"x": rng.standard_t(rng.uniform(1, 3), LENGTH)}, {})


def rare_events(rng):
    return Case({"x": rng.random(LENGTH) < rng.uniform(0.01, 0.1)}, {})


def smooth_noises(rng):
    width = rng.uniform(2, 20)
    bell = np.exp(-0.5 * (np.arange(-100, 101) / width) ** 2)
    window = [bell, bell > 0.5, 0.95 ** np.arange(200)][rng.integers(3)]
    return Case({name: np.convolve(_noise(rng), window, "valid")[:LENGTH] for name in "xu"}, None)


def random_walks(rng):
    return Case({name: rng.standard_normal(LENGTH).cumsum() for name in "xu"}, None)


WITH_TERMS = [
    sparse_ar,
    henon_4,
    henon_7,
    threshold_ar,
    product,
    arch,
    one_of_four_columns,
    long_lag,
    driver_among_20_noises,
    product_among_200,
    heavy_tailed_ar,
    seasonal_steps,
    lozi_map,
    sine_map,
    wrapped_sum,
    product_of_three,
]
WITHOUT_LINKS = [white_noise, dice, heavy_tails, rare_events, smooth_noises, random_walks]
WITHIN_TEN_OFFSETS = [sparse_ar, henon_4, henon_7, threshold_ar, product, arch, white_noise]
