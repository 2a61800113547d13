"""What the figures draw is what the result holds."""

from datetime import datetime

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from lagsift import Forecast
from tests.show.cases import CASES, X, result_of
from tests.support import analyse


@pytest.fixture(autouse=True)
def _no_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("case", CASES)
def test_every_panel_has_a_title_and_labelled_axes(case):
    figure = result_of(case).plot()
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    assert len(panels) >= 2
    assert all(axes.get_title() and axes.get_xlabel() and axes.get_ylabel() for axes in panels)


@pytest.mark.parametrize("case", ["J*", "J* among 200", "J* at scattered epsilons"])
def test_the_map_fills_exactly_the_cells_of_each_best_set(case):
    result, axes = result_of(case), Figure().add_subplot()
    assert result.plot(axes) is axes.figure
    shortlist = result.settings.shortlist
    terms = [(column, offset) for column in shortlist for offset in reversed(shortlist[column])]
    for place, (column, offset) in enumerate(terms):
        assert str(1 - offset) in axes.get_yticklabels()[place].get_text()
        spans = [path.get_extents() for path in axes.collections[place].get_paths()]
        for row in result.rows:
            filled = any(span.contains(row.epsilon, place) for span in spans)
            assert filled == (offset in (row.embedding or {}).get(column, []))


def test_error_bars_reach_two_standard_errors():
    result = result_of("J*")
    bars = result.plot().axes[1].containers[0].lines[2][0].get_segments()
    expected = [4 * row.standard_error for row in result.rows]
    assert [np.ptp(bar[:, 1]) for bar in bars] == pytest.approx(expected)


def test_the_fan_opens_from_the_last_value_and_spans_the_intervals():
    result = analyse(Forecast(horizon=5), X)
    assert [row.value for row in result.recent] == X[-40:].tolist()
    (axes,) = result.plot().axes
    observed, forecast = (line.get_xydata().tolist() for line in axes.lines)
    assert forecast == [observed[-1], *([row.index, row.value] for row in result.forecast)]
    widest = {*axes.collections[0].get_paths()[0].vertices[:, 1]}
    assert {row.intervals[-1].upper for row in result.forecast} <= widest


def test_the_backtest_draws_no_forecast_across_a_gap():
    values = np.where(abs(np.arange(X.size) - 1950) < 20, np.nan, X)
    _observed, *forecasts = analyse(Forecast(holdout=100), values).plot().axes[1].lines
    assert [set(np.diff(line.get_xdata())) for line in forecasts] == [{1}, {1}]


def test_the_backtest_draws_sampled_origins_one_by_one():
    result = analyse(Forecast(horizon=200, holdout=1000), X)
    held_out = {row.index: row.value for row in result.predictions if row.step == 1}
    _observed, *forecasts = result.plot().axes[1].lines
    assert [line.get_xydata().tolist() for line in forecasts] == [
        [[index, value]] for index, value in [*held_out.items()][-24:]
    ]


def test_recent_values_keep_to_the_group_and_show_its_gaps():
    values = np.where(np.arange(X.size) == X.size - 3, np.nan, X)
    recent = analyse(Forecast(), values, groups=[X.size - 5, 5]).recent
    assert len({row.index for row in recent}) == len(recent)
    assert [row.value for row in recent if row.index >= X.size - 5] == [
        *X[-5:-3],
        None,
        *X[-2:],
    ]


def test_a_notebook_gets_the_answer_its_figures_and_its_table():
    html = result_of("lags")._repr_html_()
    assert html.index("depends on x 1 step") < html.index("<table>") < html.index("<svg")
    assert "<script" not in result_of("lags among 200")._repr_html_()


def test_the_backtest_is_on_dates_and_counts_the_values_behind_each_step():
    result = result_of("dated forecast")
    _fan, backtest, errors, _coverage = result.plot().axes
    assert backtest.lines[0].get_xdata()[-1] == datetime(2026, 3, 29, 7)
    (top,) = errors.child_axes
    counts = {tick.get_position()[0]: tick.get_text() for tick in top.get_xticklabels()}
    assert counts == {step: str(15 - step) for step in (1, 4, 7, 9, 12)}


def test_a_dense_network_draws_its_surest_links_and_says_so():
    result = result_of("dense network")
    graph = next(result.section().panels())
    graph.draw(axes := Figure().add_subplot())
    found = sum(link.significant for link in result.links)
    assert f"the surest {len(axes.patches)} of {found}." in graph.caption
