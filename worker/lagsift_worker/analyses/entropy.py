"""The entropy of any set of terms given any other (HK Eq. 22 and 23)."""

import math

from lagsift.schemas.entropy import EntropyResult, EntropyRow, EntropySettings
from lagsift_core.arrays import number
from lagsift_core.plans.entropy import aligned
from lagsift_core.rows import Term
from lagsift_worker.analyses.memory import conditional_entropy
from lagsift_worker.analyses.resolution import ResolutionAnalysis
from lagsift_worker.chunks import ChunkMap
from lagsift_worker.kernels.pair_counts import Count


class EntropyAnalysis(ResolutionAnalysis[EntropySettings, EntropyRow]):
    finding_type = list[EntropyRow]

    def terms(self, each: ChunkMap) -> list[Term]:
        self._of, self._given = aligned(self.settings.of, self.settings.given)
        return self._of + self._given

    def read(self, count: Count, each: ChunkMap) -> EntropyRow:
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
            standard_error=self.standard_error.of(self._of, self._given, count, each),
        )

    def result(self, findings: list[EntropyRow]) -> EntropyResult:
        return EntropyResult(settings=self.settings, notes=self.notes, rows=findings)
