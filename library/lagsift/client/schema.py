"""Jobs, and the errors that the service answers with."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from lagsift.analyses.registry import AnySpec
from lagsift.base.schema import Request, Response
from lagsift.series.schema import InlineSeries

Status = Literal["queued", "running", "succeeded", "failed", "canceled"]


class JobRequest(Request):
    series: Annotated[
        Annotated[str, Tag("<id>")] | Annotated[InlineSeries, Tag("<inline>")],
        Discriminator(lambda value: "<id>" if isinstance(value, str) else "<inline>"),
    ]
    """The id of a stored series, or the series itself."""
    analysis: AnySpec


class JobError(Response):
    code: str
    detail: str


class JobLinks(Response):
    """Paths on the server. Each answers once the job has succeeded."""

    result: str
    report: str


def _links(job: dict[str, Any]) -> JobLinks:
    path = f"/v1/jobs/{job['id']}"
    return JobLinks(result=f"{path}/result", report=f"{path}/report")


class JobInfo(Response):
    id: str
    kind: str
    status: Status
    progress: float
    """The fraction of the work that is done, from 0 to 1."""
    error: JobError | None = None
    """Why the job failed."""
    series_id: str | None = None
    """Null when the series came with the job."""
    analysis: dict[str, Any]
    """The spec, as it was sent."""
    attempts: int
    """How many times a worker has started on it."""
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    expires_at: datetime | None = None
    """When the job and its result will be erased. An unfinished job never is."""
    links: JobLinks = Field(default_factory=_links)

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")


class JobPage(Response):
    jobs: list[JobInfo]
    """Newest first."""
    next_cursor: str | None
    """Pass it as `cursor` for the next page. Null on the last page."""


class Problem(Response):
    """An error, as in RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    """A stable name, for programs."""
    detail: str
    """The cause and the remedy. It names options in backticks, some with a value to try."""


class Health(Response):
    status: Literal["ok"] = "ok"
