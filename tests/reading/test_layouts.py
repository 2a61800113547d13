import numpy as np
import pytest

from tests.reading.checks import axis, read
from tests.reading.layouts import LAYOUTS


@pytest.mark.parametrize(("body", "expected", "time"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_is_read_with_no_options(body, expected, time):
    series = read(body)
    assert axis(series) == time
    for wanted, values in expected.items():
        found = [name for name in series.names if np.array_equal(series.column(name), values)]
        assert any(wanted[1:] in name if wanted[0] == "~" else wanted == name for name in found)
