"""Series of the kinds that trouble other tools, for every analysis."""

import math
import re
from contextlib import suppress

import numpy as np
import pytest

from lagsift import Entropy, LagSelection, OptimalEmbedding
from lagsift.analyses.registry import SPECS
from lagsift.errors import Refused
from lagsift.systems import autoregressive, lorenz
from tests.support import analyse, plan

AR = autoregressive(3000, {0: 0.4, -2: 0.4}, seed=7)
NOISE = autoregressive(3000, {}, seed=8)
WITHOUT_LAGS = "batch", "network", "nonlinearity"
KINDS = [kind for kind in SPECS if kind not in WITHOUT_LAGS]
every_kind = pytest.mark.parametrize("kind", KINDS)


def spec_of(kind, **fields):
    if kind == "entropy":
        return Entropy(of={"x": [1]}, given={"x": [-2, 0]}, **fields)
    short = {"delay_selection": {"delays": [1, 2, 3, 4], "dimensions": [2]}}
    return SPECS[kind](target="x", **short.get(kind, {}), **fields)


def run(kind, data, groups=(), **fields):
    result = analyse(spec_of(kind, **fields), data, groups)
    assert all(map(math.isfinite, numbers_in(result.model_dump())))
    return result


def numbers_in(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)
    elif isinstance(value, float):
        yield value


def lags(result):
    """What an analysis says of the lags, free of units."""
    match result.kind:
        case "lag_selection" | "forecast":
            return result.embedding
        case "delay_selection":
            return [best.delay for best in result.best]
        case "markov_order":
            return [row.order for row in result.rows]
        case "entropy":
            return [row.pairs for row in result.rows]
    return [row.embedding for row in result.rows]


def assert_finds_the_autoregression(result):
    match result.kind:
        case "lag_selection" | "forecast":
            assert result.embedding == {"x": [-2, 0]}
        case "delay_selection":
            assert lags(result) == [2]
        case "markov_order":
            assert 3 in lags(result)
        case "entropy":
            row = min(result.rows, key=lambda row: abs(row.epsilon - 1))
            # Between the entropies of Gaussians with the noise's spread and with the series'.
            least, most = (-math.log(math.erf(row.epsilon / (2 * sd))) for sd in (0.93, 1.15))
            assert least < row.conditional_entropy < most
        case _:
            assert {"x": [-2, 0]} in lags(result)


# `forecast` models these series, where the others refuse them or add a note.
all_but_forecast = pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "forecast"])


@all_but_forecast
def test_one_value_then_199_copies_of_another(kind):
    with pytest.raises(Refused, match="constant"):
        run(kind, [5.0] + [2.0] * 199)


@pytest.mark.parametrize("kind", [kind for kind in SPECS if "inputs" in SPECS[kind].model_fields])
def test_a_constant_or_blank_input_is_left_out_with_a_note(kind):
    columns = {"x": AR, "flat": np.full(AR.size, 3.0), "blank": np.full(AR.size, np.nan)}
    result = run(kind, columns, inputs=["flat", "blank"])
    assert [note.code for note in result.notes].count("input_left_out") == 2
    assert_finds_the_autoregression(result)


@every_kind
def test_units_do_not_change_the_lags(kind):
    whole = np.rint(100 * AR).astype(int)
    expected = run(kind, whole)
    assert_finds_the_autoregression(run(kind, whole / 100))
    for changed in whole * 1e-12, whole * 1000 + 1e13:
        assert lags(run(kind, changed)) == lags(expected)


@every_kind
@pytest.mark.parametrize("damage", ["rounded", "clipped", "wild value"])
def test_damage_does_not_hide_the_lags(kind, damage):
    half = AR.std() / 2
    damaged = {
        "rounded": np.rint(AR / half) * half,
        "clipped": AR.clip(-4 * half, 4 * half),
        "wild value": np.where(np.arange(AR.size) == 1234, 1e12, AR),
    }
    assert_finds_the_autoregression(run(kind, damaged[damage]))


@every_kind
def test_a_sine_with_blanks(kind):
    sine = np.sin(np.arange(200) / 3)
    sine[[90, *range(188, 200)]] = np.nan
    result = run(kind, sine)
    assert lags(result)
    if kind == "forecast":
        first = result.forecast[0]
        assert first.value == pytest.approx(np.sin(first.index / 3), abs=0.01)
        assert any("187" in note.message or "12" in note.message for note in result.notes)


@every_kind
def test_no_row_spans_two_runs(kind):
    """Each run starts where the last one ended, which only a row across the two could notice."""
    runs = NOISE[:600].reshape(20, 30).copy()
    runs[1:, 0] = runs[:-1, -1]
    shuffled = runs[np.random.default_rng(0).permutation(20)]
    in_order, apart = (
        run(kind, values.ravel(), [30] * 20, theiler=0) for values in (runs, shuffled)
    )
    assert lags(in_order) == lags(apart)


@every_kind
def test_every_length_gives_a_result_or_the_length_needed(kind):
    spec = spec_of(kind) if kind == "entropy" else SPECS[kind]()
    lengths, needed, working = [*range(28), 33, 41, 60], set(), []
    for length in lengths:
        try:
            result = analyse(spec, AR[:length], threads=1)
        except Refused as refusal:
            needed.add(int(re.search(r"needs at least (\d+)", refusal.detail)[1]))
        else:
            assert all(map(math.isfinite, numbers_in(result.model_dump())))
            working.append(length)
    assert working == [length for length in lengths if length >= max(needed)]
    assert max(needed) in working
    assert len(needed) == 1


@every_kind
@pytest.mark.parametrize("seed", range(12))
def test_hostile_series_give_a_result_or_a_refusal(kind, seed):
    rng = np.random.default_rng(seed)
    length = int(rng.integers(25, 400))
    x = [
        rng.integers(0, 2, length),
        rng.standard_cauchy(length) ** 3,
        np.arange(length) * 1e140,
        np.arange(length) % 3 * 1e-140,
        np.where(rng.random(length) < 0.9, 0, rng.exponential(size=length)),
        np.exp(np.arange(length) / 3),
    ][seed % 6].astype(float)
    x[rng.random(length) < rng.choice([0, 0.2])] = np.nan
    groups = [length // 3, 1, length - length // 3 - 1] if seed > 5 else []
    with suppress(Refused):
        assert run(kind, x, groups).kind == kind


@all_but_forecast
@pytest.mark.parametrize(
    ("values", "code"),
    [
        (AR, None),
        (NOISE + np.arange(3000) / 500, "trend"),
        (lorenz(3000, dt=0.01), "oversampled"),
        (AR.round(), "coarse_rounding"),
    ],
    ids=["plain", "trend", "oversampled", "rounded"],
)
def test_what_would_mislead_is_noted(kind, values, code):
    diagnostics = {"trend", "oversampled", "coarse_rounding"}
    expected = {code} if code and kind != "forecast" else set()  # A forecast models all three.
    assert {note.code for note in plan(spec_of(kind), values).notes} & diagnostics == expected


@every_kind
@pytest.mark.parametrize(
    ("transform", "values"),
    [
        ("difference", AR.cumsum()),
        ("log", np.exp(AR)),
        ("log_difference", np.exp(AR.cumsum() / 100)),
    ],
    ids=["difference", "log", "both"],
)
def test_a_transform_brings_back_the_series_underneath(kind, transform, values):
    fields = {"epsilons": [0.01]} if (kind, transform) == ("entropy", "log_difference") else {}
    result = run(kind, values, transform=transform, **fields)
    assert result.settings.transform == transform
    assert "trend" not in [note.code for note in result.notes]
    if fields:
        plain = run(kind, AR, epsilons=[1.0])
        assert result.rows[0].conditional_entropy == pytest.approx(
            plain.rows[0].conditional_entropy, abs=0.01
        )
    else:
        assert_finds_the_autoregression(result)


def test_no_difference_is_taken_across_two_groups():
    steps = np.concatenate([NOISE[:500].cumsum(), 1e6 + NOISE[500:1000].cumsum()])
    spec = Entropy(of={"x": [0]}, epsilons=[100], theiler=0, transform="difference")
    row = analyse(spec, steps, [500, 500]).rows[0]
    assert row.pairs == row.total_pairs == math.comb(998, 2)


def test_j_star_reaches_a_far_lag_through_the_shortlist():
    x = autoregressive(8000, {0: 0.4, -137: 0.4}, seed=3)
    result = analyse(OptimalEmbedding(history=200), x)
    assert result.settings.search == "screened"
    assert {-137, 0} <= set(result.settings.shortlist["x"])
    assert lags(result).count({"x": [-137, 0]}) >= 8
    assert analyse(LagSelection(history=200), x).embedding == {"x": [-137, 0]}
