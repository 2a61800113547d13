"""The panels of `lag_selection`: the evidence for each term, and where the terms lie."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lagsift.analyses.lag_selection.schema import Evidence, LagSelectionResult, Rejected
from lagsift.base.schema import Embedding
from lagsift.show.labels import labels, term_labels
from lagsift.show.panel import (
    BLUE,
    ERRORS,
    GREY,
    ORANGE,
    STYLES,
    Panel,
    caption,
    column,
    logarithmic,
    say,
    whole_numbers,
)

Rows = Sequence[Evidence | Rejected]

_BARS: dict[str | None, dict[str, Any]] = {
    "mean": {"label": "changes the mean", "color": BLUE},
    "spread": {"label": "changes the spread", "color": ORANGE, "hatch": "//"},
    None: {"label": "not shown to help", "color": "white", "edgecolor": GREY},
}
_FEWEST_LINES = 4  # So that one bar does not fill the panel.
_FAINTEST = 1e-4
_MOST_EVEN_LAGS = 50  # Among more, an even scale would crowd the recent ones.
_OTHERS = {"color": GREY, "marker": "P", "label": "other columns"}
_INFORMATION = "Information, nats"
_NOTHING = "No past value helps"


def panels(result: LagSelectionResult) -> Iterator[Panel]:
    """Where nothing helps, they show what came closest."""
    rows: Rows = result.evidence or result.rejected
    title, about = "The evidence for each past value", "What is lost if it alone is left out."
    if not result.evidence:
        title, about = _NOTHING, caption(rows and "These came closest, but were left out.")
    scale = f"0.01 nats narrow a forecast by about 1%. Whiskers reach {ERRORS} standard errors."
    yield Panel(title, caption(about, rows and scale), partial(_evidence, result, rows))
    about = caption(
        rows and "The same values, among all the lags that were tried.",
        result.alternatives and "A hollow mark could replace the one at its height about as well.",
    )
    yield Panel("Where they lie in the past", about, partial(_places, result, rows))


def _evidence(result: LagSelectionResult, rows: Rows, axes: Axes) -> None:
    for changes, style in _BARS.items():
        own = {n: row for n, row in enumerate(rows) if getattr(row, "changes", None) == changes}
        if own:
            worth, errors = (column(own.values(), f) for f in ("information", "standard_error"))
            axes.barh([*own], worth, 0.7, xerr=ERRORS * errors, error_kw={"lw": 1}, **style)
    terms = [(row.column, row.lag) for row in rows]
    named = term_labels(terms, result.settings.candidates, result.words)
    axes.set_yticks(range(len(rows)), named, fontsize=9 if len(rows) <= 14 else 8)
    spare = max(_FEWEST_LINES - len(rows), 0) / 2
    axes.set_ylim(len(rows) - 0.4 + spare, -0.6 - spare)
    axes.set(xlabel=_INFORMATION, ylabel="Past value")
    axes.locator_params("x", nbins=3)
    if not rows:
        axes.set_xlim(0, 1)
        say(axes, _NOTHING)


def _places(result: LagSelectionResult, rows: Rows, axes: Axes) -> None:
    settings = result.settings
    worth = {(row.column, row.offset): max(row.information, _FAINTEST) for row in rows}
    substitutes = {_only(row.added): worth[_only(row.removed)] for row in result.alternatives}
    columns = list(dict.fromkeys(own for own, _ in [*worth, *substitutes]))
    named = labels([*settings.candidates, *columns], 20)
    styles = {own: s | {"label": named[own]} for own, s in zip(columns, STYLES, strict=False)}

    def points(heights: dict[tuple[str, int], float], own: str) -> tuple[list[int], list[float]]:
        offsets = [offset for other, offset in heights if other == own]
        return [settings.lead - at for at in offsets], [heights[own, at] for at in offsets]

    for own in columns:
        style: dict[str, Any] = {**styles.get(own, _OTHERS), "markersize": 6, "linestyle": ""}
        axes.plot(*points(substitutes, own), **{**style, "markerfacecolor": "white", "label": ""})
        axes.plot(*(chosen := points(worth, own)), **style)
        axes.vlines(chosen[0], _FAINTEST / 10, chosen[1], color=style["color"], linewidth=1)
    logarithmic(axes.yaxis, np.array([*worth.values(), min(worth.values(), default=1) / 2]))
    reach = -min(own[0] for own in [*settings.candidates.values(), *result.embedding.values()])
    if reach > _MOST_EVEN_LAGS * settings.lead:
        logarithmic(axes.xaxis, np.array([settings.lead, settings.lead + reach]))
    else:
        axes.set_xlim(settings.lead - 0.5 - 0.03 * reach, settings.lead + 0.5 + 1.03 * reach)
        whole_numbers(axes.xaxis)
    axes.set(xlabel=f"How much earlier, in {result.words.steps}", ylabel=_INFORMATION)
    if not worth:
        say(axes, _NOTHING)


def _only(embedding: Embedding) -> tuple[str, int]:
    ((own, (offset,)),) = embedding.items()
    return own, offset
