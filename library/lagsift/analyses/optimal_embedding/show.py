"""The answer of `optimal_embedding` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses._resolution.show import (
    ENTROPY_HEADINGS,
    TOO_FEW_PAIRS,
    at_resolutions,
    steadiest,
)
from lagsift.analyses.optimal_embedding.schema import OptimalEmbeddingResult
from lagsift.base.schema import format_embedding
from lagsift.show.view import View


def _sentences(result: OptimalEmbeddingResult) -> Iterator[str]:
    subject = result.settings.subject
    rows = [row for row in result.rows if row.embedding is not None]
    if not rows:
        yield TOO_FEW_PAIRS
        return
    wins = steadiest(rows, lambda row: format_embedding(row.embedding or {}), len(result.rows))
    where = at_resolutions(wins, len(result.rows))
    if not wins:
        yield f"No one set of past values predicts {subject} best over many resolutions."
        yield "For one answer, use `lag_selection`."
    elif best := wins[0].embedding:
        yield f"The past values that best predict {subject} are {format_embedding(best)} {where}."
    else:
        yield f"No past value helps to predict {subject} {where}."
    sizes = [sum(map(len, (row.embedding or {}).values())) for row in rows]
    if min(sizes) < max(sizes):
        yield f"Over all the resolutions, the best set has {min(sizes)} to {max(sizes)} terms."


VIEW = View(
    "Which set of past values is best at each resolution?",
    _sentences,
    {
        "rows": (
            "J*(ε), the best set at each resolution ε. Entropies are in nats",
            ENTROPY_HEADINGS | {"redundancy": "redundancy", "pairs": "pairs", "embedding": "J*"},
        )
    },
)
