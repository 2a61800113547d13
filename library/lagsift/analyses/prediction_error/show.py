"""The answer of `prediction_error` in words, and its table."""

from collections.abc import Iterator

from lagsift.analyses._resolution.show import TRY_COARSER, about_epsilon
from lagsift.analyses.optimal_embedding.show import set_in_words
from lagsift.analyses.prediction_error.schema import PredictionErrorResult
from lagsift.base.text import rounded
from lagsift.show.tables import Table, table_of
from lagsift.show.view import View


def _sentences(result: PredictionErrorResult) -> Iterator[str]:
    ranked = [row for row in result.rows if row.rank]
    if not ranked:
        yield "At no resolution do half of the rows have an analogue, a moment that matches them."
        yield TRY_COARSER
        return
    best = min(ranked, key=lambda row: row.rmse or 0)
    subject, error = result.settings.subject(result.words), rounded(best.rmse or 0)
    if best.embedding:
        yield (
            f"Of the sets chosen at each resolution, the one that best predicts {subject} is "
            f"{result.words.terms(best.embedding, result.settings.lead)}, matched to within "
            f"ε = {rounded(best.epsilon)}."
        )
        yield f"Its RMS error is {error}, on the {best.coverage:.0%} of rows that have a match."
    else:
        yield f"No chosen set predicts {subject} better than its mean, whose RMS error is {error}."
    if standard := [row.standard_rmse for row in result.rows if row.standard_rmse is not None]:
        yield f"The best evenly spaced set reaches {rounded(min(standard))}."
    firsts = sum(row.rank == 1 for row in ranked)
    yield f"The chosen set ranks first at {firsts} of {len(ranked)} ranked resolutions."


def _tables(result: PredictionErrorResult) -> Iterator[Table]:
    yield table_of(
        "rows",
        f"The RMS error at each resolution. {about_epsilon(result.settings)} An analogue is "
        "another moment that matches in the chosen set, J*(ε), and coverage is the share of rows "
        "that have one.",
        result.rows,
        {
            "ε": "epsilon",
            "chosen set": lambda row: set_in_words(result, row.embedding),
            "error": "rmse",
            "coverage": lambda row: None if row.coverage is None else f"{row.coverage:.0%}",
            "rank": "rank",
            "best evenly spaced set": lambda row: set_in_words(result, row.standard_embedding),
            "its error": "standard_rmse",
        },
    )


VIEW = View("How well do analogues predict?", _sentences, _tables)
