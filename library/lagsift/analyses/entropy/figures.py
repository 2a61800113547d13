"""The panels of `entropy`."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from lagsift.analyses._resolution.figures import BARS, against_epsilon, entropy_curve
from lagsift.analyses.entropy.schema import EntropyResult
from lagsift.show.panel import (
    STYLES,
    Panel,
    column,
    logarithmic,
)


def panels(result: EntropyResult) -> Iterator[Panel]:
    def entropies(axes: Axes) -> None:
        entropy_curve(
            axes, against_epsilon(axes, result.rows, result.settings), "standard_error", None
        )

    def sums(axes: Axes) -> None:
        rows = [row for row in against_epsilon(axes, result.rows, result.settings) if row.pairs]
        axes.plot(column(rows, "epsilon"), column(rows, "correlation_sum"), **STYLES[0])
        axes.set_ylabel("Share of pairs that match")
        logarithmic(axes.yaxis, column(rows, "correlation_sum"))

    caption = "It keeps rising towards fine ε for noise, and levels off for a deterministic law."
    yield Panel("Entropy", f"{caption} {BARS}", entropies)
    caption = "Over all the terms together. Its slope is their correlation dimension."
    yield Panel("Correlation sum", caption, sums)
