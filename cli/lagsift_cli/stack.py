"""Redis, the API and workers as processes on this machine."""

import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from lagsift.base.resources import available_cores
from lagsift_cli.redis_server import running_redis
from lagsift_cli.supervisor import Supervisor
from lagsift_service.listener import url_of


@dataclass(frozen=True)
class Stack:
    url: str
    redis_url: str
    supervisor: Supervisor

    def wait_until_ready(self) -> None:
        # Our own transport, so that no proxy in the environment is asked for a local address.
        with httpx2.Client(transport=httpx2.HTTPTransport()) as http:
            self.supervisor.wait_for(lambda: _is_ready(http, self.url))


@contextmanager
def running_stack(
    listener: socket.socket,
    *,
    data_dir: Path | None = None,
    redis_url: str = "",
    workers: int = 1,
    apis: int = 1,
    threads: int | None = None,
    environment: Mapping[str, str] | None = None,
) -> Iterator[Stack]:
    """With no `redis_url`, Redis is started too; with no `data_dir` either, it keeps nothing."""
    with ExitStack() as cleanup:
        cleanup.enter_context(listener)
        supervisor = cleanup.enter_context(closing(Supervisor()))
        shared, lasting = dict(environment or {}), data_dir or redis_url
        if not redis_url:
            redis_url = cleanup.enter_context(running_redis(supervisor, data_dir))
            shared["LAGSIFT_DATA_DIR"] = str(data_dir or "")
        if lasting:
            # What outlasts the stack is worth an orderly stop, with Redis last.
            cleanup.callback(supervisor.stop, ["api", "worker"])
        else:
            cleanup.callback(supervisor.close)

        shared["LAGSIFT_REDIS_URL"] = redis_url
        # -P: a stray numpy.py in the current folder must not be imported.
        lagsift = [sys.executable, "-P", "-m", "lagsift_cli"]
        descriptor = listener.fileno()
        for _ in range(apis):
            supervisor.start("api", [*lagsift, "api", f"--fd={descriptor}"], shared, [descriptor])
        threads = threads or max(available_cores() // max(workers, 1), 1)
        for _ in range(workers):
            supervisor.start("worker", [*lagsift, "worker", f"--threads={threads}"], shared)
        yield Stack(url_of(listener), redis_url, supervisor)


def _is_ready(http: httpx2.Client, url: str) -> bool:
    try:
        return http.get(f"{url}/readyz", timeout=1).is_success
    except httpx2.TransportError:
        return False
