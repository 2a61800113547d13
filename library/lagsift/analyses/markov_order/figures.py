"""The panels of `markov_order`."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from lagsift.analyses._resolution.figures import NOTHING_DRAWN, against_epsilon, entropy_curve
from lagsift.analyses.markov_order.schema import MarkovOrderResult
from lagsift.show.panel import ERRORS, STYLES, Panel, column, graded, whole_numbers

_FEWEST_PAIRS = 10


def panels(result: MarkovOrderResult) -> Iterator[Panel]:
    def orders(axes: Axes) -> None:
        rows = against_epsilon(axes, result.rows, result.settings)
        axes.plot(column(rows, "epsilon"), column(rows, "order"), ds="steps-mid", **STYLES[0])
        axes.set(
            ylabel=f"Order, in {result.words.steps}", ylim=(-0.5, result.settings.history + 0.5)
        )
        whole_numbers(axes.yaxis)

    def entropies(axes: Axes) -> None:
        rows = against_epsilon(axes, result.entropies, result.settings)
        for order, color in enumerate(graded(axes, range(result.settings.history + 1), "Order")):
            own = [row for row in rows if row.order == order and row.pairs >= _FEWEST_PAIRS]
            axes.plot(column(own, "epsilon"), column(own, "conditional_entropy"), c=color, lw=1)
        best = sorted(result.rows, key=lambda row: row.epsilon)
        entropy_curve(axes, best, "entropy_error", "the best order", color="black", linewidth=0)

    drawn = any(row.order is not None for row in result.rows)
    about = (
        "How much of the past to keep. It can be too low at fine ε, where few pairs match, and "
        "too high at coarse ε, where older values make up for lost detail."
    )
    yield Panel("The best order", about if drawn else NOTHING_DRAWN, orders)
    about = (
        "Where two curves meet, the longer past adds nothing. A curve ends where few pairs match. "
        f"Bars reach {ERRORS} of Holstein & Kantz's errors, which are too small at coarse ε."
    )
    yield Panel("The entropy at each order", about if drawn else NOTHING_DRAWN, entropies)
