"""The dimension that false nearest neighbours recommend."""

import numpy as np
import pytest

from lagsift import DelaySelection
from lagsift.systems import autoregressive, henon, lorenz
from tests.support import analyse


@pytest.mark.parametrize(
    ("values", "dimension"),
    [
        (henon(1000), 2),
        (henon(1000).round(2), 2),
        (lorenz(3000), 3),
        (np.sin(np.arange(1000) / 7), 2),
        (autoregressive(1000, {}), None),
        (autoregressive(1000, {0: 0.9}), None),
    ],
    ids=["henon", "rounded", "lorenz", "sine", "noise", "red noise"],
)
def test_known_dimensions(values, dimension):
    result = analyse(DelaySelection(dimensions=[2]), values)
    assert result.reconstruction.dimension == dimension
    assert (f"ask for dimension {dimension}" if dimension else "No dimension") in result.summary
