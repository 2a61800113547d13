"""J*(ε), the best set of past values at each resolution.

Eq. 29 and 30 of Holstein & Kantz (2009), "Optimal Markov Approximations and Generalized
Embeddings". They leave open the entropy given the whole past: see `ConditionalEntropies`.
"""

import numpy as np

from lagsift.analyses._resolution.run import ResolutionAnalysis
from lagsift.analyses.lag_selection.select import Query, shortlist
from lagsift.analyses.optimal_embedding.schema import (
    OptimalEmbeddingResult,
    OptimalEmbeddingRow,
    OptimalEmbeddingSettings,
    RunnerUp,
)
from lagsift.base.arrays import Floats, Ints
from lagsift.base.parallel import ParallelMap
from lagsift.base.schema import embedding_of
from lagsift.counting.entropies import ConditionalEntropies
from lagsift.counting.pair_counts import Count
from lagsift.series.rows import Term, terms_of

_RUNNERS_UP = 3

Partial = tuple[OptimalEmbeddingRow, list[RunnerUp]]


class OptimalEmbeddingAnalysis(ResolutionAnalysis[OptimalEmbeddingSettings, Partial]):
    partial_type = list[Partial]

    def terms(self, parallel_map: ParallelMap) -> list[Term]:
        settings, scales = self.settings, self.plan.scales
        target = Term(settings.target, settings.lead)
        if settings.search == "screened":
            query = Query(target, terms_of(settings.candidates), settings.theiler, settings.seed)
            terms = shortlist(self.series, scales, query, parallel_map)
            self.settings = settings.model_copy(update={"shortlist": embedding_of(terms)})
        return [target, *terms_of(self.settings.shortlist)]

    def read(self, count: Count, parallel_map: ParallelMap) -> Partial:
        epsilon, counts = count.epsilon, count.pairs
        subsets = ConditionalEntropies.supported_subsets(counts)
        entropies = ConditionalEntropies(counts, subsets, searched=counts.size // 2)
        if not entropies.supported[0]:
            return OptimalEmbeddingRow(epsilon=epsilon, embedding=None, pairs=int(counts[1])), []
        criterion = entropies.ignored + self.settings.balance * entropies.redundancy_error
        best, *others = self._ranking(subsets, criterion)
        target, terms = self.counter.terms[:1], self.counter.terms_in(subsets[best])
        row = OptimalEmbeddingRow(
            epsilon=epsilon,
            embedding=embedding_of(terms),
            standard_error=self.standard_error.of(target, terms, count, parallel_map),
            **entropies.fields(best),
        )
        return row, [
            RunnerUp(
                epsilon=epsilon,
                embedding=embedding_of(self.counter.terms_in(subsets[index])),
                rank=rank,
                excess=criterion[index] - criterion[best],
                **entropies.fields(index),
            )
            for rank, index in enumerate(others, start=2)
        ]

    def _ranking(self, subsets: Ints, criterion: Floats) -> list[int]:
        """The best few. Ties go to the set whose oldest term is most recent, then the smaller."""
        sizes = np.bitwise_count(subsets)
        allowed = np.flatnonzero(sizes <= min(self.settings.max_terms or 64, 64))
        last = min(_RUNNERS_UP, allowed.size - 1)
        best = allowed[criterion[allowed] <= np.partition(criterion[allowed], last)[last]]
        # The oldest term is the top bit. With the target's bit set, the empty set is the newest.
        top_bit = np.log2(subsets[best] + 1).astype(np.int64)
        age = np.array([-term.offset for term in self.counter.terms])[top_bit]
        order = np.lexsort((sizes[best], age, criterion[best]))
        return [int(index) for index in best[order[: last + 1]]]

    def result(self, partials: list[Partial]) -> OptimalEmbeddingResult:
        return OptimalEmbeddingResult(
            settings=self.settings,
            notes=self.notes,
            rows=[row for row, _ in partials],
            runners_up=[row for _, rows in partials for row in rows],
        )
