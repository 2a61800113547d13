"""The `entropy` analysis."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from lagsift.analyses._resolution.schema import ResolutionSettings, ResolutionSpec
from lagsift.analyses.schema import BaseResult
from lagsift.base.schema import Embedding, Response


class Entropy(ResolutionSpec):
    """The order-2 Renyi entropy of any set of terms given any other, at each resolution."""

    examples: ClassVar[list[dict[str, Any]]] = [{"of": {"x": [1]}, "given": {"x": [-2, 0]}}]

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
