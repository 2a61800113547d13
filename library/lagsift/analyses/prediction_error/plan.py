"""The plan of the `prediction_error` analysis."""

from lagsift.analyses.candidates import keep_rows, require_past
from lagsift.analyses.optimal_embedding.plan import plan_optimal_embedding
from lagsift.analyses.plan import (
    Plan,
    estimate_result_bytes,
    require_length,
    require_rows,
    varying_scale,
)
from lagsift.analyses.prediction_error.schema import PredictionError, PredictionErrorSettings
from lagsift.base.schema import Note, embedding_of
from lagsift.errors import Refused
from lagsift.series.rows import Term, newest_first, terms_of
from lagsift.series.series import Series

PARTS = 32
_MOST_GIVEN_TERMS = 100
_SECONDS_FOR_EACH_PAIR = 0.4e-9
"""For one embedding at all epsilons."""
_SEARCH_AS_EMBEDDINGS = 6
_SECONDS_FOR_EACH_SCORE = 2e-5
_BUDGET_SECONDS = 8
_FEWEST_QUERIES = 400


def plan_prediction_error(spec: PredictionError, series: Series) -> Plan[PredictionErrorSettings]:
    search = plan_optimal_embedding(spec, series)
    target = Term(search.settings.target, search.settings.lead)
    given = {term for embedding in spec.embeddings for term in terms_of(embedding)}
    if len(given) > _MOST_GIVEN_TERMS:
        raise Refused(
            "too_many_terms",
            f"`embeddings` has {len(given)} different terms; at most {_MOST_GIVEN_TERMS} fit.",
        )
    require_past(given)
    scales = search.scales | {name: varying_scale(series, name) for name in embedding_of(given)}
    require_length(series, target.offset - min((term.offset for term in given), default=0))
    needed = [*given, *terms_of(search.settings.shortlist)]
    rows = require_rows(series, [target, *needed])

    standard = [
        [Term(target.column, -delay * place) for place in range(dimension)]
        for dimension in range(1, 6)
        for delay in range(1, 6 if dimension > 1 else 2)
    ]
    kept, _ = keep_rows(series, target, newest_first(set().union(*standard)), needed)
    affordable = [embedding_of(terms) for terms in standard if set(terms) <= set(kept)]
    notes = search.notes
    if left_out := len(standard) - len(affordable):
        message = f"{left_out} evenly spaced sets are left out: they would cost too many rows."
        notes.append(Note(code="standard_embeddings_left_out", message=message))

    embeddings = len(affordable) + len(spec.embeddings) + _SEARCH_AS_EMBEDDINGS
    scores = embeddings * len(search.settings.epsilons)
    # Sixteen terms cost about as much as a histogram.
    passes = embeddings + sum(len(terms_of(own)) // 16 for own in spec.embeddings)
    seconds_for_each_row = _SECONDS_FOR_EACH_PAIR * passes * series.length
    queries = max(int(_BUDGET_SECONDS / seconds_for_each_row), _FEWEST_QUERIES)
    sampled = queries if spec.pairs == "auto" and queries < rows.size else None
    spreads = {name: scale.spread for name, scale in scales.items()}
    settings = PredictionErrorSettings(
        **vars(search.settings) | {"spreads": spreads},
        embeddings=spec.embeddings,
        standard_embeddings=affordable,
        sampled_rows=sampled,
    )
    compared = [*map(terms_of, [*affordable, *spec.embeddings])] * len(settings.epsilons)
    table_bytes = estimate_result_bytes(len(compared), compared)
    return Plan[PredictionErrorSettings](
        settings=settings,
        notes=notes,
        scales=scales,
        work=search.work
        + (seconds_for_each_row + 5e-9 * scores) * (sampled or rows.size)
        + _SECONDS_FOR_EACH_SCORE * scores,
        memory=search.memory + 2e7 + 4000 * scores,
        less_work="Leave `pairs` at `auto`, or use fewer `embeddings` or a shorter series.",
        result_bytes=search.result_bytes + table_bytes,
        parts=PARTS,
    )
