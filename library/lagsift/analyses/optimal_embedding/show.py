"""The answer of `optimal_embedding` in words, and its tables."""

import math
from collections.abc import Iterator

from lagsift.analyses._resolution.show import (
    ENTROPY_COLUMNS,
    TOO_FEW_PAIRS,
    about_entropy,
    at_resolutions,
    steadiest,
)
from lagsift.analyses.optimal_embedding.schema import OptimalEmbeddingResult, OptimalEmbeddingRow
from lagsift.analyses.prediction_error.schema import PredictionErrorResult
from lagsift.base.schema import Embedding, format_embedding
from lagsift.show.tables import Table, table_of
from lagsift.show.view import View


def _sentences(result: OptimalEmbeddingResult) -> Iterator[str]:
    subject = result.settings.subject(result.words)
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
        yield "For one answer, ask which past values matter (the analysis lag_selection)."
    elif best := wins[0].embedding:
        terms = result.words.terms(best, result.settings.lead)
        yield f"The past values that best predict {subject} are {terms}, {where}."
    else:
        yield f"No past value helps to predict {subject} {where}."
    if not resolving:
        yield "Every resolution is coarser than a typical step, so none resolves the dynamics."
    yield from _at_the_edge(result, wins or resolving or rows)
    sizes = [sum(map(len, (row.embedding or {}).values())) for row in rows]
    if min(sizes) < max(sizes):
        yield f"Over all the resolutions, the best set has {min(sizes)} to {max(sizes)} values."


def _at_the_edge(result: OptimalEmbeddingResult, rows: list[OptimalEmbeddingRow]) -> Iterator[str]:
    oldest = 1 - result.settings.history
    leaning = sum(
        any(oldest in offsets for offsets in (row.embedding or {}).values()) for row in rows
    )
    if oldest < 0 and 2 * leaning > len(rows):
        yield (
            "The answer leans on the oldest value tried, "
            f"{result.words.span(result.settings.lead - oldest)} earlier, so raising the option "
            "history may change it."
        )


def set_in_words(
    result: OptimalEmbeddingResult | PredictionErrorResult, embedding: Embedding | None
) -> str | None:
    """For a table's cell, which need not name the target if there is no other column."""
    if not embedding:
        return None if embedding is None else "none"
    settings = result.settings
    terms = result.words.terms(embedding, settings.lead)
    if {*settings.candidates, *embedding} == {settings.target}:
        return terms.removeprefix(f"{settings.target} ").removeprefix("from ")
    return terms


def _tables(result: OptimalEmbeddingResult) -> Iterator[Table]:
    yield table_of(
        "rows",
        f"J*(ε), the best set of past values at each resolution. {about_entropy(result.settings)} "
        "Redundancy is what the set removes of it.",
        result.rows,
        {
            "ε": "epsilon",
            "best set": lambda row: set_in_words(result, row.embedding),
            **ENTROPY_COLUMNS,
            "redundancy": "redundancy",
            "pairs": "pairs",
        },
    )


VIEW = View("Which set of past values is best at each resolution?", _sentences, _tables)
