"""What the routes are given: the running service, the caller's account, the body, the wait."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import Annotated

from anyio import CapacityLimiter
from fastapi import Depends, Header, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from lagsift.errors import Refused
from lagsift_service.access import owner_of
from lagsift_service.dispatch import Dispatcher
from lagsift_service.waiting import Waiting
from lagsift_store.api_store import Account, ApiStore
from lagsift_store.settings import Settings

LONGEST_WAIT = 60
_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', re.IGNORECASE)
_bearer = HTTPBearer(auto_error=False, description="Needed only where LAGSIFT_API_KEYS is set.")


@dataclass(frozen=True)
class Service:
    settings: Settings
    store: ApiStore
    dispatcher: Dispatcher
    waiting: Waiting
    large_plans: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    reports: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(2))
    """Their own turns, so that a run of reports holds up no upload."""


async def _service(request: Request) -> Service:
    service: Service = request.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _account(
    service: TheService,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> Account:
    key = bearer.credentials if bearer else None
    return Account(service.store, owner_of(service.settings.keys, key))


Caller = Annotated[Account, Depends(_account)]


async def _body(request: Request, service: TheService, _: Caller) -> bytes:
    """Read only for a known caller. FastAPI's own limit answers in plain text, with no remedy."""
    limit = service.settings.max_body_bytes
    chunks, size = [], 0
    if int(request.headers.get("content-length", 0)) <= limit:
        async for chunk in request.stream():
            chunks.append(chunk)
            if (size := size + len(chunk)) > limit:
                break
        else:
            return b"".join(chunks)
    raise Refused(
        "too_large",
        f"The body is larger than the limit (LAGSIFT_MAX_BODY_BYTES) of {limit:,} bytes. "
        "Send fewer rows or columns, or a compact format such as .npy or Parquet.",
    )


Body = Annotated[bytes, Depends(_body)]


async def _wait(
    prefer: Annotated[
        str | None,
        Header(description=f"`wait=N`: wait up to N seconds (at most {LONGEST_WAIT}) for the end."),
    ] = None,
) -> float:
    asked = _WAIT.search(prefer or "")
    return min(float(asked[1]), LONGEST_WAIT) if asked else 0.0


Wait = Annotated[float, Depends(_wait)]
