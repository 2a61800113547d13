"""The rank of the data's statistic among those of its surrogates."""

import numpy as np

from lagsift.analyses.nonlinearity.plan import BATCH, mid_ranks
from lagsift.analyses.nonlinearity.schema import NonlinearityResult, NonlinearitySettings, Surrogate
from lagsift.analyses.nonlinearity.statistic import statistics
from lagsift.analyses.nonlinearity.surrogates import gaussianised, surrogates
from lagsift.analyses.run import Analysis
from lagsift.base.arrays import Floats
from lagsift.base.parallel import ParallelMap

_CHUNK_VALUES = 60_000


class NonlinearityAnalysis(Analysis[NonlinearitySettings, int, Floats]):
    """Each part is a batch of surrogates."""

    def prepare(self, parallel_map: ParallelMap) -> None:
        settings = self.settings
        ranks = mid_ranks(self.series.column(settings.target)[settings.first :][: settings.length])
        self._scores, self._ranks = gaussianised(ranks), np.sort(ranks).astype(np.int32)

    def parts(self) -> dict[int, float]:
        count = self.settings.surrogates
        return {first: min(BATCH, count - first) for first in range(0, count, BATCH)}

    def run_part(self, part: int, parallel_map: ParallelMap) -> Floats:
        settings = self.settings
        end, size = min(part + BATCH, settings.surrogates), max(_CHUNK_VALUES // settings.length, 1)

        def chunk(first: int) -> Floats:
            rng = np.random.default_rng([settings.seed, first])
            return statistics(
                *surrogates(self._scores, min(size, end - first), rng), self._ranks, settings
            )

        return np.concatenate([*parallel_map(chunk, range(part, end, size))])

    def merge(self, partials: list[Floats]) -> NonlinearityResult:
        order = np.argsort(self._scores).astype(np.int32)
        (own,) = statistics(self._scores[None], order[None], self._ranks, self.settings).tolist()
        others = np.concatenate(partials)
        p_value = (1 + int(np.count_nonzero(others <= own))) / (1 + others.size)
        return NonlinearityResult(
            settings=self.settings,
            notes=self.plan.notes,
            statistic=own,
            p_value=p_value,
            significant=p_value <= self.settings.alpha,
            surrogates=[
                Surrogate(number=n + 1, statistic=others[n]) for n in others.argsort().tolist()
            ],
        )
