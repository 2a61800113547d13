"""Defaults, notes and refusals."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from lagsift import DelaySelection, systems
from lagsift.analyses.delay_selection.plan import plan_delay_selection
from lagsift.errors import Refused
from lagsift.series.series import Series
from tests.analyses.delay_selection.support import analyse, codes, estimates, field
from tests.support import plan

NOISE = np.random.default_rng(0).standard_normal(3000)
LONG = np.tile(NOISE, 400)


def test_defaults():
    chosen = analyse(systems.lorenz(2000)).settings
    assert (chosen.target, chosen.lead, chosen.neighbors, chosen.thinned) == ("x", 1, 4, {})
    assert (chosen.dimensions, chosen.delays) == ([2, 3, 5], list(range(1, 31)))
    assert 15 < chosen.theiler < 30


def test_the_defaults_take_17_million_values():
    chosen = plan(DelaySelection(theiler=0), np.resize(NOISE, 17_000_000)).settings
    assert max(chosen.thinned.values()) < 3_000_000


def test_lists_are_put_in_order_without_repeats():
    result = analyse(NOISE, dimensions=[3, 2, 3], delays=[9, 4, 4])
    assert [(row.dimension, row.delay) for row in result.rows] == [(2, 4), (2, 9), (3, 4), (3, 9)]


@pytest.mark.parametrize(("length", "longest"), [(25, 1), (50, 7), (100, 16)])
def test_a_short_series_gets_fewer_delays(length, longest):
    result = analyse(NOISE[:length])
    assert result.settings.delays == list(range(1, longest + 1))
    assert "delays_dropped" in codes(result)


def test_uneven_gaps_thin_the_rows_to_one_number():
    values = np.where(np.arange(3000) % 100 < 25, np.nan, systems.henon(3000))
    result = analyse(values, dimensions=[1, 3], delays=[1, 10, 20])
    assert result.settings.thinned == {3: field(result, "row_count").min()}
    assert set(field(result, "row_count", 3)) == {result.settings.thinned[3]}
    assert "rows_thinned" in codes(result)
    assert result.best[1].delay == 1


def test_scattered_gaps_need_no_thinning():
    assert not analyse(np.where(NOISE > 2, np.nan, systems.henon(3000))).settings.thinned


@pytest.mark.parametrize(
    ("values", "spec", "code", "detail"),
    [
        (NOISE[:24], {}, "too_short", "at least 25"),
        (NOISE[:500], {"dimensions": [20], "delays": [1, 30]}, "too_short", "at least 591"),
        (NOISE[:100], {"neighbors": 60, "lead": 3}, "too_short", "at least 129"),
        (np.ones(100), {}, "constant_column", "constant"),
        (np.full(100, np.nan), {}, "empty_column", "no values"),
        (
            np.where(np.arange(3000) % 4, NOISE, np.nan),
            {"delays": [1, 4]},
            "too_few_rows",
            "0 rows",
        ),
        (np.where(np.arange(3000) % 2, NOISE, np.nan), {}, "too_few_rows", "0 rows"),
        (NOISE[:200], {"delays": [1], "theiler": 96}, "theiler_too_wide", "fewer than 4"),
        (NOISE, {"target": "y"}, "unknown_column", "'y'"),
        (LONG, {"dimensions": range(1, 9), "delays": range(1, 701)}, "too_many_estimates", "5,000"),
        (LONG, {"dimensions": [100]}, "too_many_vectors", "1,200,000"),
    ],
)
def test_refusals(values, spec, code, detail):
    with pytest.raises(Refused, match=detail) as refusal:
        plan_delay_selection(DelaySelection(**spec), Series.of({"x": values}))
    assert refusal.value.code == code


@pytest.mark.parametrize(
    "spec",
    [
        {"dimensions": []},
        {"dimensions": [0]},
        {"dimensions": [101]},
        {"delays": []},
        {"delays": [0]},
        {"delays": [True]},
        {"delays": list(range(1, 1002))},
        {"neighbors": 0},
        {"neighbors": 257},
    ],
)
def test_specs_out_of_bounds_are_invalid(spec):
    with pytest.raises(ValidationError):
        DelaySelection(**spec)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    levels=st.lists(st.floats(-1e100, 1e100) | st.just(np.nan), min_size=1, max_size=12),
    lengths=st.lists(st.integers(1, 300), min_size=1, max_size=4),
    spec=st.fixed_dictionaries(
        {},
        optional={
            "dimensions": st.lists(st.integers(1, 8), min_size=1, max_size=3),
            "delays": st.lists(st.integers(1, 12), min_size=1, max_size=3),
            "neighbors": st.integers(1, 30),
            "lead": st.integers(1, 20),
            "theiler": st.integers(0, 200),
        },
    ),
)
def test_any_series_is_refused_or_gets_bounded_estimates(levels, lengths, spec):
    values = np.random.default_rng(0).choice(levels, sum(lengths))
    try:
        result = analyse(values, lengths, **spec)
    except Refused:
        return
    most = (1 + np.log(values.size)) * field(result, "dimension")
    assert (np.abs(estimates(result)) < most[:, None]).all()
