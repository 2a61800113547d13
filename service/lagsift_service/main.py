"""The API process."""

import asyncio
import gc
import resource
import socket
import warnings
from contextlib import suppress
from typing import Any

import uvicorn
from pydantic.warnings import UnsupportedFieldAttributeWarning
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lagsift_service.app import create_app
from lagsift_service.peer import Peer
from lagsift_store.settings import Settings


def run_api(settings: Settings, listener: socket.socket) -> int:
    class Protocol(HttpToolsProtocol):
        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            # From the socket itself: a request's `client` can be set by X-Forwarded-For.
            ends: Any = self.client, self.server
            self.app_state = self.app_state | {"peer": Peer(*ends)}
            self._silence = self.loop.call_later(settings.stall_seconds, transport.close)

        def on_headers_complete(self) -> None:
            self._silence.cancel()
            super().on_headers_complete()

    config = uvicorn.Config(
        create_app(settings),
        http=Protocol,
        log_config=None,
        access_log=False,
        server_header=False,
        # Long polls are cut short; their clients ask again.
        timeout_graceful_shutdown=2,
    )
    # Each long poll holds a descriptor, and the usual soft limit is 1,024 or less.
    with suppress(ValueError, OSError):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2**16 if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    # FastAPI silences this of its own fields, but not where a model is built at its first use.
    warnings.simplefilter("ignore", UnsupportedFieldAttributeWarning)
    # What is loaded by now stays for good, so the collector need not pause requests to scan it.
    gc.freeze()
    server = uvicorn.Server(config)
    server.run([listener])
    return 0 if server.started else 1
