"""The entropy of any set of terms given any other (Holstein & Kantz, Eq. 22 and 23)."""

import math

from lagsift.analyses._resolution.run import ResolutionAnalysis
from lagsift.analyses.entropy.plan import aligned, subsets
from lagsift.analyses.entropy.schema import EntropyResult, EntropyRow, EntropySettings
from lagsift.base.arrays import number
from lagsift.base.parallel import ParallelMap
from lagsift.counting.entropies import conditional_entropy
from lagsift.counting.pair_counts import Count
from lagsift.counting.stencils import Nesting
from lagsift.series.rows import Term


class EntropyAnalysis(ResolutionAnalysis[EntropySettings, EntropyRow]):
    partial_type = list[EntropyRow]

    def terms(self, parallel_map: ParallelMap) -> list[Term]:
        self._of, self._given = aligned(self.settings.of, self.settings.given)
        return self._of + self._given

    def nesting(self) -> Nesting:
        return subsets(self._of, self._given)

    def read(self, count: Count, parallel_map: ParallelMap) -> EntropyRow:
        total, given_pairs, pairs = count.pairs[[0, self.counter.subset(self._given), -1]]
        entropy, error = conditional_entropy(given_pairs, pairs, bool(self._given))
        return EntropyRow(
            epsilon=count.epsilon,
            pairs=int(pairs),
            given_pairs=int(given_pairs),
            total_pairs=int(total),
            correlation_sum=pairs / total,
            joint_entropy=math.log(total / pairs) if pairs else None,
            conditional_entropy=number(float(entropy)),
            entropy_error=number(float(error)),
            standard_error=self.standard_error.of(self._of, self._given, count, parallel_map),
        )

    def result(self, partials: list[EntropyRow]) -> EntropyResult:
        return EntropyResult(settings=self.settings, notes=self.notes, rows=partials)
