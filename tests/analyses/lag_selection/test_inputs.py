"""Awkward series, and the fields of the spec."""

import json

import numpy as np
import pytest

from lagsift import LagSelection, systems
from lagsift.analyses.lag_selection.select import Query, shortlist
from lagsift.errors import Refused
from lagsift.series.rows import Term, rows_of
from tests.analyses.lag_selection.support import analyse, codes, scales_of
from tests.support import as_series, plan

AR = {0: 0.4, -2: 0.4}
X = systems.autoregressive(3000, AR)
TRUTH = {"x": [-2, 0]}


def gappy(values, share, seed=0):
    return np.where(np.random.default_rng(seed).random(len(values)) < share, np.nan, values)


def assert_sound(result):
    json.dumps(result.model_dump(), allow_nan=False)
    assert len(result.evidence) == sum(map(len, result.embedding.values()))


@pytest.mark.parametrize(
    "values",
    [
        X * 1e-12,
        X * 1000,
        X + 1e10,
        np.rint(X * 1000).astype(int),
        np.rint(2 * X / X.std()),
        X.clip(-2 * X.std(), 2 * X.std()),
        np.where(np.arange(X.size) == 1234, 1e12, X),
        np.exp(X),
        gappy(X, 0.2),
    ],
    ids=["tiny", "large", "shifted", "whole", "rounded", "clipped", "outlier", "exp", "gappy"],
)
def test_the_same_lags_however_the_values_were_recorded(values):
    assert analyse(values).embedding == TRUTH


def test_cauchy_shocks_bring_in_no_lags_that_only_undo_the_clipping():
    x = np.random.default_rng(0).standard_cauchy(5000)
    for now in range(3, x.size):
        x[now] += 0.4 * x[now - 1] + 0.4 * x[now - 3]
    assert analyse(x).embedding == TRUTH


def test_a_coarsely_rounded_map_keeps_its_terms():
    result = analyse(systems.henon(3000).round(1))
    assert_sound(result)
    assert {-1, 0} <= set(result.embedding["x"])


def test_one_blank_costs_only_the_rows_that_touch_it():
    sine = np.sin(0.3 * np.arange(200))
    sine[77] = np.nan
    result = analyse(sine)
    offsets = result.embedding["x"]
    assert result.error_left < 1e-3
    assert result.row_count == 199 + min(offsets) - (len(offsets) + 1)


def test_no_row_spans_two_runs():
    runs = [systems.autoregressive(30, AR, seed) for seed in range(20)]
    result = analyse(np.concatenate(runs), [30] * 20)
    assert (result.embedding, result.row_count, result.settings.history) == (TRUTH, 20 * 27, 15)
    # Each run starts with the last value of the run before, and nothing else is related.
    values = np.random.default_rng(0).standard_normal((400, 4))
    values[1:, 0] = values[:-1, -1]
    assert analyse(values.ravel(), history=1).embedding == {"x": [0]}
    assert analyse(values.ravel(), [4] * 400, history=1).embedding == {}


def test_every_short_length_gives_a_result_or_the_length_needed():
    for length in range(21):
        with pytest.raises(Refused, match="at least 21"):
            analyse(X[:length])
    for length in range(21, 81, 3):
        result = analyse(X[:length])
        assert_sound(result)
        assert "few_rows" in codes(result)


@pytest.mark.parametrize("seed", range(60))
def test_any_series_and_spec_give_a_sound_result_or_a_refusal(seed):
    rng = np.random.default_rng(seed)
    length = int(rng.choice([25, 40, 90, 400]))

    def column():
        noise, steps = rng.standard_normal(length), np.arange(length)
        shapes = [noise, noise.cumsum(), noise > 1.5, steps, steps % 3, steps > 20, noise**9]
        values = gappy(rng.choice(shapes), rng.choice([0, 0, 0.05, 0.5]), rng.integers(99))
        values[: rng.choice([0, 0, length // 2])] = np.nan
        return values[:: rng.choice([-1, 1])]

    spec = {
        "history": rng.choice([None, None, 1, 4, 30]),
        "lead": int(rng.choice([1, 1, 3])),
        "theiler": ["auto", 0, length // 2][rng.integers(3)],
        "max_terms": rng.choice([None, None, 1, 2]),
        "required": [{}, {}, {"u": [-1]}, {"x": [-3, 0]}][rng.integers(4)],
    }
    groups = [[length], [length // 5] * 5][rng.integers(2)]
    try:
        result = analyse({"x": column(), "u": column()}, groups, target="x", inputs=["u"], **spec)
    except Refused:
        return
    assert_sound(result)
    assert len(result.evidence) <= result.settings.max_terms
    assert all(set(offsets) <= set(result.embedding[c]) for c, offsets in spec["required"].items())


def test_required_terms_stay_and_are_judged():
    result = analyse(X, history=4, required={"x": [-30, 0]})
    assert result.embedding == {"x": [-30, -2, 0]}
    judged = {row.offset: (row.required, row.changes) for row in result.evidence}
    assert judged == {-30: (True, None), -2: (False, "mean"), 0: (True, "mean")}
    assert "not shown to add to the rest (p > 0.005): x 31 steps earlier" in result.summary


def test_a_required_column_need_not_be_an_input():
    u, noise = np.random.default_rng(0).standard_normal((2, 2000))
    x = np.roll(u, 1) * np.roll(noise, 3) + noise
    result = analyse({"x": x, "u": u}, target="x", history=5, required={"u": [0]})
    assert result.embedding["u"] == [0]
    assert -2 in result.embedding["x"]


def test_max_terms_keeps_the_strongest():
    x = systems.autoregressive(5000, {0: 0.15, -3: 0.45, -7: -0.3})
    assert analyse(x, max_terms=1).embedding == {"x": [-3]}
    assert analyse(x, max_terms=2).embedding == {"x": [-7, -3]}


def test_candidates_bound_the_answer():
    result = analyse(X, candidates={"x": [-900, -2]})
    assert (result.embedding, result.settings.search) == ({"x": [-2]}, "screened")


def test_a_longer_lead_moves_the_offsets():
    x = systems.autoregressive(5000, {-6: 0.6})
    assert analyse(x, lead=3).embedding == {"x": [-4]}
    assert analyse(systems.autoregressive(5000, {0: 0.9}), lead=10).embedding == {"x": [0]}


def test_long_lags_are_screened_unless_a_history_is_given():
    x = systems.autoregressive(5000, {0: 0.3, -364: 0.3})
    result = analyse(x)
    assert (result.embedding, result.settings.search) == ({"x": [-364, 0]}, "screened")
    assert analyse(x, history=10).embedding == {"x": [0]}


def test_a_constant_input_and_a_mostly_blank_one_are_left_out_with_notes():
    u = np.random.default_rng(1).standard_normal(X.size)
    columns = {"x": X + 0.3 * np.roll(u, 1), "flat": np.ones(X.size), "u": gappy(u, 0.6)}
    result = analyse(columns, target="x", inputs=["flat", "u"], history=3)
    assert result.embedding == TRUTH
    assert {"input_left_out", "candidates_left_out"} <= set(codes(result))


def test_a_long_series_is_sampled_unless_every_row_is_asked_for():
    x = systems.autoregressive(60_000, AR)
    result = analyse(x, history=3)
    assert (result.embedding, result.settings.sampled_rows) == (TRUTH, 50_000)
    assert (result.settings.pairs, "rows_sampled" in codes(result)) == ("sampled", True)
    assert plan(LagSelection(pairs="all"), x).settings.sampled_rows is None


@pytest.mark.parametrize(
    ("values", "spec", "code"),
    [
        ([1] + [0] * 199, {}, "constant_column"),
        (X, {"required": {"x": [1]}}, "future_candidate"),
        (X, {"required": {"y": [0]}}, "unknown_column"),
        (X, {"required": {"x": [-2990]}}, "too_short"),
        (X, {"required": {"x": [-1, 0]}, "max_terms": 1}, "too_many_terms"),
        (X, {"required": {"x": list(range(-20, 1))}}, "too_many_terms"),
        (gappy(X, 0.6), {"required": {"x": list(range(-9, 1))}}, "too_few_rows"),
        (np.tile(X, 70), {"pairs": "all"}, "too_many_rows"),
    ],
)
def test_refusals(values, spec, code):
    with pytest.raises(Refused) as refusal:
        plan(LagSelection(**spec), values)
    assert refusal.value.code == code


def test_the_shortlist_keeps_the_true_terms_and_half_of_the_rows():
    rng = np.random.default_rng(0)
    u, v, noise = rng.standard_normal((3, 2000))
    x = np.roll(u, 51) * np.roll(v, 8) + 0.5 * np.roll(v, 30) + noise
    columns = {"x": x, "u": u, "v": v}
    series = as_series({name: gappy(c, 0.01, ord(name)) for name, c in columns.items()})
    candidates = [Term(name, -back) for name in columns for back in range(60)]
    terms = shortlist(series, scales_of(series), Query(Term("x", 1), candidates, 0, 0), map)
    assert len(terms) == 12
    assert {Term("u", -50), Term("v", -7), Term("v", -29), Term("x", 0)} <= set(terms)
    assert rows_of(series, [Term("x", 1), *terms]).size > 1600
