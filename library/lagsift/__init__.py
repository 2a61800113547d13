"""lagsift: which past values of a time series matter, and what comes next.

`lagsift.forecast(data, horizon=12)` and its like run in this process. `Client` has the same
analyses as methods, and runs them on a server.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lagsift import functions
from lagsift.analyses.schema import BaseResult, BaseSpec
from lagsift.client.errors import JobCanceled, JobFailed, JobTimeout, NoResult
from lagsift.errors import APIError, ConnectionFailed, LagsiftError, NotFound, Refused
from lagsift.functions import *  # noqa: F403
from lagsift.local import embed, run

if TYPE_CHECKING:
    from lagsift.client.clients import AsyncClient, Client
    from lagsift.client.job import AsyncJob, Job
else:

    def __getattr__(name):
        """The clients load at their first use, which spares a local call their HTTP library."""
        if name not in __all__:
            raise AttributeError(f"module 'lagsift' has no attribute {name!r}")
        return getattr(import_module("lagsift.client.clients"), name)

    def __dir__():
        return sorted({*globals(), *__all__})


__version__ = "0.4.0"

__all__ = [
    "APIError",
    "AsyncClient",
    "AsyncJob",
    "BaseResult",
    "BaseSpec",
    "Client",
    "ConnectionFailed",
    "Job",
    "JobCanceled",
    "JobFailed",
    "JobTimeout",
    "LagsiftError",
    "NoResult",
    "NotFound",
    "Refused",
    "embed",
    "run",
]
__all__ += functions.__all__
