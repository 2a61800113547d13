"""What the analyses that count matching pairs at each resolution have in common."""

from typing import Annotated

from pydantic import Field

from lagsift.analyses.schema import BaseSettings, BaseSpec
from lagsift.base.schema import NOT_BOOLEAN, Response

MAX_EPSILONS = 250

Epsilon = Annotated[float, Field(ge=1e-200, le=1e200), NOT_BOOLEAN]


class ResolutionSpec(BaseSpec):
    epsilons: Annotated[list[Epsilon], Field(min_length=1, max_length=MAX_EPSILONS)] | None = None
    """Two values match when they differ by less than epsilon, in the target's units. By default
    40 from 0.01 to 3 spreads, log-spaced, and moved to lie between the steps of rounded data."""


class ResolutionSettings(BaseSettings):
    epsilons: list[float]
    spreads: dict[str, float]
    """Each column's standard deviation after clipping far outliers. Other columns are scaled to
    the target's."""
    rounding_step: float | None
    """The step to which the target was rounded, if it was."""


class Memory(Response):
    """What one set of terms says about the target at one resolution, in nats."""

    epsilon: float
    conditional_entropy: float | None = None
    """What stays uncertain about the target, given the terms."""
    entropy_error: float | None = None
    """The paper's error, which treats pairs as independent and is too small at coarse epsilon."""
    redundancy: float | None = None
    """The uncertainty that the terms remove."""
    redundancy_error: float | None = None
    ignored_memory: float | None = None
    """The uncertainty that other candidates could be shown to remove."""
    pairs: int
    """The pairs of rows that match in the terms and in the target."""
