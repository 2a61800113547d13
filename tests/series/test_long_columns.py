"""A long column is sorted and correlated in pieces, which must change nothing."""

import numpy as np
import pytest

from lagsift.stats import autocorrelation, sorting


@pytest.mark.parametrize("decimals", [-1, 0, 9])
def test_sorting_in_parts(decimals, monkeypatch):
    monkeypatch.setattr(sorting, "_RUN", 70)
    column = np.random.default_rng(0).normal(size=500).round(decimals)
    column[::7] = np.nan
    order = sorting.ascending_steps(column)
    assert sorted(order) == np.flatnonzero(~np.isnan(column)).tolist()
    assert np.all(np.diff(column[order]) >= 0)


@pytest.mark.parametrize("max_lag", [3, 40, 150])
def test_autocorrelation_in_blocks(max_lag, monkeypatch):
    monkeypatch.setattr(autocorrelation, "_BLOCK", 32)
    x = np.random.default_rng(0).normal(size=500).cumsum()
    centred = x - x.mean()
    expected = np.correlate(centred, centred, "full")[x.size - 1 :] / (centred @ centred)
    found = autocorrelation.autocorrelation(x, np.array([0, x.size]), max_lag)
    np.testing.assert_allclose(found, expected[: max_lag + 1], atol=1e-12)
