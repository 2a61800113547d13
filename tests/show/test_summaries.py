import re

import numpy as np
import pytest

from lagsift import Entropy, Forecast, MarkovOrder, OptimalEmbedding
from lagsift.analyses.registry import SPECS
from lagsift.systems import autoregressive
from tests.show.cases import CASES, X, result_of
from tests.support import analyse


def test_the_cases_cover_every_kind():
    assert {spec.kind for spec, _ in CASES.values()} == set(SPECS)


@pytest.mark.parametrize("length", [3000, 8000])
def test_the_named_set_is_the_true_one_and_not_the_part_that_few_pairs_support(length):
    values = autoregressive(length, {0: 0.3, -4: 0.3, -6: 0.3})
    assert "are x 1, 5 and 7 steps earlier, at" in analyse(OptimalEmbedding(), values).summary


@pytest.mark.parametrize("seed", range(5))
def test_noise_gets_no_set_and_order_0(seed):
    noise = np.random.default_rng(seed).standard_normal(3000)
    assert analyse(OptimalEmbedding(), noise).summary.startswith("No past value helps")
    assert "order for x is 0 at" in analyse(MarkovOrder(), noise).summary


def test_numbers_are_those_of_the_tables():
    result = analyse(Entropy(of={"x": [0]}, epsilons=[0.5]), X)
    assert f"is {result.rows[0].conditional_entropy:.3g} ± " in result.summary
    result = analyse(Forecast(), 1e6 + 1e3 * X)
    assert f"about {result.forecast[0].value:,.0f} " in result.summary
    assert "is 2 steps for 2 values, and 1 step for 3 and 5 values." in result_of("delays").summary
    assert "than chance would, for 2 values." in result_of("one delay").summary


@pytest.mark.parametrize("case", [case for case in CASES if "without pairs" in case])
def test_an_empty_answer_says_what_to_try(case):
    assert "larger values of the option epsilons" in result_of(case).summary


@pytest.mark.parametrize("case", CASES)
def test_printed_text_leads_with_the_answer_has_no_notation_and_cannot_steer_a_terminal(case):
    result = result_of(case)
    assert str(result).startswith(result.summary[:12])
    ours = str(result).replace("[2J`", "")  # The end of the hostile name.
    assert not re.search(r"`|\[-?\d+(, -?\d+)*\]", ours)
    assert "\x1b" not in str(result) + repr(result)
    assert "\n" not in repr(result)


def test_a_transform_and_a_given_embedding_are_named():
    summary = result_of("errors of noise").summary
    assert "predicts the next change in log x better than its mean" in summary
    assert "changes in the logarithms" in summary
    assert "uses x 6 steps earlier, as given" in analyse(Forecast(embedding={"x": [-5]}), X).summary


def test_a_dated_file_is_told_in_its_own_name_span_and_units():
    result = result_of("dated lags")
    assert result.headline == (
        "The next value of load depends on load 1 hour and 3 hours earlier, and temperature 3 "
        "hours earlier."
    )
    assert result.embedding == {"load": [-2, 0], "temperature": [-2]}
    span = "town.csv: 2,000 steps, 1 hour apart, from 2026-01-05 00:00 to 2026-03-29 07:00."
    assert span in str(result)


def test_a_backtest_says_how_the_intervals_held_and_how_few_values_it_rests_on():
    result = result_of("dated forecast")
    held = [
        row.intervals[-1].lower <= row.actual <= row.intervals[-1].upper
        for row in result.predictions
    ]
    assert f"95% intervals held the true value {np.mean(held):.0%} of the time" in result.summary
    assert "The error at 12 hours ahead rests on only 3 values." in result.summary
    assert " at 2026-03-29 08:00 (95% interval " in result.headline


def test_a_constant_series_does_not_lose_by_rounding_errors():
    summary = analyse(Forecast(horizon=3, holdout=10), np.full(60, 5.0)).summary
    assert "is about 5 (95% interval 5 to 5)" in summary
    assert "every forecast was exact" in summary
    assert "lost" not in summary
