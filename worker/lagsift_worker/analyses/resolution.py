"""What the pair-counting analyses share: one part for each epsilon."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from lagsift.schemas.base import Note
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
        settings = self.settings
        columns = RankedColumns(self.series, units, settings.theiler)
        self.counter = PairCounter(columns, terms, settings.seed)
        self.standard_error = StandardError(self.counter, settings.seed)
        may_sample = settings.pairs == "sampled"
        self._paths = self.counter.quickest_paths(settings.epsilons, may_sample, each)

        self.notes = list(self.plan.notes)
        sampled = [path.total_pairs for path, _ in self._paths if path.sampled]
        self.settings = settings.model_copy(update={"pairs": "sampled" if sampled else "all"})
        if sampled:
            message = (
                f"At {len(sampled)} of the {len(self._paths)} epsilons, a seeded sample of "
                f"{min(sampled):,} pairs or more was counted, in which all rows take part equally. "
                "Counts and errors are those of the sample. For every pair, set `pairs` to `all`."
            )
            self.notes.append(Note(code="pairs_sampled", message=message))

    def parts(self) -> dict[int, float]:
        return {index: seconds for index, (_, seconds) in enumerate(self._paths)}

    def run_part(self, part: int, each: ChunkMap) -> FindingT:
        epsilon, (path, seconds) = self.settings.epsilons[part], self._paths[part]
        matches = path.columns.matches(epsilon)
        return self.read(epsilon, self.counter.count(matches, path, seconds, each), matches, each)
