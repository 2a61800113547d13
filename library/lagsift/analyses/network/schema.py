"""`network`: the evidence that each column drives each other one."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from lagsift.analyses._confounders.schema import Confounders
from lagsift.analyses.schema import MAX_INPUTS, Alpha, BaseResult, BaseSettings, BaseSpec
from lagsift.base.schema import NOT_BOOLEAN, Response

MAX_HISTORY = 100


class Network(BaseSpec):
    """Which columns drive which? Every ordered pair is tested, given all the other columns."""

    examples: ClassVar[list[dict[str, Any]]] = [{"history": 3}]
    fewest_columns: ClassVar[int] = 2

    kind: Literal["network"] = "network"
    columns: Annotated[list[str], Field(max_length=MAX_INPUTS)] | None = None
    """The columns of the network. By default, all the value columns."""
    history: Annotated[int, Field(ge=1, le=MAX_HISTORY), NOT_BOOLEAN] | None = None
    """The longest lag of a link. By default 10, or less for a short series."""
    alpha: Alpha = 0.05
    """The false discovery rate: the share of the significant links that may be false."""


class NetworkSettings(BaseSettings):
    columns: list[str]
    history: int
    alpha: float
    sampled_rows: int | None
    """The size of the seeded sample of rows that was used; null where every row was."""


class Link(Response):
    """What the past of `source` says of `target`, beyond its own past and the other columns'."""

    source: str
    target: str
    information: float
    """In nats."""
    standard_error: float
    """Of `information`."""
    p_value: float
    """For the source as a whole, at all its lags."""
    q_value: float
    """The least false discovery rate at which the link is significant."""
    significant: bool
    lags: list[int]
    """The steps before the target at which the source acts. Empty unless it is significant."""
    profile: list[float]
    """The information in each lag alone, from 1 to `history`."""


class SameStep(Response):
    """Two columns that stay related at lag 0. The data do not say which drives which."""

    first: str
    second: str
    information: float
    p_value: float
    q_value: float


class NetworkResult(BaseResult):
    kind: Literal["network"] = "network"
    settings: NetworkSettings
    allowed_for: Confounders
    links: list[Link]
    """One row for every ordered pair, the surest first."""
    same_step: list[SameStep]
    """Only the significant pairs, the surest first."""
