"""Who may call: the holder of an API key or, where none is set, a program on this machine."""

import hashlib
import hmac
import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from lagsift_core.errors import Refusal


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def owner_of(keys: Sequence[str], presented: str | None, headers: Headers) -> str:
    """The name under which the caller's records are kept. It does not give the key away."""
    if not keys:
        _require_local(headers)
        return "local"
    key = (presented or "").encode()
    if not any(hmac.compare_digest(key, known.encode()) for known in keys):
        raise Refusal(
            "unauthorized",
            "The API key is missing or unknown. Send `Authorization: Bearer KEY`; for the SDK and "
            "the command line, set LAGSIFT_API_KEY.",
        )
    return hashlib.sha256(key).hexdigest()[:32]


def _require_local(headers: Headers) -> None:
    """A web page can make a browser call loopback, but not hide the page's own name."""
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        local = is_loopback(urlsplit(f"//{host}").hostname)
    except ValueError:
        local = False
    if not local or origin not in (None, f"http://{host}"):
        raise Refusal(
            "foreign_caller",
            "Without API keys, this server answers only local programs that call it as localhost "
            "or 127.0.0.1. To serve others, set LAGSIFT_API_KEYS.",
        )
