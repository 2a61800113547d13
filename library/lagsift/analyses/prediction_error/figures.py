"""The panels of `prediction_error`, after Holstein & Kantz's Fig. 6."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from lagsift.analyses._resolution.figures import against_epsilon
from lagsift.analyses.optimal_embedding.figures import embedding_map
from lagsift.analyses.prediction_error.schema import PredictionErrorResult
from lagsift.show.panel import GREY, STYLES, Panel, column, name, say, whole_numbers


def panels(result: PredictionErrorResult) -> Iterator[Panel]:
    caption = "A hollow dot rests on under half of the rows, which may be the easy ones."
    yield Panel("Prediction error", caption, partial(_errors, result))
    caption = "The share of the rows that have an analogue within ε. Ranks need a half."
    yield Panel("Coverage", caption, partial(_coverage, result))
    yield embedding_map(result)
    caption = "Among all the embeddings that cover half of the rows. 1 is the best."
    yield Panel("The rank of J*(ε)", caption, partial(_ranks, result))


def _errors(result: PredictionErrorResult, axes: Axes) -> None:
    rows = against_epsilon(axes, result.rows, result.settings)
    epsilons, errors = column(rows, "epsilon"), column(rows, "rmse")
    given = [row for row in result.errors if row.source == "given"]
    for place in range(count := len(result.settings.embeddings)):
        own = sorted((row for row in given[place::count] if row.rank), key=lambda row: row.epsilon)
        label = None if place else "your embeddings"
        axes.plot(column(own, "epsilon"), column(own, "rmse"), ".:", c=GREY, lw=1, label=label)
    axes.plot(epsilons, column(rows, "standard_rmse"), "--", label="best standard", **STYLES[1])
    axes.plot(epsilons, errors, label="J*(ε)", **STYLES[0])
    thin = np.isnan(column(rows, "rank"))
    axes.plot(epsilons[thin], errors[thin], linestyle="", markerfacecolor="white", **STYLES[0])
    axes.set_ylabel(f"RMS error of {result.settings.quantity(name(result.settings.target))}")
    axes.set_ylim(bottom=0)
    if np.isnan(errors).all():
        say(axes, "No row has an analogue")


def _coverage(result: PredictionErrorResult, axes: Axes) -> None:
    rows = against_epsilon(axes, result.rows, result.settings)
    axes.plot(column(rows, "epsilon"), column(rows, "coverage"), **STYLES[0])
    axes.axhline(0.5, color=GREY, linestyle=":")
    axes.set(ylabel="Rows with an analogue in J*(ε)", ylim=(0, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _ranks(result: PredictionErrorResult, axes: Axes) -> None:
    rows = against_epsilon(axes, result.rows, result.settings)
    axes.plot(column(rows, "epsilon"), column(rows, "rank"), **STYLES[0])
    rivals = len(result.settings.standard_embeddings) + len(result.settings.embeddings)
    axes.set(ylabel="Rank", ylim=(rivals + 1.5, 0.3))
    whole_numbers(axes.yaxis)
    axes.set_yticks([1, *(tick for tick in axes.get_yticks() if 2 < tick <= rivals + 1)])
