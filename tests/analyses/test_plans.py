import math
import re

import numpy as np
import pytest

from lagsift import Entropy, MarkovOrder, OptimalEmbedding
from lagsift.analyses.executor import Executor
from lagsift.analyses.optimal_embedding.run import OptimalEmbeddingAnalysis
from lagsift.analyses.planning import load_plan, make_plan
from lagsift.analyses.run import analysis_for
from lagsift.base.parallel import Stopped, checkpoint
from lagsift.errors import Refused
from lagsift.systems import autoregressive
from tests.support import analyse, as_series, plan

X = autoregressive(2000, {0: 0.4, -2: 0.4})
Y = autoregressive(2000, {}, seed=1)


def codes(planned):
    return [note.code for note in planned.notes]


def test_defaults():
    settings = plan(OptimalEmbedding(), X).settings
    assert (settings.target, settings.lead, settings.balance, settings.pairs) == ("x", 1, 1, "all")
    assert settings.candidates == {"x": list(range(-9, 1))}
    np.testing.assert_allclose(settings.epsilons, np.geomspace(0.01, 3, 40) * X.std())


def test_the_theiler_window_is_where_the_autocorrelation_falls_below_one_over_e():
    smooth = autoregressive(50_000, {0: 0.8})
    assert plan(OptimalEmbedding(), smooth).settings.theiler == math.ceil(-1 / math.log(0.8))


def test_the_theiler_window_is_at_most_a_twentieth_of_the_rows():
    assert plan(OptimalEmbedding(), np.arange(1010.0)).settings.theiler == 50


def test_default_epsilons_lie_between_the_steps_of_rounded_data():
    settings = plan(OptimalEmbedding(), (2 * X).round() / 2).settings
    assert settings.rounding_step == 0.5
    assert settings.epsilons[:3] == [0.25, 0.75, 1.25]
    assert all(epsilon % 0.5 == 0.25 for epsilon in settings.epsilons)
    assert len(set(settings.epsilons)) == len(settings.epsilons)


def test_rare_events_get_the_epsilon_that_means_equality():
    assert plan(OptimalEmbedding(), (Y > 2.5).astype(float)).settings.epsilons == [0.5]


def test_own_epsilons_are_kept_with_a_note_where_luck_would_decide():
    planned = plan(OptimalEmbedding(epsilons=[0.3, 0.15]), X.round(1))
    assert planned.settings.epsilons == [0.3, 0.15]
    assert "epsilon_on_rounding_step" in codes(planned)
    assert not codes(plan(OptimalEmbedding(epsilons=[0.35]), X.round(1)))


def test_a_candidate_that_costs_most_rows_is_left_out_unless_it_is_listed():
    columns = {"x": X, "y": np.where(np.arange(2000) < 300, Y, np.nan)}
    planned = plan(OptimalEmbedding(target="x", inputs=["y"]), columns)
    assert list(planned.settings.candidates) == ["x"]
    assert codes(planned) == ["candidates_left_out"]
    listed = {"x": [0], "y": [0]}
    assert (
        plan(OptimalEmbedding(target="x", candidates=listed), columns).settings.candidates == listed
    )


@pytest.mark.parametrize("filler", [4.0, np.nan])
def test_a_constant_or_blank_input_is_left_out(filler):
    planned = plan(OptimalEmbedding(target="x", inputs=["y"]), {"x": X, "y": np.full(2000, filler)})
    assert (planned.settings.inputs, codes(planned)) == ([], ["input_left_out"])


@pytest.mark.parametrize(
    ("spec", "data", "code", "words"),
    [
        (OptimalEmbedding(), np.full(200, 3.0), "constant_column", "is 3"),
        (OptimalEmbedding(), [1.0] + [2.0] * 199, "constant_column", "all but one"),
        (OptimalEmbedding(), np.full(200, np.nan), "empty_column", "no values"),
        (OptimalEmbedding(), X * 1e-200, "tiny_values", "units"),
        (OptimalEmbedding(), X[:5], "too_short", "at least 21"),
        (OptimalEmbedding(history=15, lead=3), X[:30], "too_short", "at least 37"),
        (OptimalEmbedding(), np.where(np.arange(2000) % 200, np.nan, X), "too_few_rows", "Gaps"),
        (OptimalEmbedding(), {"a": X, "b": Y}, "target_needed", "['a', 'b']"),
        (OptimalEmbedding(target="y"), X, "unknown_column", "['x']"),
        (OptimalEmbedding(inputs=["y"]), X, "unknown_column", "'y'"),
        (OptimalEmbedding(candidates={"y": [0]}), X, "unknown_column", "'y'"),
        (OptimalEmbedding(candidates={"x": []}), X, "no_candidates", "empty"),
        (OptimalEmbedding(candidates={"x": [0, 1]}), X, "future_candidate", "x[1]"),
        (OptimalEmbedding(candidates={"x": [0]}, history=2), X, "conflicting_fields", "not both"),
        (OptimalEmbedding(theiler=1990), X, "theiler_too_wide", "Lower `theiler`"),
        (MarkovOrder(history=21), X, "too_many_terms", "at most 20"),
        (Entropy(of={}), X, "no_terms", "empty"),
        (Entropy(of={"x": [0, 1]}, given={"x": [0]}), X, "overlapping_terms", "x[0]"),
        (Entropy(of={"x": [1]}, given={"x": [-5000]}), X, "too_short", "at least 5021"),
    ],
)
def test_refusals_name_the_cause(spec, data, code, words):
    with pytest.raises(Refused, match=re.escape(words)) as refusal:
        plan(spec, data)
    assert refusal.value.code == code


def test_work_past_the_limit_is_refused_with_a_remedy():
    with pytest.raises(Refused, match=r"seconds of one core.*`pairs` at `auto`") as refusal:
        make_plan(OptimalEmbedding(pairs="all"), as_series(np.tile(X, 50)), max_work=2)
    assert refusal.value.code == "too_much_work"


def test_a_plan_survives_storage():
    planned = plan(Entropy(of={"y": [1], "x": [1]}), {"x": X, "y": Y})
    loaded = load_plan("entropy", planned.model_dump_json().encode())
    assert (loaded.settings, loaded.scales) == (planned.settings, planned.scales)
    assert list(loaded.settings.of) == ["y", "x"]


def test_no_row_spans_two_groups():
    spec = Entropy(of={"x": [1]}, given={"x": [-4]}, theiler=0)
    assert analyse(spec, X[:600], [30] * 20).rows[0].total_pairs == math.comb(20 * 25, 2)


def test_one_blank_loses_only_the_rows_that_touch_it():
    sine = np.sin(np.arange(200) / 3)
    sine[90] = np.nan
    spec = Entropy(of={"x": [1]}, given={"x": [-4, 0]}, theiler=0)
    assert analyse(spec, sine).rows[0].total_pairs == math.comb(195 - 3, 2)


def test_a_job_far_too_large_for_the_memory_is_refused():
    planned = plan(OptimalEmbedding(), X).model_copy(update={"memory": 1e15})
    with pytest.raises(Refused, match="GB of memory"):
        analysis_for("optimal_embedding", planned, as_series(X))


def test_preparing_is_progress_and_a_closed_executor_stops_at_a_checkpoint():
    class Endless(OptimalEmbeddingAnalysis):
        def prepare(self, parallel_map):
            assert 0 < executor.progress <= self.preparation
            checkpoint()
            executor.close()
            checkpoint()
            pytest.fail("It went on.")

    executor = Executor(1)
    with pytest.raises(Stopped):
        executor.run(Endless(plan(OptimalEmbedding(), X), as_series(X)))
    checkpoint()  # The caller's thread is free for its next job.
