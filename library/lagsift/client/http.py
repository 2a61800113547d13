"""Requests to the service, with safe retries and typed errors.

The SDK's logic is written once, as coroutines. Over `BlockingHttp` they never suspend, so the
blocking client runs them to their end with `finish`, and needs no event loop.
"""

import asyncio
import os
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import httpx2

from lagsift.client.schema import Problem
from lagsift.errors import APIError, ConnectionFailed, NotFound, Refused

P = ParamSpec("P")
T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:8000"
_PAUSES = (0.1, 0.4, 1.5)
_TRANSIENT = (502, 503, 504)


class Http(ABC):
    def __init__(self, url: str | None, api_key: str | None) -> None:
        url = url or os.environ.get("LAGSIFT_URL") or DEFAULT_URL
        api_key = api_key or os.environ.get("LAGSIFT_API_KEY")
        self._url = httpx2.URL(url if "://" in url else f"http://{url}")
        self._options: dict[str, Any] = {
            "base_url": self._url,
            "headers": {"Authorization": f"Bearer {api_key.strip()}"} if api_key else None,
            "timeout": httpx2.Timeout(300, connect=10),
        }

    async def request(self, method: str, path: str, **options: Any) -> bytes:
        """Every request is safe to repeat: a submission carries an idempotency key."""
        tries = 0
        while True:
            try:
                return await self.once(method, path, **options)
            except (ConnectionFailed, APIError) as error:
                if tries and method == "DELETE" and isinstance(error, NotFound):
                    return b""  # An earlier try did it, and only its answer was lost.
                if tries == len(_PAUSES) or not is_transient(error):
                    raise
            await self.sleep(_PAUSES[tries])
            tries += 1

    async def once(self, method: str, path: str, **options: Any) -> bytes:
        place = self._url.netloc.decode()
        try:
            response = await self._send(method, path, options)
        except httpx2.TransportError as error:
            raise ConnectionFailed(
                f"No answer from {place} ({error}). Start a server with `lagsift serve`, or point "
                "LAGSIFT_URL at one."
            ) from error
        if response.is_success:
            return response.content
        refused = NotFound if response.status_code == 404 else Refused
        kind, problem = refused if response.is_client_error else APIError, _problem(response, place)
        raise kind(problem.code, problem.detail, problem.status)

    @abstractmethod
    async def _send(self, method: str, path: str, options: dict[str, Any]) -> httpx2.Response: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...


class AsyncHttp(Http):
    def __init__(
        self, url: str | None, api_key: str | None, transport: httpx2.AsyncBaseTransport | None
    ) -> None:
        super().__init__(url, api_key)
        # Each long poll holds a connection, so there is no limit on their number.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
        self._client = httpx2.AsyncClient(transport=transport, limits=limits, **self._options)

    async def _send(self, method: str, path: str, options: dict[str, Any]) -> httpx2.Response:
        return await self._client.request(method, path, **options)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self._client.aclose()


class BlockingHttp(Http):
    def __init__(
        self, url: str | None, api_key: str | None, transport: httpx2.BaseTransport | None
    ) -> None:
        super().__init__(url, api_key)
        self._client = httpx2.Client(transport=transport, **self._options)
        # `Client().forecast(...)` in passing should leave no socket open.
        weakref.finalize(self, self._client.close)

    async def _send(self, method: str, path: str, options: dict[str, Any]) -> httpx2.Response:
        return self._client.request(method, path, **options)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self._client.close()


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise RuntimeError("A blocking call tried to wait on an event loop.")


def blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Any, P], T]:
    """The blocking form of a method of `self._inner`."""

    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return finish(method(self._inner, *args, **kwargs))

    return call


def is_transient(error: Exception) -> bool:
    """Might the same request succeed in a moment?"""
    return isinstance(error, ConnectionFailed) or getattr(error, "status", None) in _TRANSIENT


def _problem(response: httpx2.Response, place: str) -> Problem:
    if response.headers.get("content-type") == "application/problem+json":
        return Problem.model_validate_json(response.content)
    return Problem(
        title=response.reason_phrase,
        status=response.status_code,
        code="unexpected_answer",
        detail=f"{place} answered {response.status_code} {response.reason_phrase}, and not as "
        "lagsift would. Check the URL, and any proxy.",
    )
