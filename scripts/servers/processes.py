"""A server's process, from its start until its port answers, and its end."""

import os
import random
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from cluster import kill_tree

_UNUSED_PORTS = iter(random.SystemRandom().sample(range(20_000, 32_000), 12_000))

JAVA = "java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"


class Server(NamedTuple):
    url: str  # of a folder to work in
    properties: dict[str, str]  # for Spark
    environment: dict[str, str]
    requests: Path | None = None  # a log with a line for each


def free_port() -> int:
    """Return a port below those that the system hands out, so that no other server takes it meanwhile."""
    for port in _UNUSED_PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("No port is free.")


@contextmanager
def running(
    log: Path,
    line: Sequence[object],
    port: int,
    environment: Mapping[str, str] | None = None,
    address: str = "127.0.0.1",
) -> Iterator[psutil.Process]:
    with log.open("w") as output:
        process = psutil.Popen(
            list(map(str, line)),
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=log.parent,
            env=os.environ if environment is None else environment,
        )
    try:
        while True:
            if process.poll() is not None:
                raise RuntimeError(f"The server did not start:\n{log.read_text()[-3000:]}")
            with suppress(OSError), socket.create_connection((address, port)):
                break
            time.sleep(0.2)
        yield process
    finally:
        kill_tree(process)


def without(paths: Sequence[object], line: Sequence[object]) -> list[object]:
    """Return a command that runs with these folders and files empty, in a mount namespace of its own."""
    script = """
        while [ "$1" != -- ]; do
            if [ -d "$1" ]; then mount -t tmpfs none "$1"; else mount --bind /dev/null "$1"; fi
            shift
        done
        shift
        exec "$@"
    """
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    return ["unshare", *user, "--mount", "sh", "-ec", script, "sh", *paths, "--", *line]
