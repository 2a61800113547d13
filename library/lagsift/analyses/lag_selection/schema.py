"""`lag_selection`: one set of past values that matter, with the evidence for each.

Information is in nats: a gain of 0.01 makes a forecast's distribution about 1% narrower.
"""

from typing import Literal, Self

from pydantic import Field, model_validator

from lagsift.analyses._confounders.schema import Confounders
from lagsift.analyses.schema import Alpha, BaseResult, HistorySettings, SearchSpec
from lagsift.base.schema import Embedding, Response

DEFAULT_ALPHA = 0.005

Reason = Literal["not_significant", "adds_too_little", "too_few_rows", "no_room"]


class LagSelection(SearchSpec):
    """Which past values matter? With no `history`, long and seasonal lags are screened too."""

    kind: Literal["lag_selection"] = "lag_selection"
    required: Embedding = Field(default_factory=dict)
    """Terms that the answer must have. They need not be candidates."""
    alpha: Alpha = DEFAULT_ALPHA
    """The most that the chance of a needless term should be, over all the candidates."""


class LagSelectionSettings(HistorySettings):
    required: Embedding
    max_terms: int
    search: Literal["exhaustive", "screened"]
    """`screened`: every candidate was examined, then pairs of them, then the subsets of a
    shortlist, and the best were tested. Only the search of one candidate is `exhaustive`."""
    paired_terms: int
    """How many of the candidates, newest first, were screened in pairs."""
    sampled_rows: int | None
    """The size of the seeded sample of rows that was used; null where every row was."""
    level: float
    """The spec's `alpha`."""


class Evidence(Response):
    """What is lost when one term is taken out of the answer."""

    column: str
    offset: int
    lag: int = 0
    """The steps before the target: `lead` - `offset`."""
    information: float
    """What the term says of the target, beyond the other terms."""
    standard_error: float
    """Of `information`."""
    error_ratio: float
    """The mean absolute error without the term, over the error with it."""
    p_value: float
    """The chance of such evidence from any of the candidates, if none of them mattered. For a
    required term, from that term alone."""
    changes: Literal["mean", "spread"] | None
    """`spread` if the term changes only that. Null for a required term that does not help."""
    required: bool
    same_step: bool = False
    """It helps only because its column is related to the target at lag 0, with no direction."""


class Rejected(Response):
    """A candidate that came close, tested given the answer."""

    column: str
    offset: int
    lag: int
    information: float
    """Roughly, what it would add."""
    standard_error: float
    p_value: float
    """The chance of such evidence from any of the candidates, if none of them mattered."""
    single_p_value: float
    """The same, had this term been the only candidate."""
    reason: Reason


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
    """Does the linear model fit these terms about as well? This is no test of nonlinearity: a
    linear process behind a nonlinear sensor fails it. For that, see `nonlinearity`."""
    information_lost: float
    standard_error: float
    error_ratio: float
    """The linear model's mean absolute error, over the flexible model's."""


class Delay(Response):
    """The delay at which the target's rate of change is a function of its present and its past."""

    steps: int
    shortest: int
    """From here to `longest`, the delays do about as well."""
    longest: int
    explained: float
    """The share of the rate's variance that it explains, of that which the present leaves."""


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
    allowed_for: Confounders = Field(default_factory=Confounders)
    linear: Linearity | None
    """Null when the embedding is empty."""
    delay: Delay | None = None
    """Null unless the target looks like a finely sampled delay differential equation."""
    evidence: list[Evidence]
    """One row for each term, the most informative first."""
    alternatives: list[Alternative]
    """The closest first."""
    rejected: list[Rejected] = Field(default_factory=list)
    """The five candidates that came closest, the closest first."""

    @model_validator(mode="after")
    def _with_lags(self) -> Self:
        """Results of format 1 were stored without them."""
        for row in self.evidence:
            row.lag = self.settings.lead - row.offset
        return self
