"""The order of the best Markov approximation at each resolution (HK Eq. 19)."""

import numpy as np

from lagsift.schemas.markov_order import MarkovOrderResult, MarkovOrderRow, MarkovOrderSettings
from lagsift_core.rows import Term, terms_of
from lagsift_worker.analyses.memory import Memories
from lagsift_worker.analyses.resolution import ResolutionAnalysis
from lagsift_worker.chunks import ChunkMap
from lagsift_worker.kernels.pair_counts import Count

Finding = tuple[MarkovOrderRow, list[MarkovOrderRow]]


class MarkovOrderAnalysis(ResolutionAnalysis[MarkovOrderSettings, Finding]):
    finding_type = list[Finding]

    def terms(self, each: ChunkMap) -> list[Term]:
        return [Term(self.settings.target, self.settings.lead), *terms_of(self.settings.candidates)]

    def prepare(self, each: ChunkMap) -> None:
        super().prepare(each)
        past = self.counter.terms[1:]
        self._nested = np.array(
            [
                self.counter.subset(term for term in past if term.offset > -order)
                for order in range(self.settings.history + 1)
            ]
        )

    def read(self, count: Count, each: ChunkMap) -> Finding:
        epsilon = count.epsilon
        memories = Memories(count.pairs, self._nested, searched=self._nested.size)
        rows = [
            MarkovOrderRow(epsilon=epsilon, order=order, **memories.fields(order))
            for order in range(self._nested.size)
        ]
        # The paper's prose and Fig. 1 stop at the first order whose error reaches the memory that
        # it ignores; Eq. 19 as printed gives one less. Some supported order ignores nothing.
        enough = np.flatnonzero(
            memories.supported & (memories.redundancy_error >= memories.ignored)
        )
        if not enough.size:
            return MarkovOrderRow(epsilon=epsilon, order=None, pairs=rows[0].pairs), rows
        return rows[enough[0]], rows

    def result(self, findings: list[Finding]) -> MarkovOrderResult:
        return MarkovOrderResult(
            settings=self.settings,
            notes=self.notes,
            rows=[best for best, _ in findings],
            entropies=[row for _, rows in findings for row in rows],
        )
