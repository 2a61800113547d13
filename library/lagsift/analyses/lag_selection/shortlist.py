"""Cutting many candidates to the few whose subsets can all be counted."""

from collections.abc import Mapping, Sequence

from lagsift.analyses.candidates import keep_rows
from lagsift.analyses.lag_selection.plan import MOST_PAIRED, MOST_ROWS, MOST_TERMS
from lagsift.analyses.lag_selection.pool import Pool
from lagsift.analyses.lag_selection.sample import Sample
from lagsift.analyses.lag_selection.search import SHORTLIST, Search
from lagsift.base.parallel import ParallelMap
from lagsift.series.rows import Term, newest_first
from lagsift.series.scale import Scale
from lagsift.series.series import Series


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
    search = Search(
        Pool(sample, candidates, parallel_map), [], MOST_TERMS, MOST_PAIRED, parallel_map
    )
    search.run()
    kept, _ = keep_rows(series, target, search.shortlist(2 * SHORTLIST))
    return newest_first(kept[: max(SHORTLIST, len(search.fit.terms))])
