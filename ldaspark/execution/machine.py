"""This process's memory: how much it may use, which a container can limit, and how it is collected."""

import gc
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_ROOT = Path("/")
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # where Python has 700


def memory() -> float:
    """Return the bytes of memory that the machine has, or that its control groups allow."""
    limits = [psutil.virtual_memory().total]
    for file in _memory_limit_files():
        with suppress(OSError, ValueError):  # no such group, or `max`
            limits.append(int(file.read_text()))
    return float(min(limits))


def collect_garbage_seldom() -> None:
    """Spare a process of our own the many collections that walk through every list of words."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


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
