"""The answer in plain words."""

from lagsift.schemas.base import format_embedding
from lagsift.schemas.lag_selection import Evidence, LagSelectionResult
from lagsift_core.rows import Term, embedding_of


def summarise(result: LagSelectionResult) -> str:
    settings = result.settings
    ahead = "the next value" if settings.lead == 1 else f"the value {settings.lead} steps ahead"
    subject = f"{ahead} of {settings.target}"
    helpful = [row for row in result.evidence if row.changes]
    idle = [row for row in result.evidence if not row.changes]
    if helpful:
        sentences = [f"{subject[0].upper()}{subject[1:]} depends on {_named(helpful)}."]
        sentences += _details(result)
    elif idle:
        sentences = [f"Beyond the required terms, nothing helps to predict {subject}."]
    else:
        count = sum(map(len, settings.candidates.values()))
        searched = f"{count:,} past values were tried" if count > 1 else "one past value was tried"
        sentences = [f"Nothing in the past helps to predict {subject} ({searched})."]
    if idle:
        sentences.append(f"Required, but adding nothing to the rest: {_named(idle)}.")
    return " ".join(sentences)


def _details(result: LagSelectionResult) -> list[str]:
    sentences = []
    if any(row.changes == "mean" for row in result.evidence):
        cut = 1 - result.error_left
        amount = "over 99%" if cut > 0.99 else "under 1%" if cut < 0.01 else f"{cut:.0%}"
        sentences.append(f"Knowing that cuts the typical error by {amount}.")
    if spread := [row for row in result.evidence if row.changes == "spread"]:
        sentences.append(f"Only its spread depends on {_named(spread)}.")
    if result.linear:
        sentences.append(f"A linear model would {'' if result.linear.adequate else 'not '}do.")
    if result.alternatives:
        closest = result.alternatives[0]
        added, removed = format_embedding(closest.added), format_embedding(closest.removed)
        sentences.append(f"With {added} in place of {removed}, the answer is about as good.")
    return sentences


def _named(rows: list[Evidence]) -> str:
    return format_embedding(embedding_of(Term(row.column, row.offset) for row in rows))
