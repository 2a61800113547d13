"""The embedded Redis: where its program comes from, and how it is run."""

import asyncio
import fcntl
import logging
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

import platformdirs
from redis import Redis, RedisError

from lagsift.base.resources import available_memory
from lagsift.errors import SetupError
from lagsift_cli.data_folder import DataFolder
from lagsift_cli.supervisor import Supervisor

log = logging.getLogger(__name__)

_VERSION = "8.8.0"
_LONGEST_TEMPORARY_FOLDER = 70  # A socket's whole path may have only 104 bytes on some systems.


@contextmanager
def running_redis(supervisor: Supervisor, data_dir: Path | None) -> Iterator[str]:
    """Gives its URL, once it answers. With no `data_dir` it keeps nothing."""
    fits = len(tempfile.gettempdirb()) <= _LONGEST_TEMPORARY_FOLDER
    with ExitStack() as cleanup:
        private = tempfile.TemporaryDirectory(prefix="lagsift-", dir=None if fits else "/tmp")
        socket_path = Path(cleanup.enter_context(private)) / "socket"
        folder = DataFolder(data_dir or socket_path.parent)
        # Redis holds the lock too, so no second one can open these files while it lives.
        lock = cleanup.enter_context(folder.locked())
        program, url = redis_program(folder.written_by()), socket_url(socket_path)
        command = [program, *_options(folder, socket_path, durable=bool(data_dir))]
        supervisor.start("redis", command, descriptors=[lock.fileno()], prepare=folder.prepare)
        cleanup.callback(supervisor.stop, ["redis"])
        try:
            supervisor.wait_for(lambda: answers(url))
        except SetupError:
            raise SetupError(f"Redis could not start. {folder.why_redis_ended(program)}") from None
        folder.socket_link.unlink(missing_ok=True)
        folder.socket_link.symlink_to(socket_path)
        cleanup.callback(folder.socket_link.unlink, missing_ok=True)
        yield url


def socket_url(path: Path) -> str:
    return f"unix://{quote(str(path))}"


def answers(url: str) -> bool:
    try:
        with Redis.from_url(url) as client:
            return bool(client.ping())
    except RedisError:
        return False


def _options(folder: DataFolder, socket_path: Path, durable: bool) -> list[str]:
    options = {
        "port": "0",
        "unixsocket": str(socket_path),
        "unixsocketperm": "600",
        "dir": str(folder.path),
        "save": "",
        "appendonly": "yes" if durable else "no",
        "appendfsync": "always",
        "maxmemory": str(available_memory() // 2),
        "maxmemory-policy": "noeviction",
        "logfile": str(folder.log),
        "loglevel": "warning",
    }
    return [word for name, value in options.items() for word in (f"--{name}", value)]


def redis_program(written_by: str | None = None) -> str:
    """The one on PATH, or else ours. Data stays with its own version, or moves only to a newer."""
    installed = shutil.which("redis-server")
    if not written_by:
        return installed or str(_fetched())
    needed, ours = _release(written_by), _release(_VERSION)
    found = _release_of(installed) if installed else ()
    if installed and (found == needed or found > needed != ours):
        return installed
    if needed <= ours:
        return str(_fetched())
    raise SetupError(
        f"The data was written by Redis {written_by}. Put that `redis-server`, or a newer, on PATH."
    )


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


def _release_of(program: str) -> tuple[int, ...]:
    """Valkey has its own numbers, and reads the files of Redis up to 7.2."""
    said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    version = re.match(r"Redis server v=(\d+\.\d+)", said)
    return _release(version[1] if version else "7.2")


def _fetched() -> Path:
    prefix = platformdirs.user_cache_path("lagsift") / f"redis-{_VERSION}"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    complete = prefix / ".complete"
    with (prefix.parent / "redis.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            log.warning("Fetching Redis %s from conda-forge. This is done once.", _VERSION)
            try:
                asyncio.run(_install(prefix))
            except Exception as error:  # rattler's errors share no base class.
                raise SetupError(
                    f"Cannot fetch Redis ({error}). Put `redis-server` on PATH, or set "
                    "LAGSIFT_REDIS_URL."
                ) from error
            complete.touch()
    return prefix / "bin" / "redis-server"


async def _install(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"redis-server =={_VERSION}"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, show_progress=False)
