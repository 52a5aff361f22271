"""A Spark Connect server."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from servers.processes import free_port, running, without

_SERVER = """
import json, signal, sys
from pyspark.sql import SparkSession
SparkSession.builder.master("local[2]").config(map=json.loads(sys.argv[1])).getOrCreate()
signal.pause()
"""


def connect_properties(port: int) -> dict[str, str]:
    """Return the properties that make a classic session serve Spark Connect on loopback."""
    return {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
        "spark.ui.enabled": "false",
    }


@contextmanager
def connect(folder: Path, hidden: Path) -> Iterator[str]:
    """The server sees an empty disk in place of the `hidden` folder."""
    port = free_port()
    line = [sys.executable, "-c", _SERVER, json.dumps(connect_properties(port))]
    with running(folder / "connect.log", without([hidden], line), port):
        yield f"sc://127.0.0.1:{port}"
