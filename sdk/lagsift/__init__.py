"""lagsift: which past values of a time series matter."""

from lagsift.client import AsyncClient, Client
from lagsift.errors import (
    APIError,
    ConnectionFailed,
    JobCanceled,
    JobFailed,
    JobTimeout,
    LagsiftError,
    NoResult,
    NotFound,
    Refused,
)
from lagsift.job import AsyncJob, Job
from lagsift.schemas.delay_selection import DelaySelection
from lagsift.schemas.entropy import Entropy
from lagsift.schemas.forecast import Forecast
from lagsift.schemas.lag_selection import LagSelection
from lagsift.schemas.markov_order import MarkovOrder
from lagsift.schemas.optimal_embedding import OptimalEmbedding
from lagsift.schemas.prediction_error import PredictionError

__version__ = "0.2.0"

__all__ = [
    "APIError",
    "AsyncClient",
    "AsyncJob",
    "Client",
    "ConnectionFailed",
    "DelaySelection",
    "Entropy",
    "Forecast",
    "Job",
    "JobCanceled",
    "JobFailed",
    "JobTimeout",
    "LagSelection",
    "LagsiftError",
    "MarkovOrder",
    "NoResult",
    "NotFound",
    "OptimalEmbedding",
    "PredictionError",
    "Refused",
]
