"""The panels of `optimal_embedding`."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lagsift.analyses._resolution.figures import (
    BARS,
    NOTHING_DRAWN,
    TOO_FEW,
    against_epsilon,
    entropy_curve,
)
from lagsift.analyses.optimal_embedding.schema import OptimalEmbeddingResult
from lagsift.analyses.prediction_error.schema import PredictionErrorResult
from lagsift.show.labels import term_labels
from lagsift.show.panel import BLUE, GREY, Panel, caption, column


def panels(result: OptimalEmbeddingResult) -> Iterator[Panel]:
    def entropies(axes: Axes) -> None:
        rows = against_epsilon(axes, result.rows, result.settings)
        alone = column(rows, "conditional_entropy") + column(rows, "redundancy")
        axes.plot(column(rows, "epsilon"), alone, "--", color=GREY, label="knowing nothing")
        entropy_curve(axes, rows, "standard_error", "knowing the best set")

    yield embedding_map(result)
    about = f"The gap between the curves is what the past values say about the target. {BARS}"
    drawn = any(row.embedding is not None for row in result.rows)
    yield Panel("What stays uncertain", about if drawn else NOTHING_DRAWN, entropies)


def embedding_map(result: OptimalEmbeddingResult | PredictionErrorResult) -> Panel:
    about = caption(
        "Read upwards from an ε: a filled cell is a past value in the best set."
        if any(row.embedding for row in result.rows)
        else "No past value is in a best set, so no cell is filled.",
        result.settings.search == "screened" and "The rows are a shortlist of those tried.",
    )
    return Panel("The best set at each resolution", about, partial(_draw_map, result))


def _draw_map(result: OptimalEmbeddingResult | PredictionErrorResult, axes: Axes) -> None:
    """As in Holstein & Kantz's Fig. 2, with the latest value at the top."""
    shortlist, target = result.settings.shortlist, result.settings.target
    rows = against_epsilon(
        axes, [*{row.epsilon: row for row in result.rows}.values()], result.settings
    )
    terms = [(own, offset) for own in shortlist for offset in reversed(shortlist[own])]
    logs = np.log(column(rows, "epsilon"))
    ends = np.pad(logs, 1, "reflect", reflect_type="odd") if logs.size > 1 else logs + np.r_[-1:2]
    edges = np.exp(((ends[:-1] + ends[1:]) / 2).clip(*np.log(axes.get_xlim())))

    def spans(marked: list[bool]) -> list[tuple[float, float]]:
        runs = ([*run] for mark, run in groupby(range(len(rows)), marked.__getitem__) if mark)
        return [(edges[run[0]], edges[run[-1] + 1] - edges[run[0]]) for run in runs]

    for place, (own, offset) in enumerate(terms):
        chosen = spans([offset in (row.embedding or {}).get(own, []) for row in rows])
        axes.broken_barh(chosen, (place - 0.38, 0.76), color=BLUE, linewidth=0)
    if unknown := spans([row.embedding is None for row in rows]):
        style: dict[str, Any] = {"facecolor": "none", "edgecolor": "#bbbbbb", "hatch": "//"}
        axes.broken_barh(unknown, (-0.5, len(terms) or 1), label=TOO_FEW.lower(), **style)
    alone = shortlist.keys() == {target}
    lagged = [(own, result.settings.lead - offset) for own, offset in terms]
    named = [str(lag) for _, lag in lagged]
    if not alone:
        named = term_labels(lagged, result.settings.candidates, result.words)
    axes.set_yticks(range(len(terms)), named, fontsize=9 if len(terms) <= 14 else 8)
    axes.set_ylim(max(len(terms), 1) - 0.5, -0.5)
    axes.set_ylabel(f"Earlier by, in {result.words.steps}" if alone else "Past value")
