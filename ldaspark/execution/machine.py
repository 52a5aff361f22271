"""How much memory this process may use: a container's share, where it runs in one."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_ROOT = Path("/")


def memory() -> float:
    """Return the bytes of memory that the machine has, or that its control groups allow."""
    limits = [psutil.virtual_memory().total]
    for file in _memory_limit_files():
        with suppress(OSError, ValueError):  # no such group, or `max`
            limits.append(int(file.read_text()))
    return float(min(limits))


def _memory_limit_files() -> Iterator[Path]:
    """Yield the files of this process's control groups and their parents, in versions 1 and 2."""
    memberships = _ROOT / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, path = line.split(":", 2)
        group = PurePosixPath(path.lstrip("/"))
        for each in [group, *group.parents]:
            if not controllers:
                yield _ROOT / "sys/fs/cgroup" / each / "memory.max"
            elif "memory" in controllers.split(","):
                yield _ROOT / "sys/fs/cgroup/memory" / each / "memory.limit_in_bytes"
