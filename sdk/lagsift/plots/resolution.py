"""The panels of the analyses that answer at each resolution."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes

from lagsift.plots.panel import (
    BLUE,
    ERRORS,
    GREY,
    STYLES,
    Panel,
    column,
    graded,
    logarithmic,
    name,
    say,
    whole_numbers,
)
from lagsift.schemas.entropy import EntropyResult
from lagsift.schemas.markov_order import MarkovOrderResult
from lagsift.schemas.optimal_embedding import OptimalEmbeddingResult
from lagsift.schemas.prediction_error import PredictionErrorResult
from lagsift.schemas.resolution import ResolutionSettings

RowT = TypeVar("RowT")

_BARS = f"Bars reach {ERRORS} standard errors to each side, and are often smaller than the dots."
_FEWEST_PAIRS = 10
_TOO_FEW = "Too few pairs match"


def optimal_embedding_panels(result: OptimalEmbeddingResult) -> Iterator[Panel]:
    def entropies(axes: Axes) -> None:
        rows = against_epsilon(axes, result.rows, result.settings)
        alone = column(rows, "conditional_entropy") + column(rows, "redundancy")
        axes.plot(column(rows, "epsilon"), alone, "--", color=GREY, label="knowing nothing")
        _entropy_curve(axes, rows, "standard_error", "knowing J*(ε)")

    yield embedding_map(result)
    gap = "The gap between the curves is what the past values say about the target."
    yield Panel("What stays uncertain", f"{gap} {_BARS}", entropies)


def markov_order_panels(result: MarkovOrderResult) -> Iterator[Panel]:
    def orders(axes: Axes) -> None:
        rows = against_epsilon(axes, result.rows, result.settings)
        axes.plot(column(rows, "epsilon"), column(rows, "order"), ds="steps-mid", **STYLES[0])
        axes.set(ylabel="Markov order", ylim=(-0.5, result.settings.history + 0.5))
        whole_numbers(axes.yaxis)

    def entropies(axes: Axes) -> None:
        rows = against_epsilon(axes, result.entropies, result.settings)
        for order, color in enumerate(graded(axes, range(result.settings.history + 1), "Order")):
            own = [row for row in rows if row.order == order and row.pairs >= _FEWEST_PAIRS]
            axes.plot(column(own, "epsilon"), column(own, "conditional_entropy"), c=color, lw=1)
        best = sorted(result.rows, key=lambda row: row.epsilon)
        _entropy_curve(axes, best, "entropy_error", "the best order", color="black", linewidth=0)

    caption = "Few pairs hold the order down at fine ε, and coarse values drive it up at large ε."
    yield Panel("The best order", caption, orders)
    caption = (
        "A longer past stops helping where the curves meet. They end where few pairs match. Bars "
        f"reach {ERRORS} of the paper's errors, which are too small at coarse ε."
    )
    yield Panel("The entropy at each order", caption, entropies)


def entropy_panels(result: EntropyResult) -> Iterator[Panel]:
    def entropies(axes: Axes) -> None:
        _entropy_curve(
            axes, against_epsilon(axes, result.rows, result.settings), "standard_error", None
        )

    def sums(axes: Axes) -> None:
        rows = [row for row in against_epsilon(axes, result.rows, result.settings) if row.pairs]
        axes.plot(column(rows, "epsilon"), column(rows, "correlation_sum"), **STYLES[0])
        axes.set_ylabel("Share of pairs that match")
        logarithmic(axes.yaxis, column(rows, "correlation_sum"))

    caption = "It keeps rising towards fine ε for noise, and levels off for a deterministic law."
    yield Panel("Entropy", f"{caption} {_BARS}", entropies)
    caption = "Over all the terms together. Its slope is their correlation dimension."
    yield Panel("Correlation sum", caption, sums)


def embedding_map(result: OptimalEmbeddingResult | PredictionErrorResult) -> Panel:
    caption = "Read upwards from an ε: a filled cell is a past value in the best set."
    if result.settings.search == "screened":
        caption += " The rows are the shortlist that screening left of the candidates."
    return Panel("J*(ε), the best set at each resolution", caption, partial(_draw_map, result))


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
        axes.broken_barh(unknown, (-0.5, len(terms) or 1), label=_TOO_FEW.lower(), **style)
    alone = shortlist.keys() == {target}
    labels = [str(offset) if alone else f"{name(own)}[{offset}]" for own, offset in terms]
    axes.set_yticks(range(len(terms)), labels, fontsize=10 if len(terms) <= 14 else 8)
    axes.set_ylim(max(len(terms), 1) - 0.5, -0.5)
    axes.set_ylabel("Offset (0 is the latest value)" if alone else "Past value")


def against_epsilon(axes: Axes, rows: Sequence[RowT], settings: ResolutionSettings) -> list[RowT]:
    """Sets up the horizontal axis, and gives the rows from fine to coarse."""
    epsilons = column(rows, "epsilon")
    logarithmic(axes.xaxis, epsilons)
    axes.set_xlabel(f"Resolution ε of {settings.quantity(name(next(iter(settings.spreads))))}")
    return [rows[place] for place in np.argsort(epsilons, kind="stable")]


def _entropy_curve(
    axes: Axes, rows: Sequence[Any], error: str, label: str | None, **style: Any
) -> None:
    entropies, errors = column(rows, "conditional_entropy"), ERRORS * column(rows, error)
    style = STYLES[0] | {"elinewidth": 1, "capsize": 2} | style
    axes.errorbar(column(rows, "epsilon"), entropies, errors, label=label, **style)
    axes.set_ylabel("Entropy, nats")
    if np.isnan(entropies).all():
        say(axes, _TOO_FEW)
