"""What the pair-counting analyses share: one part for each chain of epsilons."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from lagsift.analyses._resolution.plan import epsilon_units
from lagsift.analyses._resolution.schema import ResolutionSettings
from lagsift.analyses.run import Analysis, PartialT
from lagsift.analyses.schema import BaseResult
from lagsift.base.parallel import ParallelMap
from lagsift.base.schema import Note
from lagsift.counting.pair_counts import Count, PairCounter
from lagsift.counting.ranks import RankedColumns
from lagsift.counting.samples import EVERY_PAIR
from lagsift.counting.schedule import Chain
from lagsift.counting.standard_error import StandardError
from lagsift.counting.stencils import Nesting
from lagsift.series.rows import Term

SettingsT = TypeVar("SettingsT", bound=ResolutionSettings)


class ResolutionAnalysis(Analysis[SettingsT, Chain, list[PartialT]]):
    preparation = 0.1

    @abstractmethod
    def terms(self, parallel_map: ParallelMap) -> Sequence[Term]:
        """The terms to count. Epsilon is in the units of the first."""

    @abstractmethod
    def read(self, count: Count, parallel_map: ParallelMap) -> PartialT:
        """What the counts of all subsets say at one epsilon."""

    @abstractmethod
    def result(self, partials: list[PartialT]) -> BaseResult:
        """From what was read at each of the epsilons, in the order that they were given."""

    def nesting(self) -> Nesting | None:
        """The only subsets that `read` needs, if it does not need them all."""
        return None

    def prepare(self, parallel_map: ParallelMap) -> None:
        terms = self.terms(parallel_map)
        spreads = {column: self.settings.spreads[column] for column, _ in terms}
        units = epsilon_units(spreads, terms[0].column)
        settings = self.settings
        columns = RankedColumns(self.series, units, settings.theiler)
        self.counter = PairCounter(columns, terms, settings.seed, self.nesting())
        self.standard_error = StandardError(self.counter, settings.seed)
        self._chains = self.counter.chains(settings.epsilons, settings.pairs == "sampled")
        self.counter.prepare(self._chains, parallel_map, self.standard_error.rows)

        self.notes = list(self.plan.notes)
        methods = [step.method for chain in self._chains for step in chain]
        sampled = [self.counter.traversals[m] for m in methods if m.sample != EVERY_PAIR]
        self.settings = settings.model_copy(update={"pairs": "sampled" if sampled else "all"})
        if sampled:
            message = (
                f"At {len(sampled)} of the {len(methods)} resolutions, a seeded sample of at least "
                f"{min(own.total_pairs for own in sampled):,} pairs was counted, among at "
                f"least {min(own.row_count for own in sampled):,} rows. Counts and errors are "
                "those of the sample. For every pair, set the option pairs to all."
            )
            self.notes.append(Note(code="pairs_sampled", message=message))

    def parts(self) -> dict[Chain, float]:
        return {chain: sum(step.seconds for step in chain) for chain in self._chains}

    def run_part(self, part: Chain, parallel_map: ParallelMap) -> list[PartialT]:
        return [self.read(count, parallel_map) for count in self.counter.counts(part, parallel_map)]

    def merge(self, partials: list[list[PartialT]]) -> BaseResult:
        by_epsilon = {
            step.epsilon: partial_result
            for chain, read in zip(self._chains, partials, strict=True)
            for step, partial_result in zip(chain, read, strict=True)
        }
        return self.result([by_epsilon[epsilon] for epsilon in self.settings.epsilons])
