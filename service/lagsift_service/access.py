"""Who may call: the holder of an API key or, where none is set, the user who runs the server."""

import hashlib
import hmac
import re
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from lagsift.errors import Refused
from lagsift_service.listener import is_loopback
from lagsift_service.peer import Peer
from lagsift_service.problems import refused


def owner_of(keys: Sequence[str], presented: str | None, peer: Peer) -> str:
    """The name under which the caller's records are kept. It does not give the key away."""
    if not keys:
        if peer.is_own_user:
            return "local"
        raise Refused(
            "foreign_caller",
            "Without API keys, this server answers only the user who runs it, on this machine. To "
            "serve others, set LAGSIFT_API_KEYS.",
        )
    key = (presented or "").encode()
    if not any(hmac.compare_digest(key, known.encode()) for known in keys):
        raise Refused(
            "unauthorized",
            "The API key is missing or unknown. Send `Authorization: Bearer KEY`; for the SDK and "
            "the command line, set LAGSIFT_API_KEY.",
        )
    return hashlib.sha256(key).hexdigest()[:32]


class LocalOnly:
    """Middleware. A web page can make a browser call loopback, but not hide its own name."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or _is_local(Headers(scope=scope)):
            return await self._app(scope, receive, send)
        refusal = Refused(
            "foreign_caller",
            "Without API keys, this server answers only local programs that call it as localhost "
            "or 127.0.0.1. To serve others, set LAGSIFT_API_KEYS.",
        )
        return await refused(Request(scope), refusal)(scope, receive, send)


def _is_local(headers: Headers) -> bool:
    host = headers.get("host", "")
    name = re.sub(r":[0-9]+$", "", host).strip("[]").lower()
    return is_loopback(name) and headers.get("origin") in (None, f"http://{host}")
