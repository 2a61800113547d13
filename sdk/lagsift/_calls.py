"""What a client can do, written once for the async client and the blocking one."""

import asyncio
import re
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast
from urllib.parse import quote

from lagsift._http import Http
from lagsift.errors import LagsiftError
from lagsift.job import DEFAULT_TIMEOUT, AsyncJob
from lagsift.schemas.analysis import BaseResult, BaseSpec
from lagsift.schemas.delay_selection import DelaySelection, DelaySelectionResult
from lagsift.schemas.entropy import Entropy, EntropyResult
from lagsift.schemas.forecast import Forecast, ForecastResult
from lagsift.schemas.jobs import JobInfo, JobPage
from lagsift.schemas.lag_selection import LagSelection, LagSelectionResult
from lagsift.schemas.markov_order import MarkovOrder, MarkovOrderResult
from lagsift.schemas.optimal_embedding import OptimalEmbedding, OptimalEmbeddingResult
from lagsift.schemas.prediction_error import PredictionError, PredictionErrorResult
from lagsift.schemas.series import ReadOptions, SeriesInfo
from lagsift.upload import encode

_SERIES_ID = re.compile(r"series_[0-9a-f]{24}")


class Calls:
    """Each method that runs an analysis also takes the `timeout` and `progress` of `run`."""

    def __init__(self, http: Http) -> None:
        self._http = http

    async def close(self) -> None:
        await self._http.close()

    async def lag_selection(self, /, data: Any, **spec: Any) -> LagSelectionResult:
        """The one set of terms that matters. Takes the fields of `LagSelection`."""
        return cast(LagSelectionResult, await self._run(data, LagSelection, **spec))

    async def forecast(self, /, data: Any, **spec: Any) -> ForecastResult:
        """The next values, with intervals. Takes the fields of `Forecast`."""
        return cast(ForecastResult, await self._run(data, Forecast, **spec))

    async def optimal_embedding(self, /, data: Any, **spec: Any) -> OptimalEmbeddingResult:
        """J*(ε). Takes the fields of `OptimalEmbedding`."""
        return cast(OptimalEmbeddingResult, await self._run(data, OptimalEmbedding, **spec))

    async def prediction_error(self, /, data: Any, **spec: Any) -> PredictionErrorResult:
        """How well J*(ε) predicts. Takes the fields of `PredictionError`."""
        return cast(PredictionErrorResult, await self._run(data, PredictionError, **spec))

    async def markov_order(self, /, data: Any, **spec: Any) -> MarkovOrderResult:
        """The best Markov order at each ε. Takes the fields of `MarkovOrder`."""
        return cast(MarkovOrderResult, await self._run(data, MarkovOrder, **spec))

    async def entropy(self, /, data: Any, **spec: Any) -> EntropyResult:
        """Entropies at each ε. Takes the fields of `Entropy`."""
        return cast(EntropyResult, await self._run(data, Entropy, **spec))

    async def delay_selection(self, /, data: Any, **spec: Any) -> DelaySelectionResult:
        """The best delay for each dimension. Takes the fields of `DelaySelection`."""
        return cast(DelaySelectionResult, await self._run(data, DelaySelection, **spec))

    async def run(
        self, data: Any, spec: BaseSpec, timeout: float = DEFAULT_TIMEOUT, progress: bool = False
    ) -> BaseResult:
        """Submit a job and wait for its result. Ctrl-C, or cancelling the task, cancels the job."""
        job = await self.submit(data, spec)
        try:
            return await job.result(timeout, progress)
        except (KeyboardInterrupt, asyncio.CancelledError):
            with suppress(LagsiftError):
                await job.cancel()
            raise

    async def submit(self, data: Any, spec: BaseSpec) -> AsyncJob:
        """Start a job. Data that is not stored yet is kept only for as long as the job needs it."""
        if isinstance(data, SeriesInfo):
            return await self._submit(data.id, spec)
        if isinstance(data, str) and _SERIES_ID.fullmatch(data):
            return await self._submit(data, spec)
        series = await self.upload(data)
        try:
            return await self._submit(series.id, spec)
        finally:
            # It expires anyway, and failing to delete it must not lose the job.
            with suppress(LagsiftError):
                await self.delete_series(series)

    async def job(self, id: str) -> AsyncJob:
        body = await self._http.request("GET", f"/v1/jobs/{quote(id, safe='')}")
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

    async def upload(self, /, data: Any, **options: Any) -> SeriesInfo:
        """Store a series, to run several jobs on it. Takes the fields of `ReadOptions`."""
        query = ReadOptions(**options).model_dump(exclude_none=True)
        body = await self._http.request("POST", "/v1/series", content=encode(data), params=query)
        return SeriesInfo.model_validate_json(body)

    async def series(self, id: str) -> SeriesInfo:
        return SeriesInfo.model_validate_json(await self._http.request("GET", _series_path(id)))

    async def delete_series(self, series: SeriesInfo | str) -> None:
        """Jobs that were submitted on it still finish."""
        id = series if isinstance(series, str) else series.id
        await self._http.request("DELETE", _series_path(id))

    async def _run(
        self,
        data: Any,
        kind: type[BaseSpec],
        /,
        timeout: float = DEFAULT_TIMEOUT,
        progress: bool = False,
        **spec: Any,
    ) -> BaseResult:
        return await self.run(data, kind(**spec), timeout, progress)

    async def _submit(self, series_id: str, spec: BaseSpec) -> AsyncJob:
        analysis = {"kind": spec.kind, **spec.model_dump(mode="json", exclude_unset=True)}
        body = await self._http.request(
            "POST",
            "/v1/jobs",
            json={"series": series_id, "analysis": analysis},
            headers={"Idempotency-Key": uuid.uuid4().hex},
        )
        return AsyncJob(self._http, JobInfo.model_validate_json(body))


def _series_path(id: str) -> str:
    return f"/v1/series/{quote(id, safe='')}"
