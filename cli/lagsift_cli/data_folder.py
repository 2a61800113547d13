"""The embedded Redis's folder: kept private, locked, and fit to start from."""

import fcntl
import logging
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from lagsift.errors import SetupError
from lagsift_store.disk import SPARE_BYTES

log = logging.getLogger(__name__)

_LOCK_WAIT_SECONDS = 8


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.log = path / "redis.log"
        self.socket_link = path / "redis.sock"
        """Leads to the socket of the Redis that is running, if one is."""
        self._data, self._ballast = path / "appendonlydir", path / "ballast"

    @contextmanager
    def locked(self) -> Iterator[IO[str]]:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.path / "lock").open("w") as lock:
            # The processes of a server that was killed take a moment to go.
            deadline = time.monotonic() + _LOCK_WAIT_SECONDS
            while not _try_lock(lock):
                if time.monotonic() > deadline:
                    raise SetupError(
                        f"Another `lagsift serve` uses {self.path}. Stop it, or give --data-dir."
                    )
                time.sleep(0.1)
            yield lock

    def socket(self) -> Path | None:
        """A link that a crash left may lead to a name that another user has taken since."""
        with suppress(OSError):
            if self.socket_link.stat().st_uid == self.socket_link.lstat().st_uid:
                return self.socket_link.resolve()
        return None

    def has_data(self) -> bool:
        return self._data.exists() or (self.path / "appendonly.aof").exists()

    def written_by(self) -> str | None:
        """The version of Redis that wrote the data, from the header of its snapshot."""
        for snapshot in self._data.glob("*.base.rdb"):
            with snapshot.open("rb") as file:
                if version := re.search(rb"redis-ver.(\d+\.\d+)", file.read(100), re.DOTALL):
                    return version[1].decode()
        return None

    def prepare(self) -> None:
        """Before each start of Redis."""
        self._keep_ballast()
        for increment in self._data.glob("*.incr.aof"):
            _drop_trailing_zeros(increment)
        # The folder itself may be one that the user shares, so only our own files are closed.
        for own in (
            self._data,
            *self._data.glob("*"),
            *self.path.glob("*.aof"),
            self.log,
            self._ballast,
            self.path / "lock",
        ):
            if own.exists():
                own.chmod(0o700 if own.is_dir() else 0o600)

    def _is_full(self) -> bool:
        return shutil.disk_usage(self.path).free < SPARE_BYTES / 4

    def _keep_ballast(self) -> None:
        """Redis ends when its disk is full. The ballast's room then lets it record deletions."""
        if self._is_full():
            log.error("The disk that holds %s is full. Free some room on it.", self.path)
            self._ballast.unlink(missing_ok=True)
        elif not self._ballast.exists() and shutil.disk_usage(self.path).free > 3 * SPARE_BYTES:
            self._ballast.write_bytes(bytes(SPARE_BYTES))

    def why_redis_ended(self, program: str) -> str:
        if self._is_full():
            return f"The disk that holds {self.path} is full. Free some room on it."
        lines = self.log.read_text(errors="replace").splitlines(True) if self.log.exists() else []
        last = "".join(lines[-3:])
        advice = f"Its log, {self.log}, ends:\n{last}"
        if "append only file" in last:
            check = Path(program).with_name("redis-check-aof")
            advice += (
                "To keep everything up to the damage, copy the folder, then run: "
                f"{check} --fix {self._data / 'appendonly.aof.manifest'}"
            )
        return advice


def _try_lock(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _drop_trailing_zeros(path: Path) -> None:
    """A power cut can leave them. Every write that was acknowledged ends in a line feed."""
    with path.open("r+b") as file:
        end = size = path.stat().st_size
        while end:
            start = file.seek(max(end - 2**16, 0))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
        if end < size:
            log.warning("Dropping the %d zero bytes at the end of %s.", size - end, path)
            file.truncate(end)
