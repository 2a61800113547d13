"""What the panels that are drawn against the resolution share."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes

from lagsift.analyses._resolution.schema import ResolutionSettings
from lagsift.show.panel import (
    ERRORS,
    STYLES,
    column,
    logarithmic,
    name,
    say,
)

RowT = TypeVar("RowT")

BARS = f"Bars reach {ERRORS} standard errors to each side, and are often smaller than the dots."
TOO_FEW = "Too few pairs match"


def against_epsilon(axes: Axes, rows: Sequence[RowT], settings: ResolutionSettings) -> list[RowT]:
    """Sets up the horizontal axis, and gives the rows from fine to coarse."""
    epsilons = column(rows, "epsilon")
    logarithmic(axes.xaxis, epsilons)
    axes.set_xlabel(f"Resolution ε of {settings.quantity(name(next(iter(settings.spreads))))}")
    return [rows[place] for place in np.argsort(epsilons, kind="stable")]


def entropy_curve(
    axes: Axes, rows: Sequence[Any], error: str, label: str | None, **style: Any
) -> None:
    entropies, errors = column(rows, "conditional_entropy"), ERRORS * column(rows, error)
    style = STYLES[0] | {"elinewidth": 1, "capsize": 2} | style
    axes.errorbar(column(rows, "epsilon"), entropies, errors, label=label, **style)
    axes.set_ylabel("Entropy, nats")
    if np.isnan(entropies).all():
        say(axes, TOO_FEW)
