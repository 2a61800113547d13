"""The surrogate test: its kernels against their twins, its size, its power and its refusals."""

import json
from contextlib import suppress

import numpy as np
import pytest

from benchmarks.nonlinearity import LINEAR, NONLINEAR, SENSORS
from lagsift import Nonlinearity
from lagsift.analyses.nonlinearity.kernels import match_ranks
from lagsift.analyses.nonlinearity.surrogates import surrogates
from lagsift.errors import Refused
from lagsift.systems import autoregressive, henon
from tests.naive import nonlinearity as naive
from tests.support import analyse, plan

X = autoregressive(600, {0: 0.9})


def nonlinearity(data, groups=(), threads=1, **fields):
    return analyse(Nonlinearity(**fields), data, groups, threads)


@pytest.mark.parametrize("seed", range(5))
def test_ranks_are_matched_as_by_a_stable_sort(seed):
    rng = np.random.default_rng(seed)
    series = (rng.standard_cauchy((3, rng.integers(1, 300))).round(seed)).astype(np.float32)
    values = np.sort(rng.standard_normal(series.shape[1], np.float32))
    expected, orders = np.argsort(series, kind="stable"), np.empty(series.shape, np.int32)
    match_ranks(series, values, orders)
    np.testing.assert_array_equal(orders, expected)
    assert (np.take_along_axis(series, expected, axis=1) == values).all()


@pytest.mark.parametrize(
    "fields", [{}, {"dimension": 1, "theiler": 0}, {"dimension": 5, "delay": 3, "lead": 2}]
)
@pytest.mark.parametrize("values", [X, X.round(), henon(500)], ids=["linear", "rounded", "henon"])
def test_the_statistic_equals_the_twin(values, fields):
    result = nonlinearity(values, surrogates=19, **fields)
    expected = naive.statistic(naive.scores_of(values, result.settings), result.settings)
    assert result.statistic == pytest.approx(expected, abs=2e-4)


def test_surrogates_keep_the_values_and_the_spectrum():
    scores = naive.scores_of(X, plan(Nonlinearity(), X).settings).astype(np.float32)
    drawn, _ = surrogates(scores, 5, np.random.default_rng(0))
    assert (np.sort(drawn) == np.sort(scores)).all()
    wanted = np.abs(np.fft.rfft(scores))
    assert np.all(
        np.linalg.norm(np.abs(np.fft.rfft(drawn)) - wanted, axis=1) < 0.03 * np.linalg.norm(wanted)
    )
    assert np.abs(np.corrcoef(drawn, scores)[-1, :-1]).max() < 0.6


def test_linear_processes_are_rejected_at_about_the_level():
    rng = np.random.default_rng(0)
    series = [draw(rng, 300) for draw in LINEAR.values() for _ in range(20)]
    tests = [nonlinearity(x, surrogates=19, seed=seed) for seed, x in enumerate(series)]
    assert 0.005 < np.mean([test.significant for test in tests]) < 0.09


def test_a_monotonic_sensor_changes_nothing():
    results = [nonlinearity(sensor(X / X.std())) for sensor in SENSORS.values()]
    assert len({(result.statistic, result.p_value) for result in results}) == 1
    assert results[0].summary.startswith("There is no evidence of nonlinearity in x")


@pytest.mark.parametrize("system", ["Henon, 30% noise", "Lorenz, 10% noise"])
def test_chaos_is_found_in_noise(system):
    x = NONLINEAR[system](np.random.default_rng(0), 1000)
    result = nonlinearity(x)
    assert (result.significant, result.p_value, len(result.surrogates)) == (True, 0.005, 199)
    assert result == nonlinearity(x, threads=3)
    assert len(result.model_dump_json()) < plan(Nonlinearity(), x).result_bytes


def test_the_longest_stretch_is_used_and_its_ends_match():
    x = np.sin(np.arange(900) / 9) + 0.01 * autoregressive(900, {})
    x[100] = np.nan
    planned = plan(Nonlinearity(), x, [700, 200])
    first, length = planned.settings.first, planned.settings.length
    assert 101 <= first < first + length <= 700
    assert length > 500
    assert abs(x[first] - x[first + length]) < 0.15
    assert "stretch_used" in [note.code for note in planned.notes]


@pytest.mark.parametrize(
    ("values", "fields", "code"),
    [
        (X[:40], {}, "too_short"),
        (np.where(np.arange(600) % 30, X, np.nan), {}, "too_few_rows"),
        (X, {"surrogates": 19, "alpha": 0.01}, "too_few_surrogates"),
        (np.r_[np.zeros(99), np.nan, X[:20]], {}, "constant_column"),
    ],
)
def test_refusals(values, fields, code):
    with pytest.raises(Refused) as refusal:
        plan(Nonlinearity(**fields), values)
    assert refusal.value.code == code


@pytest.mark.parametrize("seed", range(60))
def test_any_series_gives_a_sound_result_or_a_refusal(seed):
    rng = np.random.default_rng(seed)
    length = int(rng.choice([53, 56, 70, 300]))
    noise, steps = rng.standard_normal(length), np.arange(length)
    x = rng.choice([noise, noise.cumsum(), noise > 2, steps, steps % 2, steps > length - 4])
    fields = {
        "dimension": int(rng.choice([1, 3, 8])),
        "delay": rng.choice([None, None, 1, 20]),
        "lead": int(rng.choice([1, 1, 9])),
    }
    with suppress(Refused):
        result = nonlinearity(x, surrogates=19, **fields)
        json.dumps(result.model_dump(), allow_nan=False)
        assert 0.05 <= result.p_value <= 1
