"""The table of analyses."""

from typing import Annotated, get_args

from pydantic import Field

from lagsift.schemas.analysis import BaseResult, BaseSpec
from lagsift.schemas.delay_selection import DelaySelection, DelaySelectionResult
from lagsift.schemas.entropy import Entropy, EntropyResult
from lagsift.schemas.forecast import Forecast, ForecastResult
from lagsift.schemas.lag_selection import LagSelection, LagSelectionResult
from lagsift.schemas.markov_order import MarkovOrder, MarkovOrderResult
from lagsift.schemas.optimal_embedding import OptimalEmbedding, OptimalEmbeddingResult
from lagsift.schemas.prediction_error import PredictionError, PredictionErrorResult

_Spec = (
    LagSelection
    | OptimalEmbedding
    | PredictionError
    | MarkovOrder
    | Entropy
    | DelaySelection
    | Forecast
)
_Result = (
    LagSelectionResult
    | OptimalEmbeddingResult
    | PredictionErrorResult
    | MarkovOrderResult
    | EntropyResult
    | DelaySelectionResult
    | ForecastResult
)

AnySpec = Annotated[_Spec, Field(discriminator="kind")]
AnyResult = Annotated[_Result, Field(discriminator="kind")]

SPECS: dict[str, type[BaseSpec]] = {s.model_fields["kind"].default: s for s in get_args(_Spec)}
RESULTS: dict[str, type[BaseResult]] = {
    r.model_fields["kind"].default: r for r in get_args(_Result)
}
