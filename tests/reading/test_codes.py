import numpy as np
import pytest

from tests.reading.checks import columns, notes, npy, read, refusal, table

NOISE = np.random.default_rng(0).normal(size=200).round(2)
HEAVY = np.rint(30 * np.random.default_rng(0).pareto(1.5, 500)).clip(max=3000)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (NOISE, [-99.99]),
        (NOISE, [-200]),
        (NOISE, [-9999, -999, 9999.9]),
        (NOISE, [9.96921e36]),
        (NOISE.astype(np.float32), np.float32([-99.99])),
        (np.abs(NOISE) * 900, [-99]),
        (HEAVY, [9999, 9999]),
        (HEAVY, [-9999]),
        (HEAVY, [999999]),
        (np.abs(NOISE) * 9, [-1, -1, -1]),
    ],
)
def test_codes_outside_the_rest_are_gaps(values, codes):
    series = read(npy(np.append(values, codes)))
    assert columns(series)["x"] == values.tolist() + [None] * len(codes)
    assert "option missing to none" in notes(series)["missing_code"]


@pytest.mark.parametrize(
    "values",
    [
        np.sign(NOISE),
        np.maximum(np.rint(NOISE * 3), -1),
        np.maximum(NOISE, -1),
        np.append(NOISE * 100, -200),
        np.append(np.abs(NOISE) * 300, 999),
        np.append(NOISE, 1e12),
        np.append(HEAVY, 9999),
        np.append(HEAVY * np.resize([-0.01, 0.01], 500), -99),
        (NOISE > 0) * 999.0,
        np.where(NOISE > 0, 32767.0, -32767.0),
    ],
)
def test_ordinary_values_that_look_like_codes_are_kept(values):
    assert np.array_equal(read(npy(values)).values[0], values)


def test_a_code_established_in_one_column_holds_where_it_lies_outside():
    body = table(
        "a,b,c", [1, 2, 3, 4, 5, -200], [-200, -90, 900, 5, 6, 7], [-300, -200, 1, 2, 3, 4]
    )
    assert np.isnan(read(body).values).sum(axis=1).tolist() == [1, 1, 0]
    assert not np.isnan(read(body, missing="none").values).any()
    assert np.isnan(read(body, missing="-200,5").values).sum(axis=1).tolist() == [2, 2, 1]
    refusal("invalid_option", body, missing="-2oo")
