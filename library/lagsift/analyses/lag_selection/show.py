"""The answer of `lag_selection` in words, and its tables."""

from collections.abc import Iterator, Sequence

from lagsift.analyses.lag_selection.schema import Evidence, LagSelectionResult, Rejected
from lagsift.base.schema import embedding_of, format_embedding
from lagsift.show.tables import written_p
from lagsift.show.view import View


def _sentences(result: LagSelectionResult) -> Iterator[str]:
    subject = result.settings.subject
    helpful = [row for row in result.evidence if row.changes]
    idle = [row for row in result.evidence if not row.changes]
    if helpful:
        if lagged := [row for row in helpful if not row.same_step]:
            yield f"{subject[0].upper()}{subject[1:]} depends on {_named(lagged)}."
            yield from _details(result)
    elif idle:
        yield f"Beyond the required terms, nothing helps to predict {subject}."
    else:
        count = sum(map(len, result.settings.candidates.values()))
        searched = f"{count:,} past values were tried" if count > 1 else "one past value was tried"
        yield f"Nothing in the past helps to predict {subject} ({searched})."
    if not helpful and result.rejected:
        closest = result.rejected[0]
        figures = f"{closest.information:.2g} nats, p = {written_p(closest.p_value)}"
        yield f"The closest is {_named([closest])} ({figures})."
    if idle:
        level = result.settings.level
        yield f"Required, but not shown to add to the rest (p > {level:g}): {_named(idle)}."
    if echoes := [row for row in helpful if row.same_step]:
        columns = " and ".join(dict.fromkeys(row.column for row in echoes))
        yield (
            f"{_named(echoes)} helps to predict {subject}, but the link with {columns} is at "
            "the same step (lag 0), and has no direction."
        )
    if delay := result.delay:
        span = f" ({delay.shortest} to {delay.longest} do as well)" * (
            delay.shortest < delay.longest
        )
        yield (
            "Lags that predict need not be physical delays: the rate of change follows the value "
            f"{delay.steps} steps earlier{span}, as in a delay equation."
        )
    if words := result.allowed_for.in_words():
        own = result.allowed_for.seasons or result.allowed_for.trend
        yield f"{'The tests of other columns allow' if own else 'This allows'} for {words}."


def _details(result: LagSelectionResult) -> Iterator[str]:
    if any(row.changes == "mean" for row in result.evidence):
        cut = 1 - result.error_left
        amount = "over 99%" if cut > 0.99 else "under 1%" if cut < 0.01 else f"{cut:.0%}"
        yield f"Knowing that cuts the typical error by {amount}."
    if spread := [row for row in result.evidence if row.changes == "spread"]:
        yield f"Only its spread depends on {_named(spread)}."
    if result.linear:
        verdict = "about as well as" if result.linear.adequate else "less well than"
        yield f"On this scale, a straight-line fit predicts {verdict} a flexible one."
    for closest in result.alternatives[:1]:
        added, removed = format_embedding(closest.added), format_embedding(closest.removed)
        yield f"With {added} in place of {removed}, the answer is about as good."


def _named(rows: Sequence[Evidence | Rejected]) -> str:
    return format_embedding(embedding_of((row.column, row.offset) for row in rows))


VIEW = View(
    "Which past values matter?",
    _sentences,
    {
        "evidence": (
            "The evidence for each term. Offset 0 is the latest value; lags count from the target",
            {
                "column": "column",
                "offset": "offset",
                "lag": "lag",
                "information": "nats lost without it",
                "standard_error": "±",
                "p_value": "p",
                "changes": "changes the",
            },
        ),
        "rejected": (
            "The candidates that came closest",
            {
                "column": "column",
                "offset": "offset",
                "lag": "lag",
                "information": "nats it would add",
                "standard_error": "±",
                "p_value": "p",
                "single_p_value": "p if tried alone",
                "reason": "left out as",
            },
        ),
    },
    {"single_p_value": written_p, "reason": lambda reason: reason.replace("_", " ")},
)
