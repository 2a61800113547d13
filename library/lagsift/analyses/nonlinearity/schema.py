"""`nonlinearity`: could a linear process have made this series?"""

from typing import Annotated, Literal

from pydantic import Field

from lagsift.analyses.schema import Alpha, BaseResult, TargetSettings, TargetSpec
from lagsift.base.schema import NOT_BOOLEAN, Count, Response


class Nonlinearity(TargetSpec):
    """Is the series nonlinear? The null is a linear Gaussian process behind a monotonic sensor."""

    kind: Literal["nonlinearity"] = "nonlinearity"
    surrogates: Annotated[int, Field(ge=19, le=9999), NOT_BOOLEAN] = 199
    """How many series to draw from the null. The least p-value is 1 / (surrogates + 1)."""
    alpha: Alpha = 0.05
    """The level of the test."""
    dimension: Annotated[int, Field(ge=1, le=8), NOT_BOOLEAN] = 3
    """How many past values must match in an analogue."""
    delay: Count | None = None
    """The steps between those values. By default 1, or more for a smooth series."""


class NonlinearitySettings(TargetSettings):
    surrogates: int
    alpha: float
    dimension: int
    delay: int
    first: int
    """The place in the series at which the tested stretch begins."""
    length: int
    """Of that stretch: the longest without a gap, cut so that its ends match."""


class Surrogate(Response):
    number: int
    statistic: float


class NonlinearityResult(BaseResult):
    kind: Literal["nonlinearity"] = "nonlinearity"
    settings: NonlinearitySettings
    statistic: float
    """The RMS error of a linear prediction corrected by analogues, over that without them."""
    p_value: float
    """The share of all the series, the data included, whose statistic is as low as the data's."""
    significant: bool
    surrogates: list[Surrogate]
    """The lowest statistic first."""
