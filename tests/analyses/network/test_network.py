"""Links whose truth is known, the confounders that imitate them, and awkward input."""

import json
from contextlib import suppress

import numpy as np
import pytest
from scipy.stats import false_discovery_control

import lagsift
from benchmarks.network_systems import CONFOUNDED, random_network
from lagsift import Network
from lagsift.errors import Refused
from lagsift.systems import autoregressive
from tests.support import analyse, plan, shared_file

X, E, F = (autoregressive(1000, memory, seed) for seed, memory in enumerate([{0: 0.7}, {}, {}]))


def network(data, groups=(), **fields):
    return analyse(Network(**fields), data, groups, threads=1)


def found(result):
    return {(link.source, link.target): link.lags for link in result.links if link.significant}


def link(result, source, target):
    (row,) = (own for own in result.links if (own.source, own.target) == (source, target))
    return row


@pytest.mark.parametrize("nonlinear", [False, True])
def test_random_networks(nonlinear):
    right = wrong = 0
    for seed in range(4):
        columns, truth = random_network(seed, 500, nonlinear)
        result = network(columns, history=5)
        right += sum(found(result).get(pair) == [lag] for pair, lag in truth.items())
        wrong += len(found(result).keys() - truth.keys())
    assert right >= 35
    assert wrong <= 4
    assert len(result.links) == 90
    expected = false_discovery_control([row.p_value for row in result.links])
    assert [row.q_value for row in result.links] == pytest.approx(expected)
    assert result == analyse(Network(history=5), columns, threads=3)
    assert len(result.model_dump_json()) < plan(Network(history=5), columns).result_bytes


@pytest.mark.parametrize("case", CONFOUNDED)
def test_what_columns_share_makes_no_link_and_hides_none(case):
    alone, linked = (network(CONFOUNDED[case](np.random.default_rng(1), w)) for w in (0, 0.3))
    assert min(row.p_value for row in alone.links) > 0.005
    assert 2 in link(linked, "b", "a").lags


def test_the_summary_says_what_was_allowed_for():
    shared = np.arange(1000) / 200 + 2 * np.sin(np.arange(1000) * np.pi / 6)
    result = network({"a": shared + E, "b": shared + F})
    assert result.summary.endswith("This allows for a season of 12 steps and a slow trend.")
    assert "allows for" not in network({"a": X, "b": E}).summary


def test_information_and_its_error_match_the_closed_form():
    rows = []
    for seed in range(40):
        x, noise = np.random.default_rng(seed).standard_normal((2, 500))
        rows.append(link(network({"x": x, "y": 0.75 * np.roll(x, 2) + noise}, history=3), "x", "y"))
    information = [row.information for row in rows]
    assert np.mean(information) == pytest.approx(-np.log(0.8), abs=0.02)
    assert np.mean([row.standard_error for row in rows]) == pytest.approx(np.std(information), 0.3)
    assert {np.argmax(row.profile) for row in rows} == {1}


def test_a_chain_and_a_common_cause_make_no_direct_link():
    y = np.roll(X, 1) + E
    columns = {"x": X, "y": y, "z": np.roll(y, 2) + F, "w": np.roll(X, 4) + F[::-1]}
    assert found(network(columns)) == {("x", "y"): [1], ("y", "z"): [2], ("x", "w"): [4]}


def test_a_relation_at_the_same_step_is_no_link():
    result = network({"x": X, "y": X + E, "z": X + E + F})
    assert {(row.first, row.second) for row in result.same_step} == {("x", "y"), ("y", "z")}
    assert not found(network({"x": X, "y": X + E}))
    assert found(network({"x": X, "y": X + np.roll(X, 3) + E})) == {("x", "y"): [3]}


def test_a_deterministic_driver_is_not_taken_for_driven():
    x = np.full((1000, 2), 0.05)
    for now in range(1, 999):
        a, b = x[now]
        x[now + 1] = 1.4 - np.array([a * a, 0.3 * a * b + 0.7 * b * b]) + 0.3 * x[now - 1]
        x[1, 1] = 0.1
    assert found(network({"x": x[100:, 0], "y": x[100:, 1]})).keys() == {("x", "y")}


def test_breathing_drives_heart_rate():
    values = np.loadtxt(shared_file("files/santafe_B_heart_breath_oxygen.txt"), comments="%")
    heart, breath, _ = values[2349:3550].T
    assert ("breath", "heart") in found(network({"heart": heart, "breath": breath}))


def test_gaps_outliers_units_and_transforms_leave_the_link():
    y = np.roll(X, 2) + E
    damaged = np.where(np.abs(F) > 2, np.nan, np.where(np.arange(1000) == 77, 1e12, y))
    expected = {("x", "y"): [2]}
    assert found(network({"x": 1e-9 * X, "y": 1e10 + damaged})) == expected
    assert found(network({"x": np.exp(X), "y": np.exp(y)}, transform="log")) == expected


def test_a_constant_column_is_left_out_and_two_must_remain():
    columns = {"x": X, "y": E, "flat": np.ones(1000)}
    result = lagsift.network(columns)
    assert result.settings.columns == ["x", "y"]
    assert "input_left_out" in [note.code for note in result.notes]
    for names, code in (["x"], "too_few"), (["x", "flat"], "constant"), (["x", "q"], "unknown"):
        with pytest.raises(Refused) as refusal:
            plan(Network(columns=names), columns)
        assert refusal.value.code.startswith(code)


@pytest.mark.parametrize("seed", range(40))
def test_any_series_gives_a_sound_result_or_a_refusal(seed):
    rng = np.random.default_rng(seed)
    length = int(rng.choice([25, 40, 90, 400]))

    def column():
        noise, steps = rng.standard_normal(length), np.arange(length)
        shapes = [noise, noise.cumsum(), noise > 1.5, steps, steps % 3, steps > 20, noise**9]
        values = np.where(
            rng.random(length) < rng.choice([0, 0.05, 0.5]), np.nan, rng.choice(shapes)
        )
        values[: rng.choice([0, 0, length // 2])] = np.nan
        return values[:: rng.choice([-1, 1])]

    groups = [[length], [length // 5] * 5, [5] * (length // 5), [1, length - 1]][rng.integers(4)]
    with suppress(Refused):
        history = rng.choice([None, None, 1, 4, 30])
        result = network({name: column() for name in "abc"}, groups, history=history)
        json.dumps(result.model_dump(), allow_nan=False)
        assert all(0 <= row.p_value <= row.q_value + 1e-12 <= 1 + 1e-12 for row in result.links)
