"""What the panels that are drawn against the resolution share."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes

from lagsift.analyses._resolution.schema import ResolutionSettings
from lagsift.show.labels import label
from lagsift.show.panel import ERRORS, STYLES, column, logarithmic, say

RowT = TypeVar("RowT")

BARS = f"Bars reach {ERRORS} standard errors to each side, and may hide behind the dots."
TOO_FEW = "Too few pairs match"
NOTHING_DRAWN = "Too few pairs of rows match to draw it."


def against_epsilon(axes: Axes, rows: Sequence[RowT], settings: ResolutionSettings) -> list[RowT]:
    """Sets up the horizontal axis, and gives the rows from fine to coarse."""
    epsilons = column(rows, "epsilon")
    logarithmic(axes.xaxis, epsilons)
    axes.set_xlabel(
        f"Resolution ε of {settings.quantity(label(next(iter(settings.spreads)), 20, 1))}"
    )
    return [rows[place] for place in np.argsort(epsilons, kind="stable")]


def entropy_curve(
    axes: Axes, rows: Sequence[Any], error: str, legend: str | None, **style: Any
) -> None:
    entropies, errors = column(rows, "conditional_entropy"), ERRORS * column(rows, error)
    style = STYLES[0] | {"elinewidth": 1, "capsize": 2} | style
    axes.errorbar(column(rows, "epsilon"), entropies, errors, label=legend, **style)
    axes.set_ylabel("Entropy, nats")
    if np.isnan(entropies).all():
        say(axes, TOO_FEW)
