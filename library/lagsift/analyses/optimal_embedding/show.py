"""The answer of `optimal_embedding` in words, and its tables."""

import math
from collections.abc import Iterator

from lagsift.analyses._resolution.show import (
    ENTROPY_HEADINGS,
    TOO_FEW_PAIRS,
    at_resolutions,
    steadiest,
)
from lagsift.analyses.optimal_embedding.schema import OptimalEmbeddingResult, OptimalEmbeddingRow
from lagsift.base.schema import format_embedding
from lagsift.show.view import View


def _sentences(result: OptimalEmbeddingResult) -> Iterator[str]:
    subject = result.settings.subject
    rows = [row for row in result.rows if row.embedding is not None]
    if not rows:
        yield TOO_FEW_PAIRS
        return
    # Where a step is smaller than epsilon, any older value helps, by placing the latest better.
    resolving = [row for row in rows if row.epsilon <= (result.settings.typical_change or math.inf)]
    wins = steadiest(
        resolving or rows, lambda row: format_embedding(row.embedding or {}), len(result.rows)
    )
    where = at_resolutions(wins, len(result.rows))
    if not wins:
        yield f"No one set of past values predicts {subject} best over many resolutions."
        yield "For one answer, use `lag_selection`."
    elif best := wins[0].embedding:
        yield f"The past values that best predict {subject} are {format_embedding(best)} {where}."
    else:
        yield f"No past value helps to predict {subject} {where}."
    if not resolving:
        yield "Every ε is coarser than a typical step, so none resolves the dynamics."
    yield from _at_the_edge(result, wins or resolving or rows)
    sizes = [sum(map(len, (row.embedding or {}).values())) for row in rows]
    if min(sizes) < max(sizes):
        yield f"Over all the resolutions, the best set has {min(sizes)} to {max(sizes)} terms."


def _at_the_edge(result: OptimalEmbeddingResult, rows: list[OptimalEmbeddingRow]) -> Iterator[str]:
    oldest = 1 - result.settings.history
    leaning = sum(
        any(oldest in offsets for offsets in (row.embedding or {}).values()) for row in rows
    )
    if oldest < 0 and 2 * leaning > len(rows):
        yield (
            f"The answer leans on the oldest candidate, at offset {oldest}, so a longer `history` "
            "may change it."
        )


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
