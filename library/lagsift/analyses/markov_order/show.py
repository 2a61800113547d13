"""The answer of `markov_order` in words, and its table."""

from collections.abc import Iterator

from lagsift.analyses._resolution.show import (
    TOO_FEW_PAIRS,
    about_entropy,
    at_resolutions,
    steadiest,
)
from lagsift.analyses.markov_order.schema import MarkovOrderResult
from lagsift.show.tables import Table, table_of
from lagsift.show.view import View


def _sentences(result: MarkovOrderResult) -> Iterator[str]:
    rows, target = [row for row in result.rows if row.order is not None], result.settings.target
    if not rows:
        yield TOO_FEW_PAIRS
        return
    if wins := steadiest(rows, lambda row: row.order, len(result.rows)):
        order, where = wins[0].order, at_resolutions(wins, len(result.rows))
        kept = f"the latest {result.words.span(order)}" if order else "none"
        yield f"The best Markov order for {target} is {order} {where}: keep {kept} of its past."
    else:
        yield f"No one Markov order suits {target} over many resolutions."
    orders = [row.order or 0 for row in rows]
    if min(orders) < max(orders):
        yield f"Over all the resolutions, the order runs from {min(orders)} to {max(orders)}."


def _tables(result: MarkovOrderResult) -> Iterator[Table]:
    words = result.words
    yield table_of(
        "rows",
        f"The best order at each resolution. {about_entropy(result.settings)}",
        result.rows,
        {
            "ε": "epsilon",
            "order": "order",
            "past to keep": lambda row: words.span(row.order) if row.order else None,
            "entropy": "conditional_entropy",
            "pairs": "pairs",
        },
    )


VIEW = View("How many consecutive past values are worth keeping?", _sentences, _tables)
