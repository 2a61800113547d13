"""Lag selection for other analyses."""

from collections.abc import Mapping, Sequence

from lagsift.analyses.candidates import keep_rows
from lagsift.analyses.lag_selection.plan import MOST_PAIRED, MOST_ROWS, MOST_TERMS
from lagsift.analyses.lag_selection.ranking import Ranking
from lagsift.analyses.lag_selection.sample import Sample
from lagsift.analyses.lag_selection.stepwise import SHORTLIST, Stepwise
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term, newest_first
from lagsift.series.scale import Scale
from lagsift.series.series import Series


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
    """The candidates that matter to the target, newest first.

    At most `rows` rows are used, and the newest `paired` candidates are also screened in pairs.
    """
    sample = Sample(series, target, scales, theiler, rows, seed, parallel_map)
    ranking = Ranking(sample, candidates, parallel_map)
    search = Stepwise(ranking, [], max_terms, paired, parallel_map)
    search.run()
    return newest_first(search.fit.terms)


def shortlist(
    series: Series,
    target: Term,
    candidates: Sequence[Term],
    scales: Mapping[str, Scale],
    theiler: int,
    seed: int,
    parallel_map: ParallelMap,
) -> list[Term]:
    """Lag selection's answer, filled up to a dozen terms that share their rows; newest first.

    It is empty only where gaps leave no candidate half of the target's rows.
    """
    sample = Sample(series, target, scales, theiler, MOST_ROWS, seed, parallel_map)
    search = Stepwise(
        Ranking(sample, candidates, parallel_map), [], MOST_TERMS, MOST_PAIRED, parallel_map
    )
    search.run()
    kept, _ = keep_rows(series, target, search.shortlist(2 * SHORTLIST))
    return newest_first(kept[: max(SHORTLIST, len(search.fit.terms))])
