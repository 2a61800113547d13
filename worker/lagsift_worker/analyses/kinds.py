"""The table of analyses."""

from typing import Any

from lagsift_core.plans.base import Plan
from lagsift_core.plans.kinds import series_for
from lagsift_core.series import Series
from lagsift_worker.analyses.base import Analysis
from lagsift_worker.analyses.delay_selection import DelaySelectionAnalysis
from lagsift_worker.analyses.entropy import EntropyAnalysis
from lagsift_worker.analyses.forecast import ForecastAnalysis
from lagsift_worker.analyses.lag_selection import LagSelectionAnalysis
from lagsift_worker.analyses.markov_order import MarkovOrderAnalysis
from lagsift_worker.analyses.optimal_embedding import OptimalEmbeddingAnalysis
from lagsift_worker.analyses.prediction_error import PredictionErrorAnalysis

_ANALYSES: dict[str, type[Analysis[Any, Any, Any]]] = {
    "lag_selection": LagSelectionAnalysis,
    "optimal_embedding": OptimalEmbeddingAnalysis,
    "prediction_error": PredictionErrorAnalysis,
    "markov_order": MarkovOrderAnalysis,
    "entropy": EntropyAnalysis,
    "delay_selection": DelaySelectionAnalysis,
    "forecast": ForecastAnalysis,
}


def analysis_for(kind: str, plan: Plan[Any], series: Series) -> Analysis[Any, Any, Any]:
    return _ANALYSES[kind](plan, series_for(kind, plan, series))
