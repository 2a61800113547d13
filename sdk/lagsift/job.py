"""A handle on one job."""

import math
import time
from typing import Generic, TypeVar, cast

from lagsift._http import LONGEST_POLL, Http
from lagsift.errors import JobCanceled, JobFailed, JobTimeout
from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.jobs import JobInfo, Status
from lagsift.schemas.kinds import RESULTS

DEFAULT_TIMEOUT = 3600.0

ResultT = TypeVar("ResultT", bound=BaseResult, covariant=True)


class Job(Generic[ResultT]):
    """`info`, `status` and `progress` are as last seen; `refresh` and `wait` update them."""

    def __init__(self, http: Http, info: JobInfo) -> None:
        self._http = http
        self._path = f"/v1/jobs/{info.id}"
        self.id = info.id
        self.info = info

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.info.kind} {self.status} {self.progress:.0%}>"

    @property
    def status(self) -> Status:
        return self.info.status

    @property
    def progress(self) -> float:
        return self.info.progress

    def refresh(self) -> JobInfo:
        return self.wait(0)

    def wait(self, timeout: float = DEFAULT_TIMEOUT) -> JobInfo:
        """Return when the job has ended or the seconds have passed, whichever comes first."""
        deadline = time.monotonic() + timeout
        while not self.info.ended:
            left = min(max(deadline - time.monotonic(), 0), LONGEST_POLL)
            prefer = {"Prefer": f"wait={math.ceil(left * 1000) / 1000:g}"}
            self._update(self._http.request("GET", self._path, headers=prefer))
            if time.monotonic() >= deadline:
                break
        return self.info

    def result(self, timeout: float = DEFAULT_TIMEOUT) -> ResultT:
        """Wait for the result. Raises `JobFailed`, `JobCanceled` or `JobTimeout`."""
        if (status := self.wait(timeout).status) != "succeeded":
            raise {"failed": JobFailed, "canceled": JobCanceled}.get(status, JobTimeout)(self.info)
        body = self._http.request("GET", f"{self._path}/result")
        return cast(ResultT, RESULTS[self.info.kind].model_validate_json(body))

    def cancel(self) -> JobInfo:
        """Stop the job. One that has ended stays as it is."""
        self._update(self._http.request("POST", f"{self._path}/cancel"))
        return self.info

    def delete(self) -> None:
        """Stop the job, and erase it with its result."""
        self._http.request("DELETE", self._path)

    def _update(self, body: bytes) -> None:
        self.info = JobInfo.model_validate_json(body)
