"""The table of analyses."""

from typing import Any

from lagsift_worker.analyses.base import Analysis
from lagsift_worker.analyses.delay_selection import DelaySelectionAnalysis
from lagsift_worker.analyses.entropy import EntropyAnalysis
from lagsift_worker.analyses.markov_order import MarkovOrderAnalysis
from lagsift_worker.analyses.optimal_embedding import OptimalEmbeddingAnalysis

ANALYSES: dict[str, type[Analysis[Any, Any, Any]]] = {
    "optimal_embedding": OptimalEmbeddingAnalysis,
    "markov_order": MarkovOrderAnalysis,
    "entropy": EntropyAnalysis,
    "delay_selection": DelaySelectionAnalysis,
}
