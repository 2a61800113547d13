"""The answer of `markov_order` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses._resolution.show import TOO_FEW_PAIRS, at_resolutions, steadiest
from lagsift.analyses.markov_order.schema import MarkovOrderResult
from lagsift.show.view import View


def _sentences(result: MarkovOrderResult) -> Iterator[str]:
    rows = [row for row in result.rows if row.order is not None]
    if not rows:
        yield TOO_FEW_PAIRS
        return
    if wins := steadiest(rows, lambda row: row.order, len(result.rows)):
        where = at_resolutions(wins, len(result.rows))
        yield f"The best Markov order for {result.settings.target} is {wins[0].order} {where}."
    else:
        yield f"No one Markov order suits {result.settings.target} over many resolutions."
    orders = [row.order or 0 for row in rows]
    if min(orders) < max(orders):
        yield f"Over all the resolutions, it runs from {min(orders)} to {max(orders)}."


VIEW = View(
    "How many consecutive past values are worth keeping?",
    _sentences,
    {
        "rows": (
            "The best order at each resolution ε. Entropies are in nats",
            {
                "epsilon": "ε",
                "order": "order",
                "conditional_entropy": "entropy",
                "pairs": "pairs",
            },
        )
    },
)
