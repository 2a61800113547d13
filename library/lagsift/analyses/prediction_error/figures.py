"""The panels of `prediction_error`, after Holstein & Kantz's Fig. 6."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from lagsift.analyses._resolution.figures import against_epsilon
from lagsift.analyses.optimal_embedding.figures import embedding_map
from lagsift.analyses.prediction_error.schema import PredictionErrorResult
from lagsift.show.labels import label
from lagsift.show.panel import GREY, STYLES, Panel, caption, column, logarithmic, say, whole_numbers


def panels(result: PredictionErrorResult) -> Iterator[Panel]:
    scored = [row for row in result.rows if row.rmse is not None]
    about = caption(
        "Lower is better." if scored else "No row has an analogue in the chosen set.",
        any(row.rank is None for row in scored)
        and "A hollow dot rests on under half of the rows, which may be the easy ones.",
    )
    yield Panel("Prediction error", about, partial(_errors, result))
    about = "The share of the rows that have an analogue within ε. The dotted line marks a half."
    yield Panel("Coverage", about, partial(_coverage, result))
    yield embedding_map(result)
    about = "Among the sets that cover half of the rows; 1 is the best. Below a half there is none."
    yield Panel("The rank of the chosen set", about, partial(_ranks, result))


def _errors(result: PredictionErrorResult, axes: Axes) -> None:
    rows = against_epsilon(axes, result.rows, result.settings)
    epsilons, errors = column(rows, "epsilon"), column(rows, "rmse")
    given = [row for row in result.errors if row.source == "given"]
    for place in range(count := len(result.settings.embeddings)):
        own = sorted((row for row in given[place::count] if row.rank), key=lambda row: row.epsilon)
        legend = None if place else "your sets"
        axes.plot(column(own, "epsilon"), column(own, "rmse"), ".:", c=GREY, lw=1, label=legend)
    axes.plot(
        epsilons, column(rows, "standard_rmse"), "--", label="best evenly spaced", **STYLES[1]
    )
    axes.plot(epsilons, errors, label="chosen set, J*(ε)", **STYLES[0])
    thin = np.isnan(column(rows, "rank"))
    axes.plot(epsilons[thin], errors[thin], linestyle="", markerfacecolor="white", **STYLES[0])
    axes.set_ylabel(
        f"RMS error of {result.settings.quantity(label(result.settings.target, 18, 1))}"
    )
    logarithmic(axes.yaxis, np.concatenate([line.get_ydata() for line in axes.lines]))
    if np.isnan(errors).all():
        say(axes, "No row has an analogue")


def _coverage(result: PredictionErrorResult, axes: Axes) -> None:
    rows = against_epsilon(axes, result.rows, result.settings)
    axes.plot(column(rows, "epsilon"), column(rows, "coverage"), **STYLES[0])
    axes.axhline(0.5, color=GREY, linestyle=":")
    axes.set(ylabel="Rows with an analogue", ylim=(0, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _ranks(result: PredictionErrorResult, axes: Axes) -> None:
    rows = against_epsilon(axes, result.rows, result.settings)
    axes.plot(column(rows, "epsilon"), column(rows, "rank"), **STYLES[0])
    rivals = len(result.settings.standard_embeddings) + len(result.settings.embeddings)
    axes.set(ylabel="Rank", ylim=(rivals + 1.5, 0.3))
    whole_numbers(axes.yaxis)
    axes.set_yticks([1, *(tick for tick in axes.get_yticks() if 2 < tick <= rivals + 1)])
