"""Chaotic systems that are not among the reference flows."""

import numpy as np
from scipy.integrate import odeint

LENGTH, PER_PERIOD = 3000, 30

# The derivatives, and the time of one turn around the attractor.
_FLOWS = {
    "Rössler": (lambda x, y, z: (-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)), 5.9),
    "Chen": (lambda x, y, z: (35 * (y - x), -7 * x - x * z + 28 * y, x * y - 3 * z), 1.1),
    "Halvorsen": (
        lambda x, y, z: [-1.4 * a - 4 * (b + c) - b * b for a, b, c in _rotations(x, y, z)],
        1.5,
    ),
    "Thomas": (lambda x, y, z: [np.sin(b) - 0.18 * a for a, b, _ in _rotations(x, y, z)], 25),
    "Rucklidge": (lambda x, y, z: (-2 * x + 6.7 * y - y * z, x, y * y - z), 5.5),
    "Arneodo": (lambda x, y, z: (y, z, 5.5 * x - 3.5 * y - z - x**3), 3.2),
    "Burke-Shaw": (lambda x, y, z: (-10 * (x + y), -y - 10 * x * z, 10 * x * y + 4.272), 1.1),
    "Dadras": (
        lambda x, y, z: (y - 3 * x + 2.7 * y * z, 1.7 * y - x * z + z, 2 * x * y - 9 * z),
        3.3,
    ),
    "Sprott B": (lambda x, y, z: (y * z, x - y, 1 - x * y), 8),
    "Sprott H": (lambda x, y, z: (z * z - y, x + 0.5 * y, x - z), 6.5),
    "Sprott M": (lambda x, y, z: (-z, -x * x - y, 1.7 + 1.7 * x + y), 5.2),
    "Sprott R": (lambda x, y, z: (0.9 - y, 0.4 + z, x * y - z), 6.5),
}


def _rotations(x, y, z):
    return (x, y, z), (y, z, x), (z, x, y)


def flows():
    """The first coordinate of each, after its transient."""
    found = {}
    for name, (field, period) in _FLOWS.items():
        times = np.arange(2 * LENGTH) * period / PER_PERIOD
        path = odeint(lambda at, _, f=field: f(*at), [0.3, 0.1, 0.2], times, rtol=1e-10, atol=1e-10)
        found[name] = path[LENGTH:, 0]
    return found


def ikeda(length, seed=0):
    """The real part of Ikeda's map, which folds over itself when seen in one coordinate."""
    point, values = complex(*np.random.default_rng(seed).uniform(0, 0.3, 2)), []
    for _ in range(length + 1000):
        point = 1 + 0.9 * point * np.exp(1j * (0.4 - 6 / (1 + abs(point) ** 2)))
        values.append(point.real)
    return np.array(values[1000:])
