# Written by `make generate` from the specs. Do not edit.
from collections.abc import Sequence
from typing import Any, Literal, Optional, TypedDict, Union, Unpack

from lagsift.analyses.lag_selection.schema import LagSelection, LagSelectionResult
from lagsift.analyses.optimal_embedding.schema import OptimalEmbedding, OptimalEmbeddingResult
from lagsift.analyses.prediction_error.schema import PredictionError, PredictionErrorResult
from lagsift.analyses.markov_order.schema import MarkovOrder, MarkovOrderResult
from lagsift.analyses.entropy.schema import Entropy, EntropyResult
from lagsift.analyses.delay_selection.schema import DelaySelection, DelaySelectionResult
from lagsift.analyses.forecast.schema import Forecast, ForecastResult
from lagsift.analyses.network.schema import Network, NetworkResult
from lagsift.analyses.nonlinearity.schema import Nonlinearity, NonlinearityResult
from lagsift.analyses.batch.schema import Batch, BatchResult

class _Reading(TypedDict, total=False):
    name: str | None
    time: Sequence[str | float] | str | float | None
    only_groups: Sequence[str | float] | str | float | None
    missing: Sequence[str | float] | str | float | None
    decimal: Optional[Literal['.', ',']]
    dayfirst: bool | None
    date_format: str | None
    resample: str | None
    duplicates: Optional[Literal['mean', 'sum', 'first', 'last']]
    row_order: bool | None
    business_days: bool | None
    delimiter: Optional[Literal['comma', 'semicolon', 'tab', 'pipe', 'space']]
    encoding: str | None
    sheet: str | None
    skip_rows: int | None
    header: bool | None
    blank_rows: Optional[Literal['gap', 'skip']]
    wide: bool | None

class Methods:
    def lag_selection(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            inputs: list[str] = [], history: int | None = None, candidates: dict[str,
            list[int]] | None = None, max_terms: int | None = None, required: dict[str,
            list[int]] = {}, alpha: float = 0.005, theiler: Union[int, Literal['auto']] = 'auto',
            pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> LagSelectionResult:
        """Which past values matter? With no `history`, long and seasonal lags are screened too."""
    def optimal_embedding(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            inputs: list[str] = [], history: int | None = None, candidates: dict[str,
            list[int]] | None = None, max_terms: int | None = None,
            epsilons: list[float] | None = None, balance: float = 1.0, theiler: Union[int,
            Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> OptimalEmbeddingResult:
        """J*(ε): the best set of past values at each resolution."""
    def prediction_error(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            inputs: list[str] = [], history: int | None = None, candidates: dict[str,
            list[int]] | None = None, max_terms: int | None = None,
            epsilons: list[float] | None = None, balance: float = 1.0, embeddings: list[dict[str,
            list[int]]] = [], theiler: Union[int, Literal['auto']] = 'auto', pairs: Literal['auto',
            'all'] = 'auto', seed: int = 0, transform: Optional[Literal['difference', 'log',
            'log_difference']] = None, timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> PredictionErrorResult:
        """How well the method of analogues predicts with J*(ε), beside the standard embeddings."""
    def markov_order(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            inputs: list[str] = [], history: int | None = None, epsilons: list[float] | None = None,
            theiler: Union[int, Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto',
            seed: int = 0, transform: Optional[Literal['difference', 'log',
            'log_difference']] = None, timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> MarkovOrderResult:
        """How many consecutive past values are worth keeping, at each resolution."""
    def entropy(self: Any, /, data: Any, *, epsilons: list[float] | None = None, of: dict[str,
            list[int]], given: dict[str, list[int]] = {}, theiler: Union[int,
            Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> EntropyResult:
        """The order-2 Renyi entropy of any set of terms given any other, at each resolution."""
    def delay_selection(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            dimensions: list[int] = [2, 3, 5], delays: list[int] | None = None, neighbors: int = 4,
            theiler: Union[int, Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto',
            seed: int = 0, transform: Optional[Literal['difference', 'log',
            'log_difference']] = None, timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> DelaySelectionResult:
        """Which delay makes evenly spaced past values say the most about the target?"""
    def forecast(self: Any, /, data: Any, *, target: str | None = None, horizon: int = 1,
            levels: list[float] = [80.0, 95.0], holdout: int | None = None,
            seasons: list[float] | None = None, bounds: list[float | None] | None = None,
            known_inputs: list[str] = [], inputs: list[str] = [], group: str | None = None,
            method: Literal['auto', 'smoothing', 'linear', 'kernel_ridge', 'local_linear',
            'local_constant'] = 'auto', neighbors: int | None = None, embedding: dict[str,
            list[int]] | None = None, history: int | None = None, candidates: dict[str,
            list[int]] | None = None, max_terms: int | None = None, theiler: Union[int,
            Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            **reading: Unpack[_Reading]) -> ForecastResult:
        """What comes next?"""
    def network(self: Any, /, data: Any, *, columns: list[str] | None = None,
            history: int | None = None, alpha: float = 0.05, theiler: Union[int,
            Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> NetworkResult:
        """Which columns drive which? Every ordered pair is tested, given all the other columns."""
    def nonlinearity(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            surrogates: int = 199, alpha: float = 0.05, dimension: int = 3,
            delay: int | None = None, theiler: Union[int, Literal['auto']] = 'auto',
            pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> NonlinearityResult:
        """Is the series nonlinear? The null is a linear Gaussian process behind a monotonic sensor."""
    def batch(self: Any, /, data: Any, *,
            analysis: LagSelection | OptimalEmbedding | PredictionError | MarkovOrder | Entropy | DelaySelection | Forecast | Network | Nonlinearity,
            over: Optional[Literal['groups', 'columns']] = None, timeout: float = 3600.0,
            progress: bool = False, group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> BatchResult:
        """Any other analysis, on each group or each column in turn."""

class AsyncMethods:
    async def lag_selection(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            inputs: list[str] = [], history: int | None = None, candidates: dict[str,
            list[int]] | None = None, max_terms: int | None = None, required: dict[str,
            list[int]] = {}, alpha: float = 0.005, theiler: Union[int, Literal['auto']] = 'auto',
            pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> LagSelectionResult:
        """Which past values matter? With no `history`, long and seasonal lags are screened too."""
    async def optimal_embedding(self: Any, /, data: Any, *, target: str | None = None,
            lead: int = 1, inputs: list[str] = [], history: int | None = None, candidates: dict[str,
            list[int]] | None = None, max_terms: int | None = None,
            epsilons: list[float] | None = None, balance: float = 1.0, theiler: Union[int,
            Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> OptimalEmbeddingResult:
        """J*(ε): the best set of past values at each resolution."""
    async def prediction_error(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            inputs: list[str] = [], history: int | None = None, candidates: dict[str,
            list[int]] | None = None, max_terms: int | None = None,
            epsilons: list[float] | None = None, balance: float = 1.0, embeddings: list[dict[str,
            list[int]]] = [], theiler: Union[int, Literal['auto']] = 'auto', pairs: Literal['auto',
            'all'] = 'auto', seed: int = 0, transform: Optional[Literal['difference', 'log',
            'log_difference']] = None, timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> PredictionErrorResult:
        """How well the method of analogues predicts with J*(ε), beside the standard embeddings."""
    async def markov_order(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            inputs: list[str] = [], history: int | None = None, epsilons: list[float] | None = None,
            theiler: Union[int, Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto',
            seed: int = 0, transform: Optional[Literal['difference', 'log',
            'log_difference']] = None, timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> MarkovOrderResult:
        """How many consecutive past values are worth keeping, at each resolution."""
    async def entropy(self: Any, /, data: Any, *, epsilons: list[float] | None = None, of: dict[str,
            list[int]], given: dict[str, list[int]] = {}, theiler: Union[int,
            Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> EntropyResult:
        """The order-2 Renyi entropy of any set of terms given any other, at each resolution."""
    async def delay_selection(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            dimensions: list[int] = [2, 3, 5], delays: list[int] | None = None, neighbors: int = 4,
            theiler: Union[int, Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto',
            seed: int = 0, transform: Optional[Literal['difference', 'log',
            'log_difference']] = None, timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> DelaySelectionResult:
        """Which delay makes evenly spaced past values say the most about the target?"""
    async def forecast(self: Any, /, data: Any, *, target: str | None = None, horizon: int = 1,
            levels: list[float] = [80.0, 95.0], holdout: int | None = None,
            seasons: list[float] | None = None, bounds: list[float | None] | None = None,
            known_inputs: list[str] = [], inputs: list[str] = [], group: str | None = None,
            method: Literal['auto', 'smoothing', 'linear', 'kernel_ridge', 'local_linear',
            'local_constant'] = 'auto', neighbors: int | None = None, embedding: dict[str,
            list[int]] | None = None, history: int | None = None, candidates: dict[str,
            list[int]] | None = None, max_terms: int | None = None, theiler: Union[int,
            Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            **reading: Unpack[_Reading]) -> ForecastResult:
        """What comes next?"""
    async def network(self: Any, /, data: Any, *, columns: list[str] | None = None,
            history: int | None = None, alpha: float = 0.05, theiler: Union[int,
            Literal['auto']] = 'auto', pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> NetworkResult:
        """Which columns drive which? Every ordered pair is tested, given all the other columns."""
    async def nonlinearity(self: Any, /, data: Any, *, target: str | None = None, lead: int = 1,
            surrogates: int = 199, alpha: float = 0.05, dimension: int = 3,
            delay: int | None = None, theiler: Union[int, Literal['auto']] = 'auto',
            pairs: Literal['auto', 'all'] = 'auto', seed: int = 0,
            transform: Optional[Literal['difference', 'log', 'log_difference']] = None,
            timeout: float = 3600.0, progress: bool = False,
            group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> NonlinearityResult:
        """Is the series nonlinear? The null is a linear Gaussian process behind a monotonic sensor."""
    async def batch(self: Any, /, data: Any, *,
            analysis: LagSelection | OptimalEmbedding | PredictionError | MarkovOrder | Entropy | DelaySelection | Forecast | Network | Nonlinearity,
            over: Optional[Literal['groups', 'columns']] = None, timeout: float = 3600.0,
            progress: bool = False, group: Sequence[str | float] | str | float | None = None,
            **reading: Unpack[_Reading]) -> BatchResult:
        """Any other analysis, on each group or each column in turn."""
