"""For each row, how many partners match it: HK's w (Eq. 11), which error bars are made from."""

from collections.abc import Sequence

import numpy as np

from lagsift_core.arrays import Ints
from lagsift_core.counting_cost import sweep_seconds
from lagsift_core.rows import Term
from lagsift_worker.chunks import ChunkMap, chunk_count
from lagsift_worker.kernels.patterns import Matches, Pairs, matching_partners
from lagsift_worker.kernels.ranks import RankedColumns
from lagsift_worker.kernels.sparse import SortedSteps


def partner_counts(
    columns: RankedColumns,
    matches: Matches,
    of: Sequence[Term],
    given: Sequence[Term],
    rows: Ints,
    partners: Ints,
    each: ChunkMap,
) -> tuple[Ints, Ints]:
    """The rows in some order; and for each, the partners that match in `given`, and in `of` too."""
    shift = -given[0].offset if given else 0
    if given:
        # Only partners that match in one given term need a visit.
        own, others = (SortedSteps(columns, given[0].column, s - shift) for s in (rows, partners))
        pairs = own.pairs_with(others, matches)
    else:
        pairs = Pairs(rows, partners, np.zeros_like(rows), np.full_like(rows, partners.size))

    terms = [term.shifted(shift) for term in (*given[1:], *of)]
    stencil, lane = columns.stencil(terms, with_time=True)
    count = chunk_count(sweep_seconds(float(pairs.total()), 0))
    runs = [run for number in range(count) if (run := pairs.share(number, count)).rows.size]
    counts = each(lambda run: matching_partners(matches, stencil, run, lane, len(given[1:])), runs)
    return pairs.rows + shift, np.hstack(list(counts))
