"""J*(ε), the best set of past values at each resolution (HK Eq. 29 and 30)."""

import numpy as np

from lagsift.schemas.base import embedding_of
from lagsift.schemas.optimal_embedding import (
    OptimalEmbeddingResult,
    OptimalEmbeddingRow,
    OptimalEmbeddingSettings,
    RunnerUp,
)
from lagsift_core.arrays import Floats, Ints
from lagsift_core.rows import Term, terms_of
from lagsift_worker.analyses.memory import Memories
from lagsift_worker.analyses.resolution import ResolutionAnalysis
from lagsift_worker.analyses.selection.shortlist import shortlist
from lagsift_worker.chunks import ChunkMap
from lagsift_worker.kernels.pair_counts import Count

_RUNNERS_UP = 3

Finding = tuple[OptimalEmbeddingRow, list[RunnerUp]]


class OptimalEmbeddingAnalysis(ResolutionAnalysis[OptimalEmbeddingSettings, Finding]):
    finding_type = list[Finding]

    def terms(self, each: ChunkMap) -> list[Term]:
        settings, scales = self.settings, self.plan.scales
        target = Term(settings.target, settings.lead)
        if settings.search == "screened":
            candidates = terms_of(settings.candidates)
            theiler, seed = settings.theiler, settings.seed
            terms = shortlist(self.series, target, candidates, scales, theiler, seed, each)
            self.settings = settings.model_copy(update={"shortlist": embedding_of(terms)})
        return [target, *terms_of(self.settings.shortlist)]

    def read(self, count: Count, each: ChunkMap) -> Finding:
        epsilon, counts = count.epsilon, count.pairs
        subsets = Memories.supported_subsets(counts)
        memories = Memories(counts, subsets, searched=counts.size // 2)
        if not memories.supported[0]:
            return OptimalEmbeddingRow(epsilon=epsilon, embedding=None, pairs=int(counts[1])), []
        criterion = memories.ignored + self.settings.balance * memories.redundancy_error
        best, *others = self._ranking(subsets, criterion)
        target, terms = self.counter.terms[:1], self.counter.terms_in(subsets[best])
        row = OptimalEmbeddingRow(
            epsilon=epsilon,
            embedding=embedding_of(terms),
            standard_error=self.standard_error.of(target, terms, count, each),
            **memories.fields(best),
        )
        return row, [
            RunnerUp(
                epsilon=epsilon,
                embedding=embedding_of(self.counter.terms_in(subsets[index])),
                rank=rank,
                excess=criterion[index] - criterion[best],
                **memories.fields(index),
            )
            for rank, index in enumerate(others, start=2)
        ]

    def _ranking(self, subsets: Ints, criterion: Floats) -> list[int]:
        """The best few. Ties go to the set whose oldest term is most recent, then the smaller."""
        sizes = np.bitwise_count(subsets)
        allowed = np.flatnonzero(sizes <= min(self.settings.max_terms or 64, 64))
        last = min(_RUNNERS_UP, allowed.size - 1)
        leaders = allowed[criterion[allowed] <= np.partition(criterion[allowed], last)[last]]
        # The oldest term is the top bit. With the target's bit set, the empty set is the newest.
        top_bit = np.log2(subsets[leaders] + 1).astype(np.int64)
        age = np.array([-term.offset for term in self.counter.terms])[top_bit]
        order = np.lexsort((sizes[leaders], age, criterion[leaders]))
        return [int(index) for index in leaders[order[: last + 1]]]

    def result(self, findings: list[Finding]) -> OptimalEmbeddingResult:
        return OptimalEmbeddingResult(
            settings=self.settings,
            notes=self.notes,
            rows=[row for row, _ in findings],
            runners_up=[row for _, rows in findings for row in rows],
        )
