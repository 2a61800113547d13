"""The plan for `lag_selection`: which candidates, on which rows, at what cost."""

from typing import NamedTuple

import numpy as np

from lagsift.analyses.candidates import DEFAULT_HISTORY, Candidates, long_history, require_past
from lagsift.analyses.lag_selection.schema import LagSelection, LagSelectionSettings
from lagsift.analyses.plan import (
    MIN_ROWS,
    Plan,
    estimate_result_bytes,
    require_length,
    require_rows,
    resolve_sample,
    resolve_theiler,
    varying_scale,
)
from lagsift.base.arrays import Floats
from lagsift.base.schema import Note
from lagsift.errors import Refused
from lagsift.series.rows import Term, terms_of
from lagsift.series.series import Series

MOST_TERMS = 20
MOST_ROWS = 50_000
"""Beyond it, a sample of the rows is used."""
MOST_PAIRED = 1000
PAIRED_ROWS = 10_000
"""The most rows on which pairs are screened."""

_DEFAULT_PAIRED = 60
_ROWS_FOR_EACH_REQUIRED = 4
_FEW_ROWS = 200
_LESS_WORK = "Ask for a shorter `history`, or fewer `inputs` or `candidates`."


class Cost(NamedTuple):
    seconds: float
    memory: float


def plan_lag_selection(spec: LagSelection, series: Series) -> Plan[LagSelectionSettings]:
    required = terms_of(spec.required)
    max_terms = _max_terms(spec, len(required))
    require_past(required)
    candidates = _candidates(spec, series)
    target, terms = candidates.target, candidates.terms
    require_length(series, spec.lead - min((term.offset for term in required), default=0))
    scales = candidates.scales | {column: varying_scale(series, column) for column in spec.required}
    require_rows(
        series, [target, *required], max(MIN_ROWS, _ROWS_FOR_EACH_REQUIRED * len(required))
    )
    rows = require_rows(series, [target])
    sampled = resolve_sample(spec, rows.size, MOST_ROWS)

    paired = min(len(terms), MOST_PAIRED)
    if spec.history is None and spec.candidates is None:
        paired = min(paired, max(DEFAULT_HISTORY * len(candidates.scales), _DEFAULT_PAIRED))
    settings = LagSelectionSettings(
        theiler=resolve_theiler(series, spec, target.column, scales[target.column], rows),
        pairs="sampled" if sampled else "all",
        seed=spec.seed,
        required=spec.required,
        max_terms=max_terms,
        search="exhaustive" if len(terms) == 1 else "screened",
        paired_terms=paired,
        sampled_rows=sampled,
        level=spec.alpha,
        **candidates.settings(),
    )
    values, column = series.length * len(scales), series.column(target.column)
    cost = _cost(column, values, sampled or rows.size, len(terms), paired, len(required))
    return Plan(
        settings=settings,
        notes=candidates.notes + _notes(settings, rows.size),
        scales=scales,
        work=cost.seconds,
        memory=cost.memory,
        less_work=_LESS_WORK,
        result_bytes=estimate_result_bytes(2 * max_terms, [terms, *[terms[:max_terms]] * 10]),
    )


def shortlist_cost(series: Series, target: Floats, terms: list[Term]) -> Cost:
    values = series.length * len({term.column for term in terms})
    rows, paired = min(series.length, MOST_ROWS), min(len(terms), MOST_PAIRED)
    return _cost(target, values, rows, len(terms), paired)


def _cost(
    target: Floats, values: int, rows: int, candidates: int, paired: int, required: int = 0
) -> Cost:
    """The cost grows with the answer: a few terms as a rule, and a dozen for a smooth flow."""
    first, second = (np.nansum(np.diff(target[:MOST_ROWS], order) ** 2) for order in (1, 2))
    long = second < first / 2 or required > MOST_TERMS // 2
    search = rows * ((1.5e-4 if long else 1e-5) + 2.5e-8 * candidates)
    return Cost(
        0.03 + 5e-8 * values + search + 2e-10 * paired**2 * min(rows, PAIRED_ROWS),
        1e7 + 20 * values + rows * (8000 if long else 3500) + 150 * paired**2,
    )


def _max_terms(spec: LagSelection, required: int) -> int:
    most = min(spec.max_terms or MOST_TERMS, MOST_TERMS)
    if required > most:
        raise Refused(
            "too_many_terms",
            f"{required} terms are required, but the answer may have at most {most}. "
            f"Require fewer{', or raise `max_terms`' if most < MOST_TERMS else ''}.",
        )
    return most


def _candidates(spec: LagSelection, series: Series) -> Candidates:
    """By default they reach as far back as leaves half the rows of the groups."""
    back = np.arange(long_history(spec.inputs))
    lengths, counts = np.unique(np.diff(series.group_bounds) - spec.lead, return_counts=True)
    rows = np.maximum(lengths - back[:, None], 0) @ counts
    history = int(np.count_nonzero(rows >= max(rows[0] / 2, MIN_ROWS)))
    return Candidates.resolve(series, spec, spec.candidates, default_history=history)


def _notes(settings: LagSelectionSettings, rows: int) -> list[Note]:
    notes = []
    if settings.sampled_rows:
        message = f"The search used a seeded sample of {settings.sampled_rows:,} of {rows:,} rows."
        notes.append(Note(code="rows_sampled", message=message))
    if rows < _FEW_ROWS:
        message = f"With only {rows} rows, a term is found only if its effect is strong."
        notes.append(Note(code="few_rows", message=message))
    return notes
