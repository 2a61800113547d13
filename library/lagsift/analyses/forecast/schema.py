"""`forecast`: the next values, with intervals, and a backtest of them."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from lagsift.analyses.schema import MAX_HISTORY, MAX_INPUTS, BaseResult, BaseSettings, BaseSpec
from lagsift.base.schema import ASCENDING, NOT_BOOLEAN, Count, Embedding, Response
from lagsift.series.schema import Time

MAX_HORIZON = 1000
MAX_KNOWN_INPUTS = 20

Method = Literal["auto", "smoothing", "linear", "kernel_ridge", "local_linear", "local_constant"]
Level = Annotated[float, Field(ge=1, le=99.9), NOT_BOOLEAN]
_Period = Annotated[float, Field(ge=2, le=100_000), NOT_BOOLEAN]
_Bound = Annotated[float, NOT_BOOLEAN] | None


def _in_order(bounds: list[float | None]) -> list[float | None]:
    lower, upper = bounds
    if lower is not None and upper is not None and lower >= upper:
        raise ValueError("The lower bound must be below the upper one")
    return bounds


_Bounds = Annotated[list[_Bound], Field(min_length=2, max_length=2), AfterValidator(_in_order)]


class Forecast(BaseSpec):
    """What comes next?"""

    examples: ClassVar[list[dict[str, Any]]] = [{"horizon": 3}]
    transforms_itself: ClassVar[bool] = True

    kind: Literal["forecast"] = "forecast"
    target: str | None = None
    """The column to forecast. By default the only value column, or `y` where the time is `ds`."""
    horizon: Annotated[int, Field(ge=1, le=MAX_HORIZON), NOT_BOOLEAN] = 1
    """How many steps to forecast."""
    levels: Annotated[list[Level], ASCENDING] = Field(
        default=[80.0, 95.0], min_length=1, max_length=10
    )
    """The intervals to give, in percent."""
    holdout: Count | None = None
    """How many final steps of each group to backtest on. The backtest's models never see them; the
    forecast itself learns from all the data."""
    seasons: Annotated[list[_Period], Field(max_length=4), ASCENDING] | None = None
    """The periods of the seasons, in steps. By default, found from the times and the data."""
    bounds: _Bounds | None = None
    """`[lower, upper]` for forecasts and intervals; either may be null. By default, a series that
    was never negative is not forecast below zero."""
    known_inputs: list[str] = Field(default_factory=list, max_length=MAX_KNOWN_INPUTS)
    """Columns whose values are known ahead, given in final rows where the target is blank."""
    inputs: list[str] = Field(default_factory=list, max_length=MAX_INPUTS)
    """Other columns to draw past values from. Their future is never needed."""
    group: str | None = Field(default=None, coerce_numbers_to_str=True)
    """The label of the one group to forecast. By default, every group is."""
    method: Method = "auto"
    """`auto` combines the others, by their errors in validation."""
    neighbors: Annotated[int, Field(ge=1, le=256), NOT_BOOLEAN] | None = None
    """How many analogues a local fit uses. By default, several numbers are combined."""
    embedding: Embedding | None = None
    """The only terms to use: no seasons or smoothing are added."""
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
    seasons: list[float] | None = None
    """Those that were given, or else those that the forecast uses."""
    bounds: list[float | None] | None = None
    """Null where they differ between the groups."""
    known_inputs: list[str] = Field(default_factory=list)
    inputs: list[str]
    group: str | None
    method: Method
    neighbors: int | None
    history: int
    default_history: bool = False
    """Whether `history` was left out, so that each fit takes only as much as it can afford."""
    candidates: Embedding
    """The `embedding`, where one was given."""
    max_terms: int | None
    """Null where the `embedding` was given."""
    sampled_rows: int | None
    """The size of the seeded sample of rows that was fitted; null where every row was."""
    validated_steps: int
    """How many steps the series is long enough to measure errors for."""
    integer_groups: bool = False
    """Whether the groups' labels came as integers, as tables then give them back."""
    zone: str | None = None
    """The time zone that the times came in, in which data frames give them back."""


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
    group: str | None = None
    closed: bool = False
    """Whether this step of the season never has a value, as when a shop is shut."""


class Observation(Response):
    index: int
    time: Time | None
    value: float | None
    group: str | None = None


class Coverage(Response):
    level: float
    covered: float
    """The percentage of the held-out values that lay within the interval."""


class BacktestRow(Response):
    """The errors at one step, beside those of three baselines."""

    step: int
    count: int
    """How many held-out values they rest on."""
    rmse: float
    mae: float
    persistence_rmse: float
    """Of the latest value."""
    persistence_mae: float
    linear_rmse: float
    """Of an autoregression of up to 30 lags."""
    linear_mae: float
    seasonal_naive_rmse: float | None = None
    """Of the value one season before. Null where there is no season."""
    seasonal_naive_mae: float | None = None
    coverage: list[Coverage]
    group: str | None = None


class Prediction(Response):
    """A held-out value, as forecast from `step` steps before it."""

    index: int
    step: int
    actual: float
    value: float
    intervals: list[Interval]
    time: Time | None = None
    group: str | None = None


class Analogue(Response):
    """A past moment that was like the one that the forecast starts from."""

    index: int
    time: Time | None
    group: str | None
    distance: float
    """The largest difference in any term of the embedding, in standard deviations."""
    next_value: float


class ModelWeight(Response):
    model: str
    weight: float
    """Its mean share over the horizon."""
    group: str | None = None


class InputUse(Response):
    column: str
    known_ahead: bool
    steps: list[int]
    """Those at which it helps, and is used. Empty if there are none."""
    group: str | None = None


class Skipped(Response):
    """A group that could not be forecast, with the refusal that it would get on its own."""

    group: str | None
    code: str
    detail: str


class ForecastResult(BaseResult):
    kind: Literal["forecast"] = "forecast"
    settings: ForecastSettings
    embedding: Embedding
    """The terms that were given or selected. Empty when none stands out, or the series is short."""
    forecast: list[ForecastRow]
    backtest: list[BacktestRow]
    """Empty without a `holdout`, as is `predictions`."""
    predictions: list[Prediction]
    analogues: list[Analogue]
    """The nearest first."""
    models: list[ModelWeight]
    """The heaviest first."""
    recent: list[Observation]
    """The values that lead up to the forecast, for drawing it; of the first few groups."""
    inputs: list[InputUse] = Field(default_factory=list)
    skipped: list[Skipped] = Field(default_factory=list)

    def table(self, name: str | None = None) -> tuple[list[str], list[list[Any]]]:
        """The group comes first. It, and `closed`, are left out where they say nothing."""
        header, rows = super().table(name)
        columns = dict(zip(header, zip(*rows, strict=True), strict=False))
        groups = columns.pop("group", ())
        if not any(columns.get("closed", ())):
            columns.pop("closed", None)
        if any(group is not None for group in groups):
            columns = {
                "group": (*map(int, groups),) if self.settings.integer_groups else groups
            } | columns
        return [*columns] or header, [[*row] for row in zip(*columns.values(), strict=True)]

    @property
    def zone(self) -> str | None:
        return self.settings.zone
