"""A handle on one job."""

import math
import time
from collections.abc import Callable

from lagsift.analyses.registry import RESULTS
from lagsift.analyses.schema import BaseResult
from lagsift.client.errors import JobCanceled, JobFailed, JobTimeout
from lagsift.client.http import Http, blocking, is_transient, retry_after
from lagsift.client.schema import JobInfo, Status
from lagsift.errors import LagsiftError
from lagsift.show.progress import progress_bar

DEFAULT_TIMEOUT = 3600.0
_LONGEST_POLL = 30
_BAR_POLL = 0.25
_LONGEST_OUTAGE = 60
_POLL_MARGIN = 2
"""The seconds past its own wait after which a long poll counts as unanswered."""


class _JobState:
    info: JobInfo
    """The job as it was last seen. `refresh` and `wait` bring it up to date."""

    @property
    def id(self) -> str:
        return self.info.id

    @property
    def status(self) -> Status:
        return self.info.status

    @property
    def progress(self) -> float:
        return self.info.progress

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.info.kind} {self.status} {self.progress:.0%}>"


class AsyncJob(_JobState):
    def __init__(self, http: Http, info: JobInfo) -> None:
        self._http, self.info = http, info
        self._path = f"/v1/jobs/{info.id}"

    async def refresh(self) -> JobInfo:
        return self._update(await self._http.request("GET", self._path))

    async def wait(self, timeout: float = DEFAULT_TIMEOUT, progress: bool = False) -> JobInfo:
        """Return when the job has ended or the seconds have passed. It outlasts a restart.

        `progress` shows a bar on standard error meanwhile.
        """
        deadline = time.monotonic() + timeout
        if not progress:
            return await self._poll(deadline, _LONGEST_POLL, lambda _: None)
        with progress_bar(self.info.kind, self.status) as show:
            return await self._poll(deadline, _BAR_POLL, lambda job: show(job.progress, job.status))

    async def _poll(
        self, deadline: float, longest: float, show: Callable[[JobInfo], None]
    ) -> JobInfo:
        answered = time.monotonic()
        while not self.info.ended:
            left = min(max(deadline - time.monotonic(), 0), longest)
            prefer = {"Prefer": f"wait={math.ceil(left * 1000) / 1000:g}"}
            try:
                self._update(
                    await self._http.once(
                        "GET", self._path, headers=prefer, timeout=left + _POLL_MARGIN
                    )
                )
                answered = time.monotonic()
            except LagsiftError as error:
                if not is_transient(error) or time.monotonic() > answered + left + _LONGEST_OUTAGE:
                    error.add_note(f"While waiting for job {self.id}.")
                    raise
                await self._http.sleep(
                    min(max(deadline - time.monotonic(), 0), max(retry_after(error), 0.25))
                )
            show(self.info)
            if time.monotonic() >= deadline:
                break
        return self.info

    async def result(self, timeout: float = DEFAULT_TIMEOUT, progress: bool = False) -> BaseResult:
        """Wait for the result. Raises `JobFailed`, `JobCanceled` or `JobTimeout`."""
        body = await self._fetch("result", timeout, progress)
        return RESULTS[self.info.kind].model_validate_json(body)

    async def report(self, timeout: float = DEFAULT_TIMEOUT, progress: bool = False) -> str:
        """Like `result`, but the HTML page. The server draws it, so it needs no extra."""
        return (await self._fetch("report", timeout, progress)).decode()

    async def _fetch(self, what: str, timeout: float, progress: bool) -> bytes:
        if (status := (await self.wait(timeout, progress)).status) != "succeeded":
            raise {"failed": JobFailed, "canceled": JobCanceled}.get(status, JobTimeout)(self.info)
        return await self._http.request("GET", f"{self._path}/{what}")

    async def cancel(self) -> JobInfo:
        """Stop the job. One that has ended stays as it is."""
        return self._update(await self._http.request("POST", f"{self._path}/cancel"))

    async def delete(self) -> None:
        """Stop the job, and erase it with its result."""
        await self._http.request("DELETE", self._path)

    def _update(self, body: bytes) -> JobInfo:
        self.info = JobInfo.model_validate_json(body)
        return self.info


class Job(_JobState):
    def __init__(self, inner: AsyncJob) -> None:
        self._inner = inner

    @property
    def info(self) -> JobInfo:  # type: ignore[override]
        return self._inner.info

    refresh = blocking(AsyncJob.refresh)
    wait = blocking(AsyncJob.wait)
    result = blocking(AsyncJob.result)
    report = blocking(AsyncJob.report)
    cancel = blocking(AsyncJob.cancel)
    delete = blocking(AsyncJob.delete)
