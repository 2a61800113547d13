"""The `prediction_error` analysis."""

from typing import Literal

from pydantic import Field

from lagsift.analyses.optimal_embedding.schema import EmbeddingSearch, OptimalEmbeddingSettings
from lagsift.analyses.schema import BaseResult
from lagsift.base.schema import Embedding, Response


class PredictionError(EmbeddingSearch):
    """How well the method of analogues predicts with J*(ε), beside the standard embeddings."""

    kind: Literal["prediction_error"] = "prediction_error"
    embeddings: list[Embedding] = Field(default_factory=list, max_length=50)
    """More embeddings to compare."""


class PredictionErrorSettings(OptimalEmbeddingSettings):
    embeddings: list[Embedding]
    standard_embeddings: list[Embedding]
    """Dimensions 1 to 5 by delays 1 to 5, less any that would cost too many rows."""
    sampled_rows: int | None
    """How many rows were predicted, each from all the data; null where every row was."""


class _Score(Response):
    epsilon: float
    embedding: Embedding | None
    rmse: float | None = None
    """Over the rows that have a neighbour, in the target's units."""
    coverage: float | None = None
    """The share of the rows that have a neighbour."""
    rank: int | None = None
    """Among all the embeddings compared; 1 is best. Null at a coverage below a half."""


class PredictionErrorRow(_Score):
    standard_embedding: Embedding | None
    """The best standard embedding with a coverage of a half or more."""
    standard_rmse: float | None


class EmbeddingError(_Score):
    source: Literal["optimal", "standard", "given"]


class PredictionErrorResult(BaseResult):
    kind: Literal["prediction_error"] = "prediction_error"
    settings: PredictionErrorSettings
    rows: list[PredictionErrorRow]
    """J* at each epsilon."""
    errors: list[EmbeddingError]
    """Each embedding at each epsilon."""
