import numpy as np
import pytest

from lagsift.series.scale import Scale, rounding_step
from lagsift.stats.autocorrelation import autocorrelation
from lagsift.systems import autoregressive

NOISE = np.random.default_rng(0).standard_normal(5000)


def step_of(values):
    return rounding_step(values, Scale.of(values).spread)


def test_the_spread_of_clean_data_is_its_standard_deviation():
    assert Scale.of(3 * NOISE + 7).spread == pytest.approx(3 * NOISE.std())


@pytest.mark.parametrize("wild", [9999, -1e12, 1e150])
def test_a_far_outlier_hardly_moves_the_spread(wild):
    assert Scale.of(np.append(NOISE, [wild, np.nan])).spread == pytest.approx(NOISE.std(), rel=0.01)


def test_mostly_constant_data_has_a_spread():
    events = (NOISE > 2.5).astype(float)
    assert Scale.of(events).spread == pytest.approx(events.std())


@pytest.mark.parametrize("step", [1, 0.1, 0.25, 1 / 3, 1e-13, 500])
def test_the_rounding_step_is_found_in_any_units(step):
    assert step_of(np.rint(8 * NOISE) * step + 7.3 * step) == pytest.approx(step)


def test_the_rounding_step_survives_float_noise_and_a_few_strays():
    rounded = NOISE.round(1)
    assert step_of(np.diff(rounded)) == pytest.approx(0.1)
    assert step_of(rounded.astype(np.float32).astype(float)) == pytest.approx(0.1, rel=1e-4)
    assert step_of(np.append(rounded, [0.05, 0.333, 1e12])) == pytest.approx(0.1)


@pytest.mark.parametrize("length", [21, 100, 5000])
def test_continuous_data_has_no_rounding_step(length):
    assert step_of(NOISE[:length]) is None


@pytest.mark.parametrize("lags", [5, 30])
def test_autocorrelation_is_the_textbook_one(lags):
    x = autoregressive(500, {0: 0.8})
    centred = x - x.mean()
    expected = [centred[lag:] @ centred[: 500 - lag] / (centred @ centred) for lag in range(lags)]
    np.testing.assert_allclose(
        autocorrelation(x, np.array([0, 500]), lags - 1), expected, atol=1e-12
    )


def test_autocorrelation_pairs_no_values_across_gaps_or_groups():
    x = np.array([1, np.nan, 1, -1, np.nan, -1])
    np.testing.assert_allclose(
        autocorrelation(x, np.array([0, 3, 6]), 3), [1, np.nan, 4 / 6, np.nan]
    )
