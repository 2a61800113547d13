"""The answer of `lag_selection` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses.lag_selection.schema import Evidence, LagSelectionResult
from lagsift.base.schema import embedding_of, format_embedding
from lagsift.show.view import View


def _sentences(result: LagSelectionResult) -> Iterator[str]:
    subject = result.settings.subject
    helpful = [row for row in result.evidence if row.changes]
    idle = [row for row in result.evidence if not row.changes]
    if helpful:
        yield f"{subject[0].upper()}{subject[1:]} depends on {_named(helpful)}."
        yield from _details(result)
    elif idle:
        yield f"Beyond the required terms, nothing helps to predict {subject}."
    else:
        count = sum(map(len, result.settings.candidates.values()))
        searched = f"{count:,} past values were tried" if count > 1 else "one past value was tried"
        yield f"Nothing in the past helps to predict {subject} ({searched})."
    if idle:
        yield f"Required, but adding nothing to the rest: {_named(idle)}."


def _details(result: LagSelectionResult) -> Iterator[str]:
    if any(row.changes == "mean" for row in result.evidence):
        cut = 1 - result.error_left
        amount = "over 99%" if cut > 0.99 else "under 1%" if cut < 0.01 else f"{cut:.0%}"
        yield f"Knowing that cuts the typical error by {amount}."
    if spread := [row for row in result.evidence if row.changes == "spread"]:
        yield f"Only its spread depends on {_named(spread)}."
    if result.linear:
        yield f"A linear model would {'' if result.linear.adequate else 'not '}do."
    for closest in result.alternatives[:1]:
        added, removed = format_embedding(closest.added), format_embedding(closest.removed)
        yield f"With {added} in place of {removed}, the answer is about as good."


def _named(rows: list[Evidence]) -> str:
    return format_embedding(embedding_of((row.column, row.offset) for row in rows))


VIEW = View(
    "Which past values matter?",
    _sentences,
    {
        "evidence": (
            "The evidence for each term. Offset 0 is the latest value",
            {
                "column": "column",
                "offset": "offset",
                "information": "nats lost without it",
                "standard_error": "±",
                "p_value": "p",
                "changes": "changes the",
            },
        )
    },
)
