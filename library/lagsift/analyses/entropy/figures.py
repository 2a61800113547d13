"""The panels of `entropy`."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from lagsift.analyses._resolution.figures import BARS, NOTHING_DRAWN, against_epsilon, entropy_curve
from lagsift.analyses.entropy.schema import EntropyResult
from lagsift.show.panel import STYLES, Panel, column, logarithmic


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

    drawn = any(row.pairs for row in result.rows)
    about = f"What stays uncertain at each resolution. {BARS}"
    yield Panel("Entropy", about if drawn else NOTHING_DRAWN, entropies)
    about = "The share of the pairs of rows that match in all the values together."
    yield Panel("Correlation sum", about if drawn else NOTHING_DRAWN, sums)
