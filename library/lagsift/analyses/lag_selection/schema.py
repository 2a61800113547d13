"""`lag_selection`: one set of past values that matter, with the evidence for each.

Information is in nats: a gain of 0.01 makes a forecast's distribution about 1% narrower.
"""

from typing import Literal

from pydantic import Field

from lagsift.analyses.schema import BaseResult, HistorySettings, SearchSpec
from lagsift.base.schema import Embedding, Response


class LagSelection(SearchSpec):
    """Which past values matter? With no `history`, long and seasonal lags are screened too."""

    kind: Literal["lag_selection"] = "lag_selection"
    required: Embedding = Field(default_factory=dict)
    """Terms that the answer must have. They need not be candidates."""


class LagSelectionSettings(HistorySettings):
    required: Embedding
    max_terms: int
    search: Literal["exhaustive", "screened"]
    """`exhaustive`: every subset of the candidates was examined. `screened`: every candidate was,
    then pairs of them, then every subset of a shortlist."""
    paired_terms: int
    """How many of the candidates, newest first, were screened in pairs."""
    sampled_rows: int | None
    """The size of the seeded sample of rows that was used; null where every row was."""
    level: float
    """The most that the chance of a needless term should be, over all the candidates."""


class Evidence(Response):
    """What is lost when one term is taken out of the answer."""

    column: str
    offset: int
    information: float
    """What the term says of the target, beyond the other terms."""
    standard_error: float
    """Of `information`."""
    error_ratio: float
    """The mean absolute error without the term, over the error with it."""
    p_value: float
    """The chance of such evidence from any of the candidates, if none of them mattered."""
    changes: Literal["mean", "spread"] | None
    """`spread` if the term changes only that. Null for a required term that does not help."""
    required: bool


class Alternative(Response):
    """The answer with one term exchanged, which does about as well."""

    embedding: Embedding
    removed: Embedding
    added: Embedding
    information_lost: float
    standard_error: float


class Linearity(Response):
    """The answer's terms in a linear model of constant spread, beside the flexible model."""

    adequate: bool
    """Would the linear model do?"""
    information_lost: float
    standard_error: float
    error_ratio: float
    """The linear model's mean absolute error, over the flexible model's."""


class LagSelectionResult(BaseResult):
    kind: Literal["lag_selection"] = "lag_selection"
    settings: LagSelectionSettings
    embedding: Embedding
    """Empty when nothing in the past helps."""
    information: float
    """What the terms together say of the target."""
    standard_error: float
    """Of `information`."""
    error_left: float
    """The mean absolute error with the terms, over the error with none."""
    row_count: int
    """How many of the rows in use have a value for every term."""
    linear: Linearity | None
    """Null when the embedding is empty."""
    evidence: list[Evidence]
    """One row for each term, the most informative first."""
    alternatives: list[Alternative]
    """The closest first."""
