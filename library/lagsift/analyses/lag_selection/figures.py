"""The panels of `lag_selection`: the evidence for each term, and where the terms lie."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lagsift.analyses.lag_selection.schema import LagSelectionResult
from lagsift.base.schema import Embedding
from lagsift.show.panel import (
    BLUE,
    ERRORS,
    GREY,
    ORANGE,
    STYLES,
    Panel,
    column,
    logarithmic,
    name,
    say,
    whole_numbers,
)

_BARS: dict[str | None, dict[str, Any]] = {
    "mean": {"label": "changes the mean", "color": BLUE},
    "spread": {"label": "changes the spread", "color": ORANGE, "hatch": "//"},
    None: {"label": "required, but idle", "color": "white", "edgecolor": GREY},
}
_FEWEST_LINES = 4  # So that one bar does not fill the panel.
_FAINTEST = 1e-4
_OTHERS = {"color": GREY, "marker": "P"}


def panels(result: LagSelectionResult) -> Iterator[Panel]:
    caption = (
        "What is lost if that term alone is left out. 0.01 nats widen a forecast by about 1%. "
        f"Whiskers reach {ERRORS} standard errors."
    )
    yield Panel("The evidence for each term", caption, partial(_evidence, result))
    caption = (
        "The same, across all the offsets that were tried. A hollow mark could replace the term "
        "at its height, and do about as well."
    )
    yield Panel("Where they lie in the past", caption, partial(_places, result))


def _evidence(result: LagSelectionResult, axes: Axes) -> None:
    rows = result.evidence
    for changes, style in _BARS.items():
        if own := {place: row for place, row in enumerate(rows) if row.changes == changes}:
            worth, errors = (column(own.values(), f) for f in ("information", "standard_error"))
            axes.barh([*own], worth, 0.7, xerr=ERRORS * errors, error_kw={"lw": 1}, **style)
    labels = [f"{name(row.column)}[{row.offset}]" for row in rows]
    axes.set_yticks(range(len(rows)), labels, fontsize=10 if len(rows) <= 14 else 8)
    spare = max(_FEWEST_LINES - len(rows), 0) / 2
    axes.set_ylim(len(rows) - 0.4 + spare, -0.6 - spare)
    axes.set(xlabel="Information lost without it, nats", ylabel="Past value")
    axes.locator_params("x", nbins=4)
    if not rows:
        axes.set_xlim(0, 1)
        say(axes, "No past value helps")


def _places(result: LagSelectionResult, axes: Axes) -> None:
    worth = {(row.column, row.offset): max(row.information, _FAINTEST) for row in result.evidence}
    substitutes = {_only(row.added): worth[_only(row.removed)] for row in result.alternatives}
    columns = list(dict.fromkeys(own for own, _ in [*worth, *substitutes]))
    named = {own: style | {"label": name(own)} for own, style in zip(columns, STYLES, strict=False)}
    for own in columns:
        style: dict[str, Any] = {**named.get(own, _OTHERS), "markersize": 6, "linestyle": ""}
        axes.plot(*_points(substitutes, own), **{**style, "markerfacecolor": "white", "label": ""})
        axes.plot(*(chosen := _points(worth, own)), **style)
        axes.vlines(chosen[0], _FAINTEST / 10, chosen[1], color=style["color"], linewidth=1)
    logarithmic(axes.yaxis, np.array([*worth.values(), min(worth.values(), default=1) / 2]))
    tried = [*result.settings.candidates.values(), *result.embedding.values()]
    oldest = min(offsets[0] for offsets in tried)
    axes.set_xlim(1.03 * oldest - 0.5, 0.5 - 0.03 * oldest)
    axes.set(xlabel="Offset (0 is the latest value)", ylabel="Information lost without it, nats")
    whole_numbers(axes.xaxis)
    if not worth:
        say(axes, "No past value helps")


def _only(embedding: Embedding) -> tuple[str, int]:
    ((own, (offset,)),) = embedding.items()
    return own, offset


def _points(heights: dict[tuple[str, int], float], own: str) -> tuple[list[int], list[float]]:
    offsets = [offset for other, offset in heights if other == own]
    return offsets, [heights[own, offset] for offset in offsets]
