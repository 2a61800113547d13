"""For each row, how many partners match it: HK's w (Eq. 11), which error bars are made from."""

from collections.abc import Sequence

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.base.parallel import ParallelMap, chunk_count
from lagsift.counting.cost import visit_seconds
from lagsift.counting.kernels.matches import Matches
from lagsift.counting.kernels.patterns import Pairs, matching_partners
from lagsift.counting.ranks import RankedColumns
from lagsift.counting.sorted_steps import SortedSteps
from lagsift.series.rows import Term


def partner_counts(
    columns: RankedColumns,
    matches: Matches,
    of: Sequence[Term],
    given: Sequence[Term],
    rows: Ints,
    partners: Ints,
    parallel_map: ParallelMap,
) -> tuple[Ints, Ints]:
    """The rows in some order; and for each, the partners that match in `given`, and in `of` too."""
    shift = -given[0].offset if given else 0
    if given:
        # Only partners that match in one given term need a visit.
        own, others = (SortedSteps(columns, given[0].column, s - shift) for s in (rows, partners))
        (pairs,) = own.pairs_with(others, matches)
    else:
        pairs = Pairs(rows, partners, np.zeros_like(rows), np.full_like(rows, partners.size))

    terms = [term.shifted(shift) for term in (*given[1:], *of)]
    stencil = columns.stencil([terms], with_time=True)
    count = chunk_count(pairs.total() * visit_seconds(len(terms)))
    runs = [run for run in pairs.split(count) if run.rows.size]
    counts = parallel_map(
        lambda run: matching_partners(matches, stencil, run, len(given[1:])), runs
    )
    return pairs.rows + shift, np.hstack(list(counts))
