"""The answer of `prediction_error` in words, and its tables."""

from collections.abc import Iterator

from lagsift.analyses.prediction_error.schema import PredictionErrorResult
from lagsift.base.schema import format_embedding
from lagsift.show.tables import rounded
from lagsift.show.view import View


def _sentences(result: PredictionErrorResult) -> Iterator[str]:
    ranked = [row for row in result.rows if row.rank]
    if not ranked:
        yield "At no resolution does J*(ε) find analogues for half of the rows."
        yield "Try coarser `epsilons`, or a longer series."
        return
    best = min(ranked, key=lambda row: row.rmse or 0)
    subject, error = result.settings.subject, rounded(best.rmse or 0)
    if best.embedding:
        yield (
            f"Analogues in J*(ε) predict {subject} best at ε = {rounded(best.epsilon)}, with "
            f"{format_embedding(best.embedding)}: the RMS error is {error}, on the "
            f"{best.coverage:.0%} of rows that have one."
        )
    else:
        yield f"No J*(ε) predicts {subject} better than its mean, whose RMS error is {error}."
    if standard := [row.standard_rmse for row in result.rows if row.standard_rmse is not None]:
        yield f"The best standard embedding reaches {rounded(min(standard))}."
    firsts = sum(row.rank == 1 for row in ranked)
    yield f"J*(ε) ranks first at {firsts} of the {len(ranked)} resolutions where it is ranked."


VIEW = View(
    "How well do analogues predict?",
    _sentences,
    {
        "rows": (
            "The RMS error at each ε. Coverage is the share of rows with an analogue",
            {
                "epsilon": "ε",
                "rmse": "error",
                "coverage": "coverage",
                "rank": "rank",
                "embedding": "J*",
                "standard_rmse": "error",
                "standard_embedding": "best standard",
            },
        )
    },
)
