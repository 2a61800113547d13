"""Keeps child processes running, and sees that none outlives this one."""

import logging
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lagsift.errors import SetupError

log = logging.getLogger(__name__)

_GRACE_SECONDS = 10
_RESTART_PAUSE_SECONDS = 2

# Leads the children's process group, and ends it when its input closes: that is, when the
# supervisor is gone, even by kill -9.
_WATCHDOG = "trap '' TERM; read _; kill -TERM 0; sleep 3; kill -KILL 0"


class Child:
    def __init__(
        self, name: str, command: Sequence[str], prepare: Callable[[], None], **options: Any
    ) -> None:
        self.name, self._command, self._prepare, self._options = name, command, prepare, options
        self._start()

    def _start(self) -> None:
        self._prepare()
        self._started = time.monotonic()
        self.process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, **self._options)

    def revive(self) -> None:
        status = self.process.poll()
        if status is not None and time.monotonic() > self._started + _RESTART_PAUSE_SECONDS:
            log.warning("The %s process ended with %s; starting another.", self.name, status)
            self._start()


class Supervisor:
    def __init__(self) -> None:
        self.children: list[Child] = []
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG], stdin=subprocess.PIPE, process_group=0
        )

    def start(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str] | None = None,
        descriptors: Sequence[int] = (),
        prepare: Callable[[], None] = lambda: None,
    ) -> None:
        """`prepare` is called before each start."""
        self.children.append(
            Child(
                name,
                command,
                prepare,
                umask=0o077,
                env={**os.environ, **(environment or {})},
                pass_fds=descriptors,
                # Standard output belongs to the command's own answer.
                stdout=2,
                process_group=self._watchdog.pid,
            )
        )

    def revive(self) -> None:
        for child in self.children:
            child.revive()

    def wait_for(self, condition: Callable[[], bool]) -> None:
        """At start-up, a child that ends would only end again."""
        while not condition():
            for child in self.children:
                if child.process.poll() is not None:
                    raise SetupError(f"The {child.name} process could not start; see above.")
            time.sleep(0.05)

    def stop(self, names: Sequence[str]) -> None:
        """Ask these children to stop, and give them time to."""
        processes = [child.process for child in self.children if child.name in names]
        for process in processes:
            process.terminate()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)

    def close(self) -> None:
        if self._watchdog.returncode is None:
            with self._watchdog:
                os.killpg(self._watchdog.pid, signal.SIGKILL)
        for child in self.children:
            child.process.wait()
