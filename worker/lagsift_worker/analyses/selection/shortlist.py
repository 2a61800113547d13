"""Cutting many candidates to the few whose subsets can all be counted."""

from collections.abc import Mapping, Sequence

from lagsift_core.plans.candidates import keep_rows
from lagsift_core.plans.lag_selection import MOST_PAIRED, MOST_ROWS, MOST_TERMS
from lagsift_core.rows import Term, newest_first
from lagsift_core.scale import Scale
from lagsift_core.series import Series
from lagsift_worker.analyses.selection.pool import Pool
from lagsift_worker.analyses.selection.sample import Sample
from lagsift_worker.analyses.selection.search import SHORTLIST, Search
from lagsift_worker.chunks import ChunkMap


def shortlist(
    series: Series,
    target: Term,
    candidates: Sequence[Term],
    scales: Mapping[str, Scale],
    theiler: int,
    seed: int,
    each: ChunkMap,
) -> list[Term]:
    """Lag selection's answer, filled up to a dozen terms that share their rows; newest first.

    It is empty only where gaps leave no candidate half of the target's rows.
    """
    sample = Sample(series, target, scales, theiler, MOST_ROWS, seed, each)
    search = Search(Pool(sample, candidates, each), [], MOST_TERMS, MOST_PAIRED, each)
    search.run()
    kept, _ = keep_rows(series, target, search.shortlist(2 * SHORTLIST))
    return newest_first(kept[: max(SHORTLIST, len(search.fit.terms))])
