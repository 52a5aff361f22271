"""A standalone cluster on loopback, from pyspark's own jars: a master and two workers.

python scripts/cluster.py    starts one, prints its address, and runs until Ctrl-C
"""

import os
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pyspark

SPARK_HOME = Path(pyspark.__file__).parent
# Outside its virtual environment, the interpreter has none of the project's packages.
BARE_PYTHON = os.path.realpath(sys.executable)
LIBRARIES = sysconfig.get_path("purelib")
ENVIRONMENT = {
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_DAEMON_MEMORY": "512m",
    "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.deploy.maxExecutorRetries=-1"
    " -Dspark.master.rest.enabled=false",
}


class Cluster(NamedTuple):
    url: str
    workers: list[psutil.Process]


def kill_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


@contextmanager
def cluster(folder: Path) -> Iterator[Cluster]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"spark://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(name: str, ready: str, *arguments: object) -> psutil.Popen:
            log = folder / f"{name}.log"
            line = [
                SPARK_HOME / "bin/spark-class",
                *arguments,
                "--host",
                "127.0.0.1",
                "--webui-port",
                0,
            ]
            output = stack.enter_context(log.open("w"))
            process = psutil.Popen(
                list(map(str, line)),
                stdout=output,
                stderr=subprocess.STDOUT,
                env=os.environ | ENVIRONMENT,
                cwd=folder,
            )
            stack.callback(kill_tree, process)
            while ready not in log.read_text():
                if process.poll() is not None:
                    raise RuntimeError(f"The {name} did not start:\n{log.read_text()}")
                time.sleep(0.2)
            return process

        start("master", "ALIVE", "org.apache.spark.deploy.master.Master", "--port", port)
        worker = "org.apache.spark.deploy.worker.Worker", url, "--cores", 1, "--memory", "2g"
        names = "worker-1", "worker-2"
        yield Cluster(
            url,
            [
                start(name, "Successfully registered", *worker, "--work-dir", folder / name)
                for name in names
            ],
        )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        suppress(KeyboardInterrupt),
        cluster(Path(scratch)) as running,
    ):
        print(running.url, flush=True)
        signal.pause()
