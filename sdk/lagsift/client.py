"""The client: one blocking call for each analysis, on top of series and jobs."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self, cast
from urllib.parse import quote

import httpx2

from lagsift._http import Http
from lagsift.errors import LagsiftError
from lagsift.job import DEFAULT_TIMEOUT, Job
from lagsift.schemas.analysis import BaseResult, BaseSpec
from lagsift.schemas.delay_selection import DelaySelection, DelaySelectionResult
from lagsift.schemas.entropy import Entropy, EntropyResult
from lagsift.schemas.jobs import JobInfo, JobPage
from lagsift.schemas.lag_selection import LagSelection, LagSelectionResult
from lagsift.schemas.markov_order import MarkovOrder, MarkovOrderResult
from lagsift.schemas.optimal_embedding import OptimalEmbedding, OptimalEmbeddingResult
from lagsift.schemas.prediction_error import PredictionError, PredictionErrorResult
from lagsift.schemas.series import ReadOptions, SeriesInfo
from lagsift.upload import encode

DEFAULT_URL = "http://127.0.0.1:8000"
_SERIES_ID = re.compile(r"series_[0-9a-f]{24}")


class Client:
    """Talks to the service at `url`, which is LAGSIFT_URL by default, with LAGSIFT_API_KEY.

    Wherever `data` is taken, it may be a list, an array, a dict of columns, a pandas or polars
    object, the path of a file, or a stored series or its id.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        transport: httpx2.BaseTransport | None = None,
    ) -> None:
        url = url or os.environ.get("LAGSIFT_URL") or DEFAULT_URL
        self._http = Http(url, api_key or os.environ.get("LAGSIFT_API_KEY"), transport)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def lag_selection(self, data: Any, **spec: Any) -> LagSelectionResult:
        """The one set of terms that matters. Takes `timeout` and the fields of `LagSelection`."""
        return cast(LagSelectionResult, self._run(data, LagSelection, **spec))

    def optimal_embedding(self, data: Any, **spec: Any) -> OptimalEmbeddingResult:
        """J*(ε). Takes `timeout` and the fields of `OptimalEmbedding`."""
        return cast(OptimalEmbeddingResult, self._run(data, OptimalEmbedding, **spec))

    def prediction_error(self, data: Any, **spec: Any) -> PredictionErrorResult:
        """How well J*(ε) predicts. Takes `timeout` and the fields of `PredictionError`."""
        return cast(PredictionErrorResult, self._run(data, PredictionError, **spec))

    def markov_order(self, data: Any, **spec: Any) -> MarkovOrderResult:
        """The best Markov order at each ε. Takes `timeout` and the fields of `MarkovOrder`."""
        return cast(MarkovOrderResult, self._run(data, MarkovOrder, **spec))

    def entropy(self, data: Any, **spec: Any) -> EntropyResult:
        """Entropies at each ε. Takes `timeout` and the fields of `Entropy`."""
        return cast(EntropyResult, self._run(data, Entropy, **spec))

    def delay_selection(self, data: Any, **spec: Any) -> DelaySelectionResult:
        """The best delay for each dimension. Takes `timeout` and the fields of `DelaySelection`."""
        return cast(DelaySelectionResult, self._run(data, DelaySelection, **spec))

    def run(self, data: Any, spec: BaseSpec, timeout: float = DEFAULT_TIMEOUT) -> BaseResult:
        """Submit a job and wait for its result. Ctrl-C cancels the job."""
        job = self.submit(data, spec)
        try:
            return job.result(timeout)
        except KeyboardInterrupt:
            job.cancel()
            raise

    def submit(self, data: Any, spec: BaseSpec) -> Job[BaseResult]:
        """Start a job. Data that is not stored yet is kept only for as long as the job needs it."""
        if isinstance(data, SeriesInfo):
            return self._submit(data.id, spec)
        if isinstance(data, str) and _SERIES_ID.fullmatch(data):
            return self._submit(data, spec)
        series = self.upload(data)
        try:
            return self._submit(series.id, spec)
        finally:
            # It expires anyway, and failing to delete it must not lose the job.
            with suppress(LagsiftError):
                self.delete_series(series)

    def job(self, id: str) -> Job[BaseResult]:
        body = self._http.request("GET", f"/v1/jobs/{quote(id, safe='')}")
        return Job(self._http, JobInfo.model_validate_json(body))

    def jobs(self) -> Iterator[Job[BaseResult]]:
        """All jobs, newest first."""
        query: dict[str, str] = {}
        while True:
            page = JobPage.model_validate_json(self._http.request("GET", "/v1/jobs", params=query))
            yield from (Job(self._http, info) for info in page.jobs)
            if page.next_cursor is None:
                return
            query = {"cursor": page.next_cursor}

    def upload(self, data: Any, **options: Any) -> SeriesInfo:
        """Store a series, to run several jobs on it. Takes the fields of `ReadOptions`."""
        query = ReadOptions(**options).model_dump(exclude_none=True)
        body = self._http.request("POST", "/v1/series", content=encode(data), params=query)
        return SeriesInfo.model_validate_json(body)

    def series(self, id: str) -> SeriesInfo:
        return SeriesInfo.model_validate_json(self._http.request("GET", _series_path(id)))

    def delete_series(self, series: SeriesInfo | str) -> None:
        """Jobs that were submitted on it still finish."""
        self._http.request("DELETE", _series_path(series if isinstance(series, str) else series.id))

    def _run(
        self, data: Any, kind: type[BaseSpec], /, timeout: float = DEFAULT_TIMEOUT, **spec: Any
    ) -> BaseResult:
        return self.run(data, kind(**spec), timeout)

    def _submit(self, series_id: str, spec: BaseSpec) -> Job[BaseResult]:
        analysis = {"kind": spec.kind, **spec.model_dump(mode="json", exclude_unset=True)}
        body = self._http.request(
            "POST",
            "/v1/jobs",
            json={"series": series_id, "analysis": analysis},
            headers={"Idempotency-Key": uuid.uuid4().hex},
        )
        return Job(self._http, JobInfo.model_validate_json(body))


def _series_path(id: str) -> str:
    return f"/v1/series/{quote(id, safe='')}"
