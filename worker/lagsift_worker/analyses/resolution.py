"""What the pair-counting analyses share: one part for each chain of epsilons."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.base import Note
from lagsift.schemas.resolution import ResolutionSettings
from lagsift_core.counting.samples import EVERY_PAIR
from lagsift_core.counting.schedule import Chain
from lagsift_core.plans.resolution import epsilon_units
from lagsift_core.rows import Term
from lagsift_worker.analyses.base import Analysis, FindingT
from lagsift_worker.analyses.standard_error import StandardError
from lagsift_worker.chunks import ChunkMap
from lagsift_worker.kernels.pair_counts import Count, PairCounter
from lagsift_worker.kernels.ranks import RankedColumns

SettingsT = TypeVar("SettingsT", bound=ResolutionSettings)


class ResolutionAnalysis(Analysis[SettingsT, Chain, list[FindingT]]):
    @abstractmethod
    def terms(self, each: ChunkMap) -> Sequence[Term]:
        """The terms to count. Epsilon is in the units of the first."""

    @abstractmethod
    def read(self, count: Count, each: ChunkMap) -> FindingT:
        """What the counts of all subsets say at one epsilon."""

    @abstractmethod
    def result(self, findings: list[FindingT]) -> BaseResult:
        """From what was read at each of the epsilons, in the order that they were given."""

    def prepare(self, each: ChunkMap) -> None:
        terms = self.terms(each)
        spreads = {column: self.settings.spreads[column] for column, _ in terms}
        units = epsilon_units(spreads, terms[0].column)
        settings = self.settings
        columns = RankedColumns(self.series, units, settings.theiler)
        self.counter = PairCounter(columns, terms, settings.seed)
        self.standard_error = StandardError(self.counter, settings.seed)
        self._chains = self.counter.chains(settings.epsilons, settings.pairs == "sampled")
        self.counter.lay_out(self._chains, each)

        self.notes = list(self.plan.notes)
        paths = [step.path for chain in self._chains for step in chain]
        sampled = [self.counter.routes[path] for path in paths if path.sample != EVERY_PAIR]
        self.settings = settings.model_copy(update={"pairs": "sampled" if sampled else "all"})
        if sampled:
            message = (
                f"At {len(sampled)} of the {len(paths)} epsilons, a seeded sample of at least "
                f"{min(route.total_pairs for route in sampled):,} pairs was counted, among at "
                f"least {min(route.row_count for route in sampled):,} rows. Counts and errors are "
                "those of the sample. For every pair, set `pairs` to `all`."
            )
            self.notes.append(Note(code="pairs_sampled", message=message))

    def parts(self) -> dict[Chain, float]:
        return {chain: sum(step.seconds for step in chain) for chain in self._chains}

    def run_part(self, part: Chain, each: ChunkMap) -> list[FindingT]:
        return [self.read(count, each) for count in self.counter.counts(part, each)]

    def merge(self, findings: list[list[FindingT]]) -> BaseResult:
        by_epsilon = {
            step.epsilon: finding
            for chain, read in zip(self._chains, findings, strict=True)
            for step, finding in zip(chain, read, strict=True)
        }
        return self.result([by_epsilon[epsilon] for epsilon in self.settings.epsilons])
