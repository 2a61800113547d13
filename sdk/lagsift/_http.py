"""Requests to the service, with safe retries and typed errors."""

import time
from typing import Any

import httpx2

from lagsift.errors import APIError, ConnectionFailed, NotFound, Refused
from lagsift.schemas.jobs import Problem

LONGEST_POLL = 30
_PAUSES = (0.1, 0.4, 1.5)
_PASSING = (502, 503, 504)


class Http:
    def __init__(self, url: str, api_key: str | None, transport: httpx2.BaseTransport | None):
        url = url if "://" in url else f"http://{url}"
        self._client = httpx2.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {api_key}"} if api_key else None,
            timeout=httpx2.Timeout(300, connect=10),
            transport=transport,
        )

    def request(self, method: str, path: str, **options: Any) -> bytes:
        """Every request is safe to repeat: a submission carries an idempotency key."""
        for pause in _PAUSES:
            try:
                return self._once(method, path, options)
            except (ConnectionFailed, APIError) as error:
                if isinstance(error, APIError) and error.status not in _PASSING:
                    raise
            time.sleep(pause)
        return self._once(method, path, options)

    def close(self) -> None:
        self._client.close()

    def _once(self, method: str, path: str, options: dict[str, Any]) -> bytes:
        try:
            response = self._client.request(method, path, **options)
        except httpx2.TransportError as error:
            raise ConnectionFailed(
                f"No answer from {self._client.base_url.netloc.decode()} ({error}). Start a "
                "server with `lagsift serve`, or point LAGSIFT_URL at one."
            ) from error
        if response.is_success:
            return response.content
        kind = NotFound if response.status_code == 404 else Refused
        raise (kind if response.is_client_error else APIError)(_problem(response))


def _problem(response: httpx2.Response) -> Problem:
    if response.headers.get("content-type") == "application/problem+json":
        return Problem.model_validate_json(response.content)
    return Problem(
        title=response.reason_phrase,
        status=response.status_code,
        code="unexpected_answer",
        detail=f"{response.url.netloc.decode()} answered {response.status_code} "
        f"{response.reason_phrase}, and not as lagsift would. Check the URL, and any proxy.",
    )
