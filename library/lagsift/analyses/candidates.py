"""Which terms a search may choose from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lagsift.analyses.plan import MIN_ROWS, require_length, resolve_target, varying_scale
from lagsift.analyses.schema import HistorySpec
from lagsift.base.schema import Embedding, Note, embedding_of, format_embedding
from lagsift.errors import Refused
from lagsift.series.rows import Term, has_terms, newest_first, simultaneous, terms_of
from lagsift.series.scale import Scale
from lagsift.series.series import Series

DEFAULT_HISTORY = 10
MAX_CANDIDATES = 60_000
_VALUES_FOR_EACH_OFFSET = 5
_LONG_HISTORY = 400  # A year of days, or two weeks of hours, with some to spare.
_DEFAULT_CANDIDATES = 4000


@dataclass(frozen=True)
class Candidates:
    target: Term
    terms: list[Term]
    """Newest first."""
    scales: dict[str, Scale]
    """Of the target's column, then of each other column that varies."""
    notes: list[Note]

    @classmethod
    def resolve(
        cls,
        series: Series,
        spec: HistorySpec,
        listed: Embedding | None = None,
        default_history: int = DEFAULT_HISTORY,
    ) -> Self:
        """The terms that are `listed`, or else the history of the target and the inputs."""
        target = Term(resolve_target(series, spec.target), spec.lead)
        present = np.count_nonzero(~np.isnan(series.column(target.column)))
        if listed is None:
            affordable = min(present // _VALUES_FOR_EACH_OFFSET, present - spec.lead - MIN_ROWS + 1)
            history = spec.history or max(min(default_history, int(affordable)), 1)
            columns = dict.fromkeys([target.column, *spec.inputs])
            terms = [Term(column, -back) for column in columns for back in range(history)]
            oldest = 1 - (spec.history or 1)
        else:
            terms = _listed_terms(spec, listed)
            oldest = min(term.offset for term in terms)
        require_length(series, spec.lead - oldest)

        scales = {target.column: varying_scale(series, target.column)}
        notes = []
        for column in dict.fromkeys(term.column for term in terms if term.column != target.column):
            series.column(column)
            try:
                scales[column] = varying_scale(series, column)
            except Refused:
                if {term.column for term in terms} == {column}:
                    raise
                terms = [term for term in terms if term.column != column]
                message = f"Column {column!r} is constant or blank, and was left out."
                notes.append(Note(code="input_left_out", message=message))
        return cls(target, newest_first(terms), scales, notes)

    def sharing_rows(self, series: Series) -> Self:
        """Without the terms that would cost more than half of the rows that the others share."""
        kept, dropped = keep_rows(series, self.target, self.terms)
        if not kept or not dropped:
            return self
        named = series.outline().words.terms(embedding_of(dropped), self.target.offset)
        message = (
            f"Left out {named}: with the gaps and groups of this series, each would cost over half "
            "of the rows, or leave too few. To keep them, list them in the option candidates."
        )
        note = Note(code="candidates_left_out", message=message)
        return replace(self, terms=kept, notes=[*self.notes, note])

    def settings(self) -> dict[str, Any]:
        """The fields that `HistorySettings` adds."""
        embedding = embedding_of(self.terms)
        return {
            "target": self.target.column,
            "lead": self.target.offset,
            "inputs": [column for column in embedding if column != self.target.column],
            "history": 1 - self.terms[-1].offset,
            "candidates": embedding,
        }


def long_history(inputs: list[str]) -> int:
    """How far back a search for long and seasonal lags reaches by default, at most."""
    return min(_LONG_HISTORY, _DEFAULT_CANDIDATES // (1 + len(inputs)))


def keep_rows(
    series: Series, target: Term, terms: Iterable[Term], beside: Iterable[Term] = ()
) -> tuple[list[Term], list[Term]]:
    """Take the terms in turn, and split them by whether they keep half of the rows."""
    kept: list[Term] = []
    dropped: list[Term] = []
    rows = has_terms(series, [target, *beside])
    for term in terms:
        left = rows & has_terms(series, [term])
        enough = np.count_nonzero(left) >= max(np.count_nonzero(rows) / 2, MIN_ROWS)
        if enough and not simultaneous(series, left):
            kept.append(term)
            rows = left
        else:
            dropped.append(term)
    return kept, dropped


def _listed_terms(spec: HistorySpec, listed: Embedding) -> list[Term]:
    terms = terms_of(listed)
    if spec.history is not None:
        raise Refused("conflicting_fields", "Give `history` or `candidates`, not both.")
    if unlisted := [column for column in spec.inputs if column not in listed]:
        raise Refused(
            "conflicting_fields",
            f"`candidates` has no term of the inputs {unlisted}. Add their offsets to "
            "`candidates`, or leave out `inputs`.",
        )
    if len(terms) > MAX_CANDIDATES:
        raise Refused(
            "too_many_terms",
            f"That is {len(terms):,} candidates; at most {MAX_CANDIDATES:,} fit. List fewer.",
        )
    if not terms:
        raise Refused("no_candidates", '`candidates` is empty. List terms, as in {"x": [-2, 0]}.')
    require_past(terms)
    return terms


def require_past(terms: Iterable[Term]) -> None:
    if future := [term for term in terms if term.offset > 0]:
        raise Refused(
            "future_candidate",
            f"{format_embedding(embedding_of(future))} is not known yet. Offsets are 0 or less: 0 "
            "is the latest value and -2 is two steps before it. To condition on later values, "
            "use the `entropy` analysis.",
        )
