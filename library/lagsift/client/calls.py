"""What a client can do, written once for the async client and the blocking one."""

import asyncio
import re
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from lagsift.analyses.schema import BaseResult, BaseSpec
from lagsift.analyses.signatures import takes_reading_options
from lagsift.client.http import Http
from lagsift.client.job import DEFAULT_TIMEOUT, AsyncJob
from lagsift.client.methods import AsyncMethods
from lagsift.client.schema import JobInfo, JobPage
from lagsift.errors import LagsiftError
from lagsift.reading.encode import default_options, encode
from lagsift.series.schema import ReadOptions, SeriesInfo

_SERIES_ID = re.compile(r"series_[0-9a-f]{24}")


class Calls(AsyncMethods):
    def __init__(self, http: Http) -> None:
        self._http = http

    async def close(self) -> None:
        await self._http.close()

    async def run(
        self,
        /,
        data: Any,
        spec: BaseSpec,
        timeout: float = DEFAULT_TIMEOUT,
        progress: bool = False,
        **options: Any,
    ) -> BaseResult:
        """Submit a job and wait for its result. Ctrl-C, or cancelling the task, cancels the job."""
        job = await self.submit(data, spec, **options)
        try:
            return await job.result(timeout, progress)
        except (KeyboardInterrupt, asyncio.CancelledError):
            with suppress(LagsiftError):
                await job.cancel()
            raise

    async def submit(self, /, data: Any, spec: BaseSpec, **options: Any) -> AsyncJob:
        """Start a job. Data that is not stored yet is kept only for as long as the job needs it."""
        id = data.id if isinstance(data, SeriesInfo) else data
        if isinstance(id, str) and _SERIES_ID.fullmatch(id):
            if options:
                raise TypeError(f"This series has been read already, so {[*options]} cannot apply.")
            return await self._submit(id, spec)
        series = await self.upload(data, **options)
        try:
            return await self._submit(series.id, spec)
        finally:
            # It expires anyway, and failing to delete it must not lose the job.
            with suppress(LagsiftError):
                await self.delete_series(series)

    async def job(self, id: str) -> AsyncJob:
        body = await self._http.request("GET", _path("jobs", id))
        return AsyncJob(self._http, JobInfo.model_validate_json(body))

    async def jobs(self) -> AsyncIterator[AsyncJob]:
        """All jobs, newest first."""
        query: dict[str, str] = {}
        while True:
            body = await self._http.request("GET", "/v1/jobs", params=query)
            page = JobPage.model_validate_json(body)
            for info in page.jobs:
                yield AsyncJob(self._http, info)
            if page.next_cursor is None:
                return
            query = {"cursor": page.next_cursor}

    @takes_reading_options
    async def upload(self, /, data: Any, **options: Any) -> SeriesInfo:
        """Store a series, to run several jobs on it."""
        content, reading = encode(data), ReadOptions(**default_options(data) | options)
        query = reading.model_dump(exclude_none=True)
        body = await self._create("/v1/series", content=content, params=query)
        return SeriesInfo.model_validate_json(body)

    async def series(self, id: str) -> SeriesInfo:
        return SeriesInfo.model_validate_json(await self._http.request("GET", _path("series", id)))

    async def delete_series(self, series: SeriesInfo | str) -> None:
        """Jobs that were submitted on it still finish."""
        id = series if isinstance(series, str) else series.id
        await self._http.request("DELETE", _path("series", id))

    async def _submit(self, series_id: str, spec: BaseSpec) -> AsyncJob:
        analysis = {"kind": spec.kind, **spec.model_dump(mode="json", exclude_unset=True)}
        body = await self._create("/v1/jobs", json={"series": series_id, "analysis": analysis})
        return AsyncJob(self._http, JobInfo.model_validate_json(body))

    async def _create(self, path: str, **options: Any) -> bytes:
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        return await self._http.request("POST", path, headers=headers, **options)


def _path(resource: str, id: str) -> str:
    return f"/v1/{resource}/{quote(id, safe='')}"
