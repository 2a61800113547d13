"""What the pair-counting analyses share: one part for each epsilon."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from lagsift.schemas.resolution import ResolutionSettings
from lagsift_core.arrays import Ints
from lagsift_core.plans.resolution import epsilon_units
from lagsift_core.rows import Term
from lagsift_worker.analyses.base import Analysis, FindingT
from lagsift_worker.analyses.standard_error import StandardError
from lagsift_worker.chunks import ChunkMap
from lagsift_worker.kernels.pair_counts import PairCounter
from lagsift_worker.kernels.patterns import Matches
from lagsift_worker.kernels.ranks import RankedColumns

SettingsT = TypeVar("SettingsT", bound=ResolutionSettings)


class ResolutionAnalysis(Analysis[SettingsT, int, FindingT]):
    @abstractmethod
    def terms(self, each: ChunkMap) -> Sequence[Term]:
        """The terms to count. Epsilon is in the units of the first."""

    @abstractmethod
    def read(self, epsilon: float, counts: Ints, matches: Matches, each: ChunkMap) -> FindingT:
        """What the counts of all subsets say at one epsilon."""

    def prepare(self, each: ChunkMap) -> None:
        terms = self.terms(each)
        spreads = {column: self.settings.spreads[column] for column, _ in terms}
        units = epsilon_units(spreads, terms[0].column)
        self.counter = PairCounter(RankedColumns(self.series, units, self.settings.theiler), terms)
        self.standard_error = StandardError(self.counter, self.settings.seed)
        self._paths = self.counter.quickest_paths(self.settings.epsilons)

    def parts(self) -> dict[int, float]:
        return {index: path.seconds for index, path in enumerate(self._paths)}

    def run_part(self, part: int, each: ChunkMap) -> FindingT:
        epsilon = self.settings.epsilons[part]
        matches = self.counter.columns.matches(epsilon)
        counts = self.counter.count(matches, self._paths[part], each)
        return self.read(epsilon, counts, matches, each)
