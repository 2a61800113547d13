"""Array types, and their numbers as results hold them."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def number(value: float) -> float | None:
    """An undefined number is NaN in an array, and null in a result."""
    return None if math.isnan(value) else float(value)
