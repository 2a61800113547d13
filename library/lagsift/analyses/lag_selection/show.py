"""The answer of `lag_selection` in words, and its tables."""

from collections.abc import Iterator, Sequence

from lagsift.analyses.lag_selection.schema import Evidence, LagSelectionResult, Rejected
from lagsift.base.schema import embedding_of
from lagsift.base.text import joined
from lagsift.show.tables import Columns, Table, table_of, written_p
from lagsift.show.view import View

_REASONS = {
    "not_significant": "it could be chance",
    "adds_too_little": "it adds too little",
    "too_few_rows": "it costs too many rows",
    "no_room": "the answer is full",
}


def _sentences(result: LagSelectionResult) -> Iterator[str]:
    words, subject = result.words, result.settings.subject(result.words)
    helpful = [row for row in result.evidence if row.changes]
    idle = [row for row in result.evidence if not row.changes]
    if helpful:
        if lagged := [row for row in helpful if not row.same_step]:
            yield f"{subject[0].upper()}{subject[1:]} depends on {_named(result, lagged)}."
            yield from _details(result)
    elif idle:
        yield f"Beyond the required past values, nothing helps to predict {subject}."
    else:
        count = sum(map(len, result.settings.candidates.values()))
        searched = f"{count:,} past values were tried" if count > 1 else "one past value was tried"
        yield f"Nothing in the past helps to predict {subject} ({searched})."
    if not helpful and result.rejected:
        closest = result.rejected[0]
        yield f"The closest is {_named(result, [closest])} (p = {written_p(closest.p_value)})."
    if echoes := [row for row in helpful if row.same_step]:
        columns = joined([*dict.fromkeys(row.column for row in echoes)])
        yield (
            f"Knowing {_named(result, echoes)} helps to predict {subject}, but the link with "
            f"{columns} is at the same step (lag 0), and has no direction."
        )
    if idle:
        level = result.settings.level
        yield f"Required, but not shown to add to the rest (p > {level:g}): {_named(result, idle)}."
    if delay := result.delay:
        alike = f" ({words.span(delay.shortest)} to {words.span(delay.longest)} do as well)"
        yield (
            "Lags that predict need not be physical delays: the rate of change follows the value "
            f"{words.span(delay.steps)} earlier{alike * (delay.shortest < delay.longest)}, as in a "
            "delay equation."
        )
    if allowed := result.allowed_for.in_words(words):
        own = result.allowed_for.seasons or result.allowed_for.trend
        yield f"{'The tests of other columns allow' if own else 'This allows'} for {allowed}."


def _details(result: LagSelectionResult) -> Iterator[str]:
    if any(row.changes == "mean" for row in result.evidence):
        cut = 1 - result.error_left
        amount = "over 99%" if cut > 0.99 else "under 1%" if cut < 0.01 else f"{cut:.0%}"
        yield f"Knowing that cuts the typical error by {amount}."
    if spread := [row for row in result.evidence if row.changes == "spread"]:
        yield f"Only its spread depends on {_named(result, spread)}."
    if result.linear:
        verdict = "about as well as" if result.linear.adequate else "less well than"
        yield f"On this scale, a straight-line fit predicts {verdict} a flexible one."
    for closest in result.alternatives[:1]:
        terms, lead = result.words.terms, result.settings.lead
        added, removed = terms(closest.added, lead), terms(closest.removed, lead)
        yield f"With {added} in place of {removed}, the answer is about as good."


def _named(result: LagSelectionResult, rows: Sequence[Evidence | Rejected]) -> str:
    """The target's own past first."""
    found, target = embedding_of((row.column, row.offset) for row in rows), result.settings.target
    ordered = {column: found[column] for column in [target, *found] if column in found}
    return result.words.terms(ordered, result.settings.lead)


def _tables(result: LagSelectionResult) -> Iterator[Table]:
    words = result.words
    term: Columns = {"column": "column", "earlier by": lambda row: words.span(row.lag)}
    detail = {"nats": "information", "±": "standard_error"}
    glossary = "p is the chance of such evidence by luck, and nats measure information."
    yield table_of(
        "evidence",
        f"The evidence for each past value. {glossary}",
        result.evidence,
        {
            **term,
            "error without it": lambda row: f"{row.error_ratio - 1:+,.1%}",
            "p": "p_value",
            "changes the": "changes",
            **detail,
        },
    )
    yield table_of(
        "rejected",
        f"The past values that came closest, but were left out. {glossary}",
        result.rejected,
        {
            **term,
            "left out since": lambda row: _REASONS[row.reason],
            "p": "p_value",
            "p if tried alone": "single_p_value",
            **detail,
        },
    )


VIEW = View("Which past values matter?", _sentences, _tables)
