"""`delay_selection`: the spacing of a delay vector, chosen by mutual information.

Equations are those of Simon & Verleysen, *Lag Selection for Regression Models Using
High-Dimensional Mutual Information*. Information is in nats.
"""

from typing import Annotated, Literal

from pydantic import Field

from lagsift.analyses.schema import BaseResult, TargetSettings, TargetSpec
from lagsift.base.schema import ASCENDING, NOT_BOOLEAN, Count, Response

_Dimension = Annotated[int, Field(ge=1, le=100), NOT_BOOLEAN]
_Dimensions = Annotated[list[_Dimension], Field(min_length=1, max_length=100), ASCENDING]
_Delays = Annotated[list[Count], Field(min_length=1, max_length=1000), ASCENDING]


class DelaySelection(TargetSpec):
    """Which delay makes evenly spaced past values say the most about the target?"""

    kind: Literal["delay_selection"] = "delay_selection"
    dimensions: _Dimensions = Field(default=[2, 3, 5])
    """How many terms the delay vector has. Each dimension gets its own answer."""
    delays: _Delays | None = None
    """The spacings to try. By default 1 to 30, less those that cost a short series most rows."""
    neighbors: Annotated[int, Field(ge=1, le=256), NOT_BOOLEAN] = 4
    """The k of Kraskov's estimator. More gives smoother curves, and lower ones."""


class DelaySelectionSettings(TargetSettings):
    dimensions: list[int]
    delays: list[int]
    neighbors: int
    thinned: dict[int, int]
    """The dimensions whose delays were all thinned to one number of rows, with that number."""
    sampled_rows: int | None = None
    """Each estimate is a mean over at most this many of its rows, each compared with all the
    others. Null if it is over them all."""


class DelayRow(Response):
    """The vector of offsets 0, -delay, ..., -(dimension - 1) * delay."""

    dimension: int
    delay: int
    input_information: float
    """Among the terms of the vector (Eq. 3, which is Eq. 2 at dimension 2)."""
    target_information: float
    """Between the vector and the target (Eq. 4). Compare it only within one dimension."""
    input_error: float
    """The standard error of `input_information`."""
    target_error: float
    """The standard error of `target_information`."""
    input_chance_level: float
    """Independent data give an `input_information` within this of 0 about 19 times in 20."""
    target_chance_level: float
    """The same, for `target_information`."""
    row_count: int
    """How many rows the estimates rest on."""


class BestDelay(Response):
    """The recommended delay for one dimension, beside the classical answers."""

    dimension: int
    delay: int | None
    """The maximum of `target_information`; null unless `verdict` is `maximum`."""
    first_minimum: int | None
    """The first minimum of `input_information` that is more than noise; null if there is none."""
    autocorrelation_zero: int | None
    """The first lag at which the autocorrelation is 0 or less, up to a quarter of the series."""
    within_error: list[int]
    """The delays that cannot be told from the highest, itself included."""
    verdict: Literal["maximum", "end_of_range", "no_information"]
    """`end_of_range`: the longest delay tried is the highest, so a longer one may be better.
    `no_information`: no delay does better than independent data would."""


class Reconstruction(Response):
    """An evenly spaced embedding that unfolds the attractor, by false nearest neighbours."""

    delay: int
    """The earlier of the first minimum of mutual information at dimension 2, and the lag at which
    the autocorrelation falls to 1/e."""
    dimension: int | None
    """The first with at most 2% of false neighbours. Null if there is none, as in noise."""
    false_neighbours: list[float]
    """Their share in each dimension that was tried, from 1."""


class DelaySelectionResult(BaseResult):
    kind: Literal["delay_selection"] = "delay_selection"
    settings: DelaySelectionSettings
    rows: list[DelayRow]
    """One for each dimension and delay."""
    best: list[BestDelay]
    """One for each dimension."""
    reconstruction: Reconstruction | None = None
