"""The embedded Redis: where its program comes from, and how it is run."""

import asyncio
import fcntl
import logging
import os
import shutil
from pathlib import Path

import platformdirs

from lagsift.errors import SetupError

log = logging.getLogger(__name__)

_VERSION = "8.8.0"


def redis_command(data_dir: Path, socket_path: Path, durable: bool) -> list[str]:
    options = {
        "port": "0",
        "unixsocket": str(socket_path),
        "unixsocketperm": "600",
        "dir": str(data_dir),
        "save": "",
        "appendonly": "yes" if durable else "no",
        "appendfsync": "always",
        "maxmemory": str(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2),
        "maxmemory-policy": "noeviction",
        "logfile": str(data_dir / "redis.log"),
        "loglevel": "warning",
    }
    words = (word for name, value in options.items() for word in (f"--{name}", value))
    return [redis_program(), *words]


def redis_program() -> str:
    return shutil.which("redis-server") or str(_fetched())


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
