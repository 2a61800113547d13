"""The `entropy` analysis."""

from typing import Literal

from pydantic import Field

from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.base import Embedding, Response
from lagsift.schemas.resolution import ResolutionSettings, ResolutionSpec


class Entropy(ResolutionSpec):
    """The order-2 Renyi entropy of any set of terms given any other, at each resolution."""

    kind: Literal["entropy"] = "entropy"
    of: Embedding
    """The terms whose uncertainty is measured. Epsilon is in the units of its first column."""
    given: Embedding = Field(default_factory=dict)
    """The terms that are known, earlier or later."""


class EntropySettings(ResolutionSettings):
    of: Embedding
    given: Embedding


class EntropyRow(Response):
    epsilon: float
    pairs: int
    """The pairs of rows that match in `of` and in `given`."""
    given_pairs: int
    total_pairs: int
    correlation_sum: float
    """`pairs` over `total_pairs`."""
    joint_entropy: float | None
    """Of `of` and `given` together, in nats."""
    conditional_entropy: float | None
    entropy_error: float | None
    """The paper's error, which treats pairs as independent and is too small at coarse epsilon."""
    standard_error: float | None
    """How much `conditional_entropy` would vary between series of this length."""


class EntropyResult(BaseResult):
    kind: Literal["entropy"] = "entropy"
    settings: EntropySettings
    rows: list[EntropyRow]
