"""Requests to the service, with safe retries and typed errors.

The SDK's logic is written once, as coroutines. Over `BlockingHttp` they never suspend, so the
blocking client runs them to their end with `finish`, and needs no event loop.
"""

import asyncio
import ipaddress
import os
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from email.utils import mktime_tz, parsedate_tz
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import httpx2
from pydantic import ValidationError

from lagsift.client.schema import Problem
from lagsift.errors import APIError, ConnectionFailed, NotFound, Refused

P = ParamSpec("P")
T = TypeVar("T")

DEFAULT_URL = "http://127.0.0.1:8000"
DEFAULT_PATIENCE = 600.0
_PAUSES = (0.1, 0.4, 1.5)
"""The seconds before each retry."""
_TRANSIENT = (429, 502, 503, 504)


class Http(ABC):
    def __init__(self, url: str | None, api_key: str | None, patience: float) -> None:
        url = url or os.environ.get("LAGSIFT_URL") or DEFAULT_URL
        api_key = api_key or os.environ.get("LAGSIFT_API_KEY")
        self._url = httpx2.URL(url if "://" in url else f"http://{url}")
        self._patience = patience
        self._options: dict[str, Any] = {
            "base_url": self._url,
            "headers": {"Authorization": f"Bearer {api_key.strip()}"} if api_key else None,
            "timeout": httpx2.Timeout(300, connect=10),
        }

    def _is_direct(self) -> bool:
        """Is the server on this machine? Then no proxy may see the data and the key."""
        try:
            address = ipaddress.ip_address(self._url.host)
        except ValueError:
            return f".{self._url.host}".rstrip(".").endswith(".localhost")
        return address.is_loopback or address.is_unspecified

    async def request(self, method: str, path: str, **options: Any) -> bytes:
        """Every request is safe to repeat: one that makes something carries an idempotency key."""
        tries, deadline, repeated = 0, time.monotonic() + self._patience, False
        while True:
            try:
                return await self.once(method, path, **options)
            except (ConnectionFailed, APIError) as error:
                if repeated and method == "DELETE" and isinstance(error, NotFound):
                    return b""  # An earlier try did it, and only its answer was lost.
                # A 429 asks the caller to wait its turn, so it uses up patience but no tries.
                pause = max(_PAUSES[min(tries, len(_PAUSES) - 1)], retry_after(error))
                tries += getattr(error, "status", None) != 429
                spent = tries > len(_PAUSES) or time.monotonic() + pause > deadline
                if spent or not is_transient(error):
                    raise
            await self.sleep(pause)
            repeated = True

    async def once(self, method: str, path: str, **options: Any) -> bytes:
        server = self._url.netloc.decode()
        try:
            response = await self._send(method, path, options)
        except httpx2.TransportError as error:
            raise ConnectionFailed(
                f"No answer from {server} ({error}). Start a server with `lagsift serve`, or point "
                "LAGSIFT_URL at one."
            ) from error
        if response.is_success:
            return response.content
        raise _error(response, server)

    @abstractmethod
    async def _send(self, method: str, path: str, options: dict[str, Any]) -> httpx2.Response: ...

    @abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...


class AsyncHttp(Http):
    def __init__(
        self,
        url: str | None,
        api_key: str | None,
        transport: httpx2.AsyncBaseTransport | None,
        patience: float,
    ) -> None:
        super().__init__(url, api_key, patience)
        # Each long poll holds a connection, so there is no limit on their number.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
        if transport is None and self._is_direct():
            transport = httpx2.AsyncHTTPTransport(limits=limits)
        self._client = httpx2.AsyncClient(transport=transport, limits=limits, **self._options)

    async def _send(self, method: str, path: str, options: dict[str, Any]) -> httpx2.Response:
        return await self._client.request(method, path, **options)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self._client.aclose()


class BlockingHttp(Http):
    def __init__(
        self,
        url: str | None,
        api_key: str | None,
        transport: httpx2.BaseTransport | None,
        patience: float,
    ) -> None:
        super().__init__(url, api_key, patience)
        if transport is None and self._is_direct():
            transport = httpx2.HTTPTransport()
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


def retry_after(error: Exception) -> float:
    """The seconds that the server asks for; one, if it is busy and does not say."""
    if not isinstance(error, APIError):
        return 0.0
    return max(error.retry_after, float(error.status == 429))


def _error(response: httpx2.Response, server: str) -> APIError:
    try:
        problem = Problem.model_validate_json(response.content)
        code, detail = problem.code, problem.detail
    except ValidationError:
        code = "unexpected_answer"
        detail = (
            f"{server} answered {response.status_code} {response.reason_phrase}, and not as "
            "lagsift would. Check the URL, and any proxy."
        )
        if "json" in response.headers.get("content-type", ""):
            detail += f" It said: {response.text[:300]}"
    refused = NotFound if response.status_code == 404 else Refused
    error = (refused if response.is_client_error else APIError)(code, detail, response.status_code)
    error.retry_after = _seconds_until(response.headers.get("retry-after", ""))
    return error


def _seconds_until(retry_after: str) -> float:
    """The header holds either seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(mktime_tz(date) - time.time(), 0) if date else 0.0
