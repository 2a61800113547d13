"""The `markov_order` analysis."""

from typing import Literal

from lagsift.analyses._resolution.schema import Memory, ResolutionSettings, ResolutionSpec
from lagsift.analyses.schema import BaseResult, HistorySettings, HistorySpec
from lagsift.base.schema import Response


class MarkovOrder(ResolutionSpec, HistorySpec):
    """How many consecutive past values are worth keeping, at each resolution."""

    kind: Literal["markov_order"] = "markov_order"


class MarkovOrderSettings(ResolutionSettings, HistorySettings):
    pass


class _Order(Response):
    epsilon: float
    order: int | None
    """Order m is the offsets 0 to 1 - m. Null where too few pairs match to say."""


class MarkovOrderRow(Memory, _Order):
    pass


class MarkovOrderResult(BaseResult):
    kind: Literal["markov_order"] = "markov_order"
    settings: MarkovOrderSettings
    rows: list[MarkovOrderRow]
    """The best order at each epsilon."""
    entropies: list[MarkovOrderRow]
    """Each order at each epsilon."""
