"""The two clients."""

from collections.abc import Iterator
from typing import Any, Self

import httpx2

from lagsift.analyses.schema import BaseSpec
from lagsift.client.calls import Calls
from lagsift.client.http import DEFAULT_PATIENCE, AsyncHttp, BlockingHttp, blocking, finish
from lagsift.client.job import AsyncJob, Job
from lagsift.client.methods import Methods


class Client(Methods):
    """Talks to the service at `url`, which is LAGSIFT_URL by default, with LAGSIFT_API_KEY.

    Wherever `data` is taken, it may be a list, an array, a dict of columns, a pandas or polars
    object, the path of a file, or a stored series or its id. Each method that runs an analysis
    also takes the `timeout` and `progress` of `run`. A request that the server is too busy for is
    repeated for up to `patience` seconds.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        transport: httpx2.BaseTransport | None = None,
        patience: float = DEFAULT_PATIENCE,
    ) -> None:
        self._inner = Calls(BlockingHttp(url, api_key, transport, patience))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    run = blocking(Calls.run)
    upload = blocking(Calls.upload)
    series = blocking(Calls.series)
    delete_series = blocking(Calls.delete_series)
    close = blocking(Calls.close)

    def submit(self, data: Any, spec: BaseSpec, **options: Any) -> Job:
        """Start a job. Data that is not stored yet is kept only for as long as the job needs it."""
        return Job(finish(self._inner.submit(data, spec, **options)))

    def job(self, id: str) -> Job:
        return Job(finish(self._inner.job(id)))

    def jobs(self) -> Iterator[Job]:
        """All jobs, newest first."""
        jobs = self._inner.jobs()

        async def following() -> AsyncJob | None:
            return await anext(jobs, None)

        while job := finish(following()):
            yield Job(job)


class AsyncClient(Calls):
    """`Client` for asyncio: the same methods, to be awaited."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        transport: httpx2.AsyncBaseTransport | None = None,
        patience: float = DEFAULT_PATIENCE,
    ) -> None:
        super().__init__(AsyncHttp(url, api_key, transport, patience))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
