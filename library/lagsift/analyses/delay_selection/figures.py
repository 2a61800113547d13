"""The panels of `delay_selection`: Simon & Verleysen's two criteria against the delay."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from lagsift.analyses.delay_selection.schema import DelaySelectionResult
from lagsift.show.panel import (
    ERRORS,
    GREY,
    STYLES,
    Panel,
    column,
    dot_spacing,
    graded,
    whole_numbers,
)


def panels(result: DelaySelectionResult) -> Iterator[Panel]:
    bands = (
        f"Bands reach {ERRORS} standard errors. What lies under the dotted line could be chance."
    )
    yield Panel(
        "What the past values say of the target",
        f"Higher is better. Compare delays along one curve, never the curves. {bands}",
        partial(_curves, result, "target", "delay", "best delay"),
    )
    yield Panel(
        "What they say of each other",
        f"The classical rule takes the first minimum, which need not predict best. {bands}",
        partial(_curves, result, "input", "first_minimum", "first minimum"),
    )


def _curves(
    result: DelaySelectionResult, criterion: str, pick: str, label: str, axes: Axes
) -> None:
    dimensions, delays = result.settings.dimensions, result.settings.delays
    styles: list[dict[str, Any]] = [
        s | {"label": f"dimension {d}"} for s, d in zip(STYLES, dimensions, strict=False)
    ]
    if len(dimensions) > len(STYLES):
        styles = [
            {"color": color, "marker": "."} for color in graded(axes, dimensions, "Dimension")
        ]
    picked = []
    for best, style in zip(result.best, styles, strict=True):
        rows = [row for row in result.rows if row.dimension == best.dimension]
        values = column(rows, f"{criterion}_information")
        errors = ERRORS * column(rows, f"{criterion}_error")
        axes.plot(delays, values, markevery=dot_spacing(len(delays)), **style)
        axes.fill_between(
            delays, values - errors, values + errors, color=style["color"], alpha=0.2, linewidth=0
        )
        if delay := getattr(best, pick):
            picked.append((delay, values[delays.index(delay)]))
    if picked:
        axes.plot(*zip(*picked, strict=True), "*", ms=11, mfc="white", mec="black", label=label)
    axes.axhline(column(result.rows, f"{criterion}_chance_level").max(), color=GREY, linestyle=":")
    axes.set(xlabel=f"Delay, in {result.words.steps}", ylabel="Mutual information, nats")
    whole_numbers(axes.xaxis)
