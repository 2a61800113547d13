"""What an analysis is: parts that run on their own, and a merge of their partial results."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from lagsift.analyses import load
from lagsift.analyses.plan import Plan, SettingsT
from lagsift.analyses.registry import SPECS
from lagsift.analyses.schema import BaseResult
from lagsift.base.arrays import Floats
from lagsift.base.parallel import ParallelMap
from lagsift.base.resources import available_memory
from lagsift.errors import Refused
from lagsift.series.series import Series
from lagsift.series.transform import transformed

PartT = TypeVar("PartT")
PartialT = TypeVar("PartialT")

_available_memory = cache(available_memory)  # A batch asks once for each group.


class Analysis(ABC, Generic[SettingsT, PartT, PartialT]):
    """Parts run at the same time and in any order, and must not depend on each other."""

    partial_type: ClassVar[Any] = Annotated[
        Floats, PlainValidator(np.array), PlainSerializer(np.ndarray.tolist)
    ]
    """How pydantic passes a partial result between workers. By default, an array of floats."""
    preparation: ClassVar[float] = 0.0
    """The share of the job's progress that the first stage and `prepare` make."""

    def __init__(self, plan: Plan[SettingsT], series: Series) -> None:
        self.plan = plan
        self.settings = plan.settings
        self.series = series
        self.first_result: BaseResult | None = None

    def first_stage(self) -> "Analysis[Any, Any, Any] | None":
        """Another analysis to run first. Its result becomes `first_result`."""
        return None

    def prepare(self, parallel_map: ParallelMap) -> None:
        """Work out, once, what all the parts need."""

    @abstractmethod
    def parts(self) -> dict[PartT, float]:
        """Each part with its relative cost."""

    @abstractmethod
    def run_part(self, part: PartT, parallel_map: ParallelMap) -> PartialT:
        """Run one part, passing its long work through `parallel_map`."""

    @abstractmethod
    def merge(self, partials: list[PartialT]) -> BaseResult:
        """Make the result from the partial results, which come in the order of `parts`."""

    def run_in_turn(self, parallel_map: ParallelMap) -> BaseResult:
        """The whole analysis, one part after another, for use within a part of another."""
        if first := self.first_stage():
            self.first_result = first.run_in_turn(parallel_map)
        self.prepare(parallel_map)
        partials = (self.run_part(part, parallel_map) for part in self.parts())
        return self.merge_numbered(dict(enumerate(partials)))

    def merge_numbered(self, partials: dict[int, PartialT]) -> BaseResult:
        result = self.merge([partials[number] for number in range(len(partials))])
        result.series = self.series.outline()
        result.summary = result.summarise()
        return result


def analysis_for(kind: str, plan: Plan[Any], series: Series) -> Analysis[Any, Any, Any]:
    """It gets the series as its plan saw it."""
    # The system would kill a process that outgrew its memory. The estimate may be twice too high.
    if plan.memory > 2 * (room := _available_memory()):
        raise Refused(
            "out_of_memory",
            f"This would take about {plan.memory / 1e9:,.1f} GB of memory, and there are "
            f"{room / 1e9:,.1f} GB. Use a shorter series or fewer columns, or a larger machine.",
        )
    if not SPECS[kind].transforms_itself:
        series = transformed(series, plan.settings.transform, plan.scales)
    analysis: Analysis[Any, Any, Any] = load(kind, "run", "{Kind}Analysis")(plan, series)
    return analysis
