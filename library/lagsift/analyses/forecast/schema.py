"""`forecast`: the next values, with intervals, and a backtest of them."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from lagsift.analyses.schema import MAX_HISTORY, MAX_INPUTS, BaseResult, BaseSettings, BaseSpec
from lagsift.base.schema import ASCENDING, NOT_BOOLEAN, Count, Embedding, Response
from lagsift.series.schema import Time

MAX_HORIZON = 1000

Method = Literal["auto", "linear", "local_linear", "local_constant"]
Level = Annotated[float, Field(ge=1, le=99.9), NOT_BOOLEAN]


class Forecast(BaseSpec):
    """What comes next?"""

    examples: ClassVar[list[dict[str, Any]]] = [{"horizon": 3}]
    transforms_itself: ClassVar[bool] = True

    kind: Literal["forecast"] = "forecast"
    target: str | None = None
    """The column to forecast. By default, the only value column."""
    horizon: Annotated[int, Field(ge=1, le=MAX_HORIZON), NOT_BOOLEAN] = 1
    """How many steps to forecast."""
    levels: Annotated[list[Level], ASCENDING] = Field(
        default=[80.0, 95.0], min_length=1, max_length=10
    )
    """The intervals to give, in percent."""
    holdout: Count | None = None
    """How many final values to keep out of every fit and default, and to backtest on."""
    group: str | None = None
    """The label of the group to continue. By default, the last."""
    method: Method = "auto"
    """`auto` blends linear, local and radial basis fits by their out-of-sample error."""
    neighbors: Annotated[int, Field(ge=1, le=256), NOT_BOOLEAN] | None = None
    """How many analogues a local fit uses. By default, several numbers are blended."""
    embedding: Embedding | None = None
    """The only terms to use. By default, lag selection chooses them."""
    inputs: list[str] = Field(default_factory=list, max_length=MAX_INPUTS)
    """Other columns to draw terms from."""
    history: Annotated[int, Field(ge=1, le=MAX_HISTORY), NOT_BOOLEAN] | None = None
    """How many offsets of each column are candidates. By default 400, fewer for a short series."""
    candidates: Embedding | None = None
    """The terms to choose from, instead of `history`."""
    max_terms: Count | None = None
    """The most terms that lag selection may choose. By default 6, and never over 20."""


class ForecastSettings(BaseSettings):
    target: str
    horizon: int
    levels: list[float]
    holdout: int | None
    group: str | None
    method: Method
    neighbors: int | None
    inputs: list[str]
    history: int
    candidates: Embedding
    """The `embedding`, where one was given."""
    max_terms: int | None
    """Null where the `embedding` was given."""
    sampled_rows: int | None
    """The size of the seeded sample of rows that was fitted; null where every row was."""
    validated_steps: int
    """How many steps the series is long enough to measure errors for."""


class Interval(Response):
    level: float
    lower: float
    upper: float


class ForecastRow(Response):
    step: int
    index: int
    """The place in the series, from 0."""
    time: Time | None
    value: float
    intervals: list[Interval]


class Observation(Response):
    index: int
    time: Time | None
    value: float | None


class Coverage(Response):
    level: float
    covered: float
    """The percentage of the held-out values that lay within the interval."""


class BacktestRow(Response):
    """The errors at one step, beside the latest value's and a linear autoregression's."""

    step: int
    count: int
    rmse: float
    mae: float
    persistence_rmse: float
    persistence_mae: float
    linear_rmse: float
    linear_mae: float
    coverage: list[Coverage]


class Prediction(Response):
    """A held-out value, as forecast from `step` steps before it."""

    index: int
    step: int
    actual: float
    value: float
    intervals: list[Interval]


class Analogue(Response):
    """A past moment that was like the one that the forecast starts from."""

    index: int
    time: Time | None
    group: str | None
    distance: float
    """The largest difference in any term of the embedding, in spreads."""
    next_value: float


class ModelWeight(Response):
    """One model's share of the first step."""

    model: str
    weight: float


class ForecastResult(BaseResult):
    kind: Literal["forecast"] = "forecast"
    settings: ForecastSettings
    embedding: Embedding
    """The terms that were given or selected. Empty when nothing in the past stands out."""
    forecast: list[ForecastRow]
    backtest: list[BacktestRow]
    """Empty without a `holdout`, as is `predictions`."""
    predictions: list[Prediction]
    analogues: list[Analogue]
    """The nearest first."""
    models: list[ModelWeight]
    """The heaviest first."""
    recent: list[Observation]
    """The values that lead up to the forecast, for drawing it."""
