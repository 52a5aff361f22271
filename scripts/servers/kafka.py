"""Kafka, as one process that is both broker and controller."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from servers.processes import JAVA, Server, free_port, running
from servers.tools import TOOLS


@contextmanager
def kafka(folder: Path) -> Iterator[Server]:
    port = free_port()
    broker, controller = f"127.0.0.1:{port}", f"127.0.0.1:{free_port()}"
    settings = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{controller}",
        "listeners": f"PLAINTEXT://{broker},CONTROLLER://{controller}",
        "controller.listener.names": "CONTROLLER",
        "log.dirs": folder / "kafka",
        "offsets.topic.replication.factor": 1,
    }
    file = folder / "kafka.properties"
    file.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    java = [*JAVA, "-cp", f"{TOOLS}/kafka/*"]
    storage = ["kafka.tools.StorageTool", "format", "-t", "ldaspark-tests-cluster", "-c", file]
    subprocess.run([*java, *storage], check=True, capture_output=True)
    with running(folder / "kafka.log", [*java, "kafka.Kafka", file], port):
        yield Server(broker, {"spark.driver.extraClassPath": f"{TOOLS}/spark-kafka/*"}, {})
