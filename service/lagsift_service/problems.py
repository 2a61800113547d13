"""Every error leaves the service as RFC 9457 problem+json or, for a browser, as a page."""

import json
import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from redis import RedisError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from lagsift.client.schema import JobInfo, Problem
from lagsift.errors import APIError, Refused
from lagsift_service.browser import error_page, progress_page, wants_page

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "2"},
    503: {"Retry-After": "1"},
}
_ERRORS_SHOWN = 5
_REWORDED = {
    "extra_forbidden": "Unknown field. Remove it, or check its spelling against /docs",
    "finite_number": "Infinity and NaN are not allowed. Use null for a missing value",
    "union_tag_not_found": 'Add `kind`, such as "optimal_embedding"',
}


def invalid(errors: Iterable[Mapping[str, Any]]) -> Refused:
    """pydantic's errors as one sentence each, without the input that it would echo."""
    sentences = []
    for error in list(errors)[:_ERRORS_SHOWN]:
        path = [str(part)[:80] for part in error["loc"] if not str(part).endswith((">", "]"))]
        message = _REWORDED.get(error["type"], error["msg"].removeprefix("Value error, ")[:400])
        sentences.append(f"{'.'.join(path) or 'body'}: {message}.")
    return Refused("invalid_request", " ".join(sentences))


def no_result(request: Request, job: JobInfo) -> Response:
    why = f"The job is {job.status}. Ask again later, or wait by sending `Prefer: wait=30`."
    if job.error:
        why = f"The job failed. {job.error.detail}"
    elif job.ended:
        why = "The job was canceled. Submit it again."
    elif wants_page(request):
        return progress_page(request, job)
    return refused(request, Refused("no_result", why))


def refused(
    request: Request, error: APIError, headers: Mapping[str, str] | None = None
) -> Response:
    status = error.status
    if wants_page(request):
        answer = error_page(request, error)
    else:
        title = HTTPStatus(status).phrase
        problem = Problem(title=title, status=status, code=error.code, detail=error.detail)
        # Escaping to ASCII keeps even a lone surrogate in the user's text from failing here.
        answer = Response(json.dumps(problem.model_dump()), status, media_type=MEDIA_TYPE)
    answer.headers.update(headers or _HEADERS.get(status, {}))
    return answer


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can answer with these errors."""
    content = {MEDIA_TYPE: {"schema": {"$ref": f"#/components/schemas/{Problem.__name__}"}}}
    return {s: {"description": HTTPStatus(s).phrase, "content": content} for s in statuses}


def install(app: FastAPI) -> None:
    """Starlette also logs what only the handler of `Exception` catches."""
    expected = APIError, RequestValidationError, HTTPException, RedisError, ClientDisconnect
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    headers = error.headers if isinstance(error, HTTPException) else None
    return refused(request, _explained(request, error), headers)


def _explained(request: Request, error: Exception) -> APIError:
    match error:
        case APIError():
            return error
        case RequestValidationError():
            return invalid(error.errors())
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            detail = f"{error.detail}: {request.method} {request.url.path}. See /docs."
            return APIError(code, detail, error.status_code)
        case RedisError():
            log.warning("Redis failed: %r", error)
            if request.state.service.store.disk.is_full() or "No space left" in str(error):
                return APIError("disk_full", "The store's disk is full. Free some room on it.")
            detail = (
                "The store is not answering. Try again shortly. If it lasts, see Redis's log: a "
                "full disk stops it."
            )
            return APIError("unavailable", detail)
        case ClientDisconnect():
            return APIError("incomplete", "The request broke off. Send it again.", 400)
    return APIError("internal_error", "A fault in lagsift. The service's log has the details.", 500)
