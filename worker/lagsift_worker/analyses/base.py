"""What an analysis is: parts that run on their own, and a merge of what they find."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from lagsift.schemas.analysis import BaseResult
from lagsift.show.summaries import summarise
from lagsift_core.arrays import Floats
from lagsift_core.plans.base import Plan, SettingsT
from lagsift_core.series import Series
from lagsift_worker.chunks import ChunkMap

PartT = TypeVar("PartT")
FindingT = TypeVar("FindingT")


class Analysis(ABC, Generic[SettingsT, PartT, FindingT]):
    """Parts run at the same time and in any order, and must not depend on each other."""

    finding_type: ClassVar[Any] = Annotated[
        Floats, PlainValidator(np.array), PlainSerializer(np.ndarray.tolist)
    ]
    """What pydantic needs to pass a finding between workers. By default, an array of floats."""
    preparation: ClassVar[float] = 0.0
    """The share of the job's progress that `prepare` makes."""

    def __init__(self, plan: Plan[SettingsT], series: Series) -> None:
        self.plan = plan
        self.settings = plan.settings
        self.series = series
        self.first_result: BaseResult | None = None

    def first_stage(self) -> "Analysis[Any, Any, Any] | None":
        """Another analysis to run first. Its result becomes `first_result`."""
        return None

    def prepare(self, each: ChunkMap) -> None:
        """Work out, once, what all the parts need."""

    @abstractmethod
    def parts(self) -> dict[PartT, float]:
        """Each part with its relative cost."""

    @abstractmethod
    def run_part(self, part: PartT, each: ChunkMap) -> FindingT:
        """Run one part, passing its long work through `each`."""

    @abstractmethod
    def merge(self, findings: list[FindingT]) -> BaseResult:
        """Make the result from the findings, which come in the order of `parts`."""

    def merge_numbered(self, findings: dict[int, FindingT]) -> BaseResult:
        result = self.merge([findings[number] for number in range(len(findings))])
        result.summary = summarise(result)
        return result
