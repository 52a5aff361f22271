"""What this process may use of the machine: a container's share, where it runs in one."""

import math
from functools import cache
from pathlib import Path

import loky
import psutil


@cache
def cores() -> int:
    return int(loky.cpu_count())


def memory() -> float:
    group = Path("/sys/fs/cgroup/memory.max")
    limit = group.read_text().strip() if group.exists() else ""
    return float(min(psutil.virtual_memory().total, int(limit) if limit.isdigit() else math.inf))
