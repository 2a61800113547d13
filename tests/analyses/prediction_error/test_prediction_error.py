import numpy as np
import pytest

from lagsift import OptimalEmbedding, PredictionError
from lagsift.analyses.prediction_error.analogues import Analogues
from lagsift.analyses.prediction_error.kernels import ALL_EPSILONS, fill_levels, quantiser_for
from lagsift.errors import Refused
from lagsift.series.rows import Term, rows_of
from lagsift.systems import autoregressive, generalized_henon
from tests.counting.test_criteria import GROUPS, LABELS, epsilons_at, terms, two_columns
from tests.naive import analogues as naive
from tests.naive import pairs as naive_pairs
from tests.support import analyse, as_series, on_one_clock, plan


@pytest.mark.parametrize(
    ("seed", "lead", "theiler", "starts"), [(0, 1, 0, None), (1, 3, 12, None), (2, 1, 2, (30, 0))]
)
def test_every_error_equals_brute_force(seed, lead, theiler, starts):
    columns = two_columns(seed)
    spec = PredictionError(
        target="x",
        inputs=["y"],
        history=3,
        lead=lead,
        theiler=theiler,
        epsilons=[0.5, 1e-6, 0.1, 40],
        embeddings=[{"x": [-31, 0], "y": [-1]}, {}],
    )
    series, days = on_one_clock(columns, GROUPS, starts) if starts else (columns, None)
    result = analyse(spec, series, GROUPS)
    settings = result.settings
    assert len(settings.standard_embeddings) == 21
    used = [settings.candidates, *settings.standard_embeddings, *settings.embeddings]
    rows = naive_pairs.rows(columns, LABELS, [("x", lead), *(t for e in used for t in terms(e))])
    assert len(result.errors) >= 4 * 23
    for found in result.errors:
        reach, past = epsilons_at(result, found.epsilon), terms(found.embedding)
        rmse, coverage = naive.error(
            columns, LABELS, rows, ("x", lead), past, reach, theiler, times=days
        )
        assert found.coverage == coverage
        assert found.rmse == (rmse if rmse is None else pytest.approx(rmse, rel=1e-10))


@pytest.mark.parametrize(
    "epsilons",
    [[0.5], [0.5, np.nextafter(0.5, 1)], [1e-300, 0.25, 1e300], np.geomspace(0.01, 3, 250)],
)
def test_levels_are_exact_at_the_very_edge_of_an_epsilon(epsilons):
    edges = np.r_[epsilons, np.nextafter(epsilons, 0), np.nextafter(epsilons, np.inf)]
    others = np.r_[0, np.nan, edges, -edges, np.random.default_rng(0).normal(size=1000)]
    levels = np.empty(others.size, np.uint8)
    fill_levels(quantiser_for(np.outer([3.0, 1.0], epsilons)), 1, 0.0, others, levels)
    np.testing.assert_array_equal(levels, naive.levels(0.0, others, epsilons))


def test_a_library_of_several_tiles_equals_brute_force():
    random = np.random.default_rng(0)
    columns = {"x": random.normal(size=70_000).round(2), "y": random.normal(size=70_000)}
    columns["y"][random.integers(70_000, size=2000)] = np.nan
    series, labels = as_series(columns, [30_000, 40_000]), np.repeat([0, 1], [30_000, 40_000])
    target, units, epsilons = Term("x", 1), {"x": 1.0, "y": 2.0}, [0.01, 0.1, 1.0]
    now, old, other = Term("x", 0), Term("x", -900), Term("y", -2)
    sets = [frozenset(own) for own in ([now], [now, old], [other, old], [], [now, other])]
    predictors = [(own, ALL_EPSILONS) for own in sets] + [(frozenset([now, old, other]), 2)]
    rows = rows_of(series, [target, now, old, other])
    asked = np.r_[rows[:2], rows[np.searchsorted(rows, 23_920) :][:3], rows[-2:]]
    table = Analogues(series, units, 50, rows, columns["x"][rows + 1], epsilons, predictors)

    squares, covered = table.errors(asked)

    for q, (past, only) in enumerate(predictors):
        for level in range(3) if only == ALL_EPSILONS else [only]:
            reach = {name: unit * epsilons[level] for name, unit in units.items()}
            rmse, coverage = naive.error(columns, labels, rows, target, past, reach, 50, asked)
            assert covered[q, level] / asked.size == coverage
            assert squares[q, level] == pytest.approx((rmse or 0) ** 2 * covered[q, level])


def test_only_embeddings_that_cover_half_the_rows_are_ranked():
    x = autoregressive(1500, {0: 0.4, -2: 0.4})
    result, search = analyse(PredictionError(), x), analyse(OptimalEmbedding(), x)
    assert [row.embedding for row in result.rows] == [row.embedding for row in search.rows]
    for row in result.rows:
        scores = [score for score in result.errors if score.epsilon == row.epsilon]
        ranked = {str(score.embedding): score for score in scores if score.coverage >= 0.5}
        assert all((score.rank is None) == (score.coverage < 0.5) for score in scores)
        by_error = sorted(ranked.values(), key=lambda score: score.rmse)
        assert [score.rank for score in by_error] == list(range(1, len(ranked) + 1))
        assert row.standard_rmse == min(s.rmse for s in by_error if s.source == "standard")
    assert any(score.rank is None and score.rmse is not None for score in result.errors)


def test_figure_6_j_star_beats_every_standard_embedding():
    x = generalized_henon(10_000)
    rows = analyse(PredictionError(balance=4, theiler=0), x).rows
    middle = [row for row in rows if 0.03 <= row.epsilon / x.std() <= 1]
    assert len(middle) == 24
    assert all(row.rank == 1 and row.rmse < row.standard_rmse for row in middle)


def test_one_wild_value_does_not_decide_the_errors():
    x = autoregressive(3000, {0: 0.4, -2: 0.4})
    x[1000] = 1e12
    result = analyse(PredictionError(epsilons=[0.5]), x)
    assert result.rows[0].rmse == pytest.approx(1, abs=0.1)
    assert [note.code for note in result.notes] == ["outliers_clipped"]


def test_a_short_series_keeps_the_standard_embeddings_that_it_can_afford():
    planned = plan(PredictionError(), autoregressive(30, {}))
    assert {"x": [-1, 0]} in planned.settings.standard_embeddings
    assert {"x": [-20, -15, -10, -5, 0]} not in planned.settings.standard_embeddings
    assert "standard_embeddings_left_out" in [note.code for note in planned.notes]


def test_the_target_cannot_predict_itself():
    with pytest.raises(Refused, match="not known yet"):
        plan(PredictionError(embeddings=[{"x": [1]}]), autoregressive(300, {}))


def test_the_result_is_the_same_for_any_number_of_threads():
    x = np.sin(autoregressive(3000, {0: 0.9}))
    assert analyse(PredictionError(), x, threads=1) == analyse(PredictionError(), x, threads=3)
