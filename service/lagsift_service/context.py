"""What the routes are given: the running service, the caller's account, the wait."""

import re
from contextlib import AbstractAsyncContextManager
from typing import Annotated

from fastapi import Depends, Header, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from lagsift.base.resources import available_cores
from lagsift_service.access import owner_of
from lagsift_service.body import received
from lagsift_service.dispatch import Dispatcher
from lagsift_service.limits import Bulkhead, UploadBudget
from lagsift_service.waiting import Waiting
from lagsift_store.account import Account
from lagsift_store.api_store import ApiStore
from lagsift_store.settings import Settings

LONGEST_WAIT = 60
_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', re.IGNORECASE)
_bearer = HTTPBearer(auto_error=False, description="Needed only where LAGSIFT_API_KEYS is set.")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = ApiStore(settings)
        self.dispatcher = Dispatcher(self.store)
        self.waiting = Waiting(self.store)
        self._uploads = UploadBudget(settings.max_body_bytes)
        # Each kind of work has its own limit, so that a run of reports holds up no upload.
        readers = min(available_cores(), 4)
        self.small_work = Bulkhead(each=2, total=16)
        self.large_reads = Bulkhead(each=readers, total=readers + 1)
        self.large_plans = Bulkhead(each=2, total=3)
        self.downloads = Bulkhead(each=2, total=8)
        self.rendering = Bulkhead(each=2, total=3)

    def body(self, request: Request, account: Account) -> AbstractAsyncContextManager[bytes]:
        return received(request, account.owner, self._uploads, self.settings)


async def _service(request: Request) -> Service:
    service: Service = request.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _account(
    request: Request,
    service: TheService,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> Account:
    key = bearer.credentials if bearer else None
    return Account(service.store, owner_of(service.settings.keys, key, request.state.peer))


Caller = Annotated[Account, Depends(_account)]


async def _wait(
    prefer: Annotated[
        str | None,
        Header(description=f"`wait=N`: wait up to N seconds (at most {LONGEST_WAIT}) for the end."),
    ] = None,
) -> float:
    asked = _WAIT.search(prefer or "")
    return min(float(asked[1]), LONGEST_WAIT) if asked else 0.0


Wait = Annotated[float, Depends(_wait)]

IdempotencyHeader = Annotated[
    str | None,
    Header(max_length=255, description="Repeating a request with its key makes nothing new."),
]
