"""Lag selection from start to end, for its own analysis and for others.

The groups' baselines are always taken out. Where other columns may enter and there is a season or a
trend, a first search on what those leave decides which of their terms do. A second one then adds
the target's own past on the values themselves, so that its seasonal lags stay in the answer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lagsift.analyses._confounders.anomalies import anomalies, only
from lagsift.analyses._confounders.baselines import without_baselines
from lagsift.analyses._confounders.schema import Confounders
from lagsift.analyses.candidates import keep_rows
from lagsift.analyses.lag_selection.peaks import recurring_peaks
from lagsift.analyses.lag_selection.plan import MOST_PAIRED, MOST_ROWS, MOST_TERMS
from lagsift.analyses.lag_selection.ranking import Ranking
from lagsift.analyses.lag_selection.sample import Sample
from lagsift.analyses.lag_selection.schema import DEFAULT_ALPHA
from lagsift.analyses.lag_selection.stepwise import SHORTLIST, Stepwise
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term, newest_first
from lagsift.series.scale import Scale
from lagsift.series.series import Series


@dataclass(frozen=True)
class Query:
    target: Term
    candidates: Sequence[Term]
    theiler: int
    seed: int
    required: Sequence[Term] = ()
    alpha: float = DEFAULT_ALPHA
    max_terms: int = MOST_TERMS
    paired: int = MOST_PAIRED
    """How many of the newest candidates are also screened in pairs."""
    rows: Sequence[int | None] = (MOST_ROWS,)
    """The sizes of samples, or None for all the rows. Each search starts from the last answer."""


class Selection(NamedTuple):
    search: Stepwise
    """Its fit is the answer."""
    links: Stepwise
    """The search in which the terms of other columns were tested. It may be the same."""
    allowed_for: Confounders


def select(
    series: Series, scales: Mapping[str, Scale], query: Query, parallel_map: ParallelMap
) -> Selection:
    own = query.target.column
    columns = dict.fromkeys([own, *(term.column for term in (*query.candidates, *query.required))])
    series, scales = only(series, columns), {name: scales[name] for name in columns}
    if len(columns) == 1:
        levelled, adjusted = without_baselines(series, persistent=False), None
        allowed_for = Confounders(baselines=levelled is not None)
    else:
        adjusted = anomalies(series, parallel_map, spreads=True)
        levelled = adjusted.levelled if adjusted.levelled is not series else None
        allowed_for = adjusted.found
    if levelled is not None and all(scale.spread for scale in _scales(levelled).values()):
        series, scales = levelled, _scales(levelled)
    if adjusted is None or not adjusted.parameters:
        search = _search(series, scales, query, parallel_map)
        return Selection(search, search, allowed_for)

    # A column that is all season and trend says nothing, and of such a target nothing is said.
    varying = {name: scale for name, scale in _scales(adjusted.series).items() if scale.spread}
    links = None
    if own in varying:
        candidates = [term for term in query.candidates if term.column in varying]
        required = [term for term in query.required if term.column in varying]
        left = replace(query, candidates=candidates, required=required)
        links = _search(
            adjusted.series, varying, left, parallel_map, adjusted.parameters / series.length
        )
    credited = [term for term in links.fit.terms if term.column != own] if links else []
    candidates = [term for term in query.candidates if term.column == own]
    rest = replace(
        query, candidates=candidates, required=[*dict.fromkeys([*query.required, *credited])]
    )
    search = _search(series, scales, rest, parallel_map)
    return Selection(search, links or search, allowed_for)


def select_terms(
    series: Series,
    target: Term,
    candidates: Sequence[Term],
    scales: Mapping[str, Scale],
    *,
    theiler: int,
    seed: int,
    max_terms: int,
    rows: int | None,
    paired: int,
    parallel_map: ParallelMap,
) -> list[Term]:
    """The candidates that matter to the target, newest first. See `Query` for the options."""
    query = Query(
        target, candidates, theiler, seed, max_terms=max_terms, paired=paired, rows=[rows]
    )
    return newest_first(select(series, scales, query, parallel_map).search.fit.terms)


def shortlist(
    series: Series, scales: Mapping[str, Scale], query: Query, parallel_map: ParallelMap
) -> list[Term]:
    """Lag selection's answer, filled up to a dozen terms that share their rows; newest first.

    It is empty only where gaps leave no candidate half of the target's rows.
    """
    search = select(series, scales, query, parallel_map).search
    kept, _ = keep_rows(series, query.target, search.shortlist(2 * SHORTLIST))
    return newest_first(kept[: max(SHORTLIST, len(search.fit.terms))])


def _search(
    series: Series,
    scales: Mapping[str, Scale],
    query: Query,
    parallel_map: ParallelMap,
    spent: float = 0,
) -> Stepwise:
    target, start = query.target, list[Term]()
    peaks = recurring_peaks(series, target, query.candidates, query.alpha)
    for size in query.rows:
        sample = Sample(
            series, target, scales, query.theiler, size, query.seed, parallel_map, peaks, spent
        )
        ranking = Ranking(sample, query.candidates, query.alpha, parallel_map)
        search = Stepwise(ranking, query.required, query.max_terms, query.paired, parallel_map)
        search.run(start)
        start = search.fit.terms
    return search


def _scales(series: Series) -> dict[str, Scale]:
    return {name: Scale.of(series.column(name)) for name in series.names}
