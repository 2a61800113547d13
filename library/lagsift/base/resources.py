"""The cores and the memory that this process may use, within a container's limits."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def available_cores(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    limits = _cgroup_limits(root, "cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([cores, *(math.ceil(quota / period) for quota, period in limits)])


def available_memory(root: Path = Path("/")) -> int:
    """In bytes."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = _cgroup_limits(root, "memory", ["memory.max"], ["memory.limit_in_bytes"])
    return min([physical, *(size for (size,) in limits)])


def _cgroup_limits(
    root: Path, controller: str, version_2: list[str], version_1: list[str]
) -> Iterator[list[int]]:
    """The numbers in these files, for this process's control group and each one above it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        path = PurePosixPath(group.lstrip("/"))
        for level in path, *path.parents:
            folder = root / "sys/fs/cgroup" / controllers / level
            # No limit is "max" or -1, or no file.
            with suppress(OSError, ValueError):
                texts = [
                    (folder / name).read_text()
                    for name in (version_1 if controllers else version_2)
                ]
                numbers = [int(word) for word in " ".join(texts).split()]
                if numbers[0] > 0:
                    yield numbers
