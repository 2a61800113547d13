"""The experiments of Simon & Verleysen, and what is recommended."""

import numpy as np
import pytest

from lagsift import systems
from lagsift.analyses.delay_selection.curves import Curve, Estimate
from tests.analyses.delay_selection.support import analyse, codes, estimates, field, laser


@pytest.mark.parametrize("seed", range(3))
def test_the_first_minimum_for_lorenz(seed):
    [best] = analyse(systems.lorenz(2000, seed), dimensions=[2]).best
    assert 10 <= best.first_minimum <= 12


@pytest.mark.parametrize("make", [lambda: systems.lorenz(2000), lambda: systems.henon(2000), laser])
def test_in_higher_dimensions_the_two_criteria_rise_and_fall_together(make):
    result = analyse(make(), dimensions=[2, 5, 10, 20])
    assert result.settings.delays == list(range(1, 31))
    assert np.isfinite(estimates(result)).all()
    for best in result.best[1:3]:
        inputs = field(result, "input_information", best.dimension)
        target = field(result, "target_information", best.dimension)
        assert np.corrcoef(inputs, target)[0, 1] > 0.8
        assert best.delay == 1 + target.argmax()
        assert 1 + inputs.argmin() not in best.within_error


def test_henon_is_best_at_delay_one_and_has_no_first_minimum():
    [best] = analyse(systems.henon(2000), dimensions=[2]).best
    assert (best.delay, best.within_error, best.first_minimum) == (1, [1], None)


def test_finds_the_delay_that_drives_the_series():
    result = analyse(systems.autoregressive(5000, {0: 0.4, -12: 0.5}), dimensions=[2, 3])
    assert result.best[0].delay == 12
    assert {6, 12} <= set(result.best[1].within_error) <= {6, 11, 12, 13}
    assert not result.notes


@pytest.mark.parametrize("delays", [range(1, 13), range(1, 11), [12]])
def test_the_end_of_the_range_is_not_an_optimum(delays):
    values = systems.autoregressive(20_000, {0: 0.45, -12: 0.5})
    result = analyse(values, dimensions=[2], delays=list(delays))
    [best] = result.best
    assert (best.delay, best.verdict, codes(result)) == (None, "end_of_range", ["end_of_range"])
    assert delays[-1] in best.within_error


def test_white_noise_has_no_best_delay():
    result = analyse(np.random.default_rng(0).standard_normal(2000))
    assert {(best.delay, best.first_minimum) for best in result.best} == {(None, None)}
    assert codes(result) == ["no_information"] * 3


def test_delays_that_add_nothing_are_all_within_error():
    [best] = analyse(systems.autoregressive(2000, {0: 0.8}), dimensions=[2]).best
    assert len(best.within_error) >= 27


def test_the_classical_answers_for_a_noisy_sine_are_a_quarter_period():
    noise = np.random.default_rng(0).normal(scale=0.6, size=5000)
    values = np.sin(2 * np.pi * np.arange(5000) / 38.1) + noise
    [best] = analyse(values, dimensions=[2]).best
    assert best.autocorrelation_zero == 10
    assert 8 <= best.first_minimum <= 11


@pytest.mark.parametrize("delays", [range(1, 9), range(13, 20)])
def test_neither_end_of_a_range_passes_for_a_first_minimum(delays):
    [best] = analyse(systems.lorenz(2000), dimensions=[2], delays=list(delays)).best
    assert best.first_minimum is None


def test_a_trend_has_no_autocorrelation_zero():
    assert analyse(np.arange(500.0)).best[0].autocorrelation_zero is None


@pytest.mark.parametrize(
    ("heights", "verdict", "first_minimum"),
    [
        ([1, 2, 3, 3.01, 3], "end_of_range", 0),
        ([1, 2, 3, 3.01, 2], "maximum", 0),
        ([3, 3.01, 3, 3, 3], "maximum", None),
        ([3, 2, 2.01, 1, 2], "maximum", 3),
    ],
)
def test_wiggles_within_error_are_neither_maxima_nor_minima(heights, verdict, first_minimum):
    noise = np.random.default_rng(0).normal(scale=0.1, size=(5, 32))
    sums = np.c_[heights] + noise - noise.mean(axis=1, keepdims=True)
    curve = Curve([Estimate(own, np.ones(32), 32) for own in sums], chance_variance=1)
    assert (curve.verdict(), curve.first_minimum()) == (verdict, first_minimum)
