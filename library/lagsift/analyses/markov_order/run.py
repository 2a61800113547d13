"""The order of the best Markov approximation at each resolution (Holstein & Kantz, Eq. 19)."""

import numpy as np

from lagsift.analyses._resolution.run import ResolutionAnalysis
from lagsift.analyses.markov_order.plan import orders
from lagsift.analyses.markov_order.schema import (
    MarkovOrderResult,
    MarkovOrderRow,
    MarkovOrderSettings,
)
from lagsift.base.parallel import ParallelMap
from lagsift.counting.entropies import ConditionalEntropies
from lagsift.counting.pair_counts import Count
from lagsift.counting.stencils import Nesting
from lagsift.series.rows import Term, terms_of

Partial = tuple[MarkovOrderRow, list[MarkovOrderRow]]


class MarkovOrderAnalysis(ResolutionAnalysis[MarkovOrderSettings, Partial]):
    partial_type = list[Partial]

    def terms(self, parallel_map: ParallelMap) -> list[Term]:
        return [Term(self.settings.target, self.settings.lead), *terms_of(self.settings.candidates)]

    def nesting(self) -> Nesting:
        settings = self.settings
        return orders(Term(settings.target, settings.lead), terms_of(settings.candidates))

    def prepare(self, parallel_map: ParallelMap) -> None:
        super().prepare(parallel_map)
        past = self.counter.terms[1:]
        self._nested = np.array(
            [
                self.counter.subset(term for term in past if term.offset > -order)
                for order in range(self.settings.history + 1)
            ]
        )

    def read(self, count: Count, parallel_map: ParallelMap) -> Partial:
        epsilon = count.epsilon
        entropies = ConditionalEntropies(count.pairs, self._nested, searched=self._nested.size)
        rows = [
            MarkovOrderRow(epsilon=epsilon, order=order, **entropies.fields(order))
            for order in range(self._nested.size)
        ]
        # The paper's prose and Fig. 1 stop at the first order whose error reaches the memory that
        # it ignores; Eq. 19 as printed gives one less. Some supported order ignores nothing.
        enough = np.flatnonzero(
            entropies.supported & (entropies.redundancy_error >= entropies.ignored)
        )
        if not enough.size:
            return MarkovOrderRow(epsilon=epsilon, order=None, pairs=rows[0].pairs), rows
        return rows[enough[0]], rows

    def result(self, partials: list[Partial]) -> MarkovOrderResult:
        return MarkovOrderResult(
            settings=self.settings,
            notes=self.notes,
            rows=[best for best, _ in partials],
            entropies=[row for _, rows in partials for row in rows],
        )
