"""The `optimal_embedding` analysis."""

from typing import Annotated, Literal

from pydantic import Field

from lagsift.analyses._resolution.schema import Memory, ResolutionSettings, ResolutionSpec
from lagsift.analyses.schema import BaseResult, HistorySettings, SearchSpec
from lagsift.base.schema import NOT_BOOLEAN, Embedding, Response


class EmbeddingSearch(ResolutionSpec, SearchSpec):
    balance: Annotated[float, Field(ge=0, le=1e6), NOT_BOOLEAN] = 1.0
    """The weight of statistical error against ignored memory. More gives smaller sets."""


class OptimalEmbedding(EmbeddingSearch):
    """J*(ε): the best set of past values at each resolution."""

    kind: Literal["optimal_embedding"] = "optimal_embedding"


class OptimalEmbeddingSettings(ResolutionSettings, HistorySettings):
    max_terms: int | None
    balance: float
    search: Literal["exhaustive", "screened"]
    """Up to 20 candidates, every subset of them is counted. More are first screened."""
    shortlist: Embedding
    """The terms whose subsets were all counted."""
    typical_change: float | None = None
    """The RMS change of the target over `lead` steps. A coarser epsilon cannot resolve it."""


class _Choice(Response):
    epsilon: float
    embedding: Embedding | None
    """Null where too few pairs match to say; empty where no past value helps."""


class OptimalEmbeddingRow(Memory, _Choice):
    standard_error: float | None = None
    """How much `conditional_entropy` would vary between series of this length."""


class RunnerUp(Memory, _Choice):
    rank: int
    """2 for the second best."""
    excess: float
    """By how much it lost to J*, in nats of the criterion."""


class OptimalEmbeddingResult(BaseResult):
    kind: Literal["optimal_embedding"] = "optimal_embedding"
    settings: OptimalEmbeddingSettings
    rows: list[OptimalEmbeddingRow]
    """J* at each epsilon."""
    runners_up: list[RunnerUp]
    """The next three sets at each epsilon."""
