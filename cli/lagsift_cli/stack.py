"""Redis, the API and workers as processes on this machine."""

import fcntl
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import httpx2

from lagsift.base.parallel import available_cores
from lagsift.errors import SetupError
from lagsift_cli.redis_server import redis_command
from lagsift_cli.supervisor import Supervisor
from lagsift_service.listener import url_of

_LOCK_WAIT_SECONDS = 8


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
    threads: int | None = None,
    environment: Mapping[str, str] | None = None,
) -> Iterator[Stack]:
    """With no `redis_url`, Redis is started too; with no `data_dir` either, it keeps nothing."""
    with ExitStack() as cleanup:
        cleanup.enter_context(listener)
        private = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lagsift-")))
        locks = [cleanup.enter_context(_locked(data_dir))] if data_dir and not redis_url else []
        supervisor = cleanup.enter_context(closing(Supervisor()))
        if data_dir or redis_url:
            # What outlasts the stack is worth an orderly stop, with Redis last.
            cleanup.callback(supervisor.stop, ["redis"])
            cleanup.callback(supervisor.stop, ["api", "worker"])
        if not redis_url:
            socket_path = private / "redis.sock"
            command = redis_command(data_dir or private, socket_path, durable=bool(data_dir))
            # Redis holds the lock too, so no second one can open these files while it lives.
            supervisor.start("redis", command, descriptors=[lock.fileno() for lock in locks])
            supervisor.wait_for(socket_path.exists)
            redis_url = f"unix://{socket_path}"

        shared = {**(environment or {}), "LAGSIFT_REDIS_URL": redis_url}
        # -P: a stray numpy.py in the current folder must not be imported.
        lagsift = [sys.executable, "-P", "-m", "lagsift_cli"]
        descriptor = listener.fileno()
        supervisor.start("api", [*lagsift, "api", f"--fd={descriptor}"], shared, [descriptor])
        threads = threads or max(available_cores() // workers, 1)
        for _ in range(workers):
            supervisor.start("worker", [*lagsift, "worker", f"--threads={threads}"], shared)
        yield Stack(url_of(listener), redis_url, supervisor)


@contextmanager
def _locked(data_dir: Path) -> Iterator[IO[str]]:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data_dir / "lock").open("w") as lock:
        # The processes of a server that was killed take a moment to go.
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while not _try_lock(lock):
            if time.monotonic() > deadline:
                raise SetupError(
                    f"Another `lagsift serve` is using {data_dir}. Stop it, or give --data-dir."
                )
            time.sleep(0.1)
        yield lock


def _try_lock(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _is_ready(http: httpx2.Client, url: str) -> bool:
    try:
        return http.get(f"{url}/readyz", timeout=1).is_success
    except httpx2.TransportError:
        return False
