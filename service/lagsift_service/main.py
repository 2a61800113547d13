"""The API process."""

import gc
import socket

import uvicorn

from lagsift_service.app import create_app
from lagsift_store.settings import Settings


def run_api(settings: Settings, listener: socket.socket) -> int:
    config = uvicorn.Config(
        create_app(settings),
        log_config=None,
        access_log=False,
        server_header=False,
        # Long polls are cut short; their clients ask again.
        timeout_graceful_shutdown=2,
    )
    # What is loaded by now stays for good, so the collector need not pause requests to scan it.
    gc.freeze()
    server = uvicorn.Server(config)
    server.run([listener])
    return 0 if server.started else 1
