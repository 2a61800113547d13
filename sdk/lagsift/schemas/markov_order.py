"""The `markov_order` analysis."""

from typing import Literal

from lagsift.schemas.analysis import BaseResult, HistorySettings, HistorySpec
from lagsift.schemas.base import Response
from lagsift.schemas.resolution import Memory, ResolutionSettings, ResolutionSpec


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
