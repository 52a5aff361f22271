"""A Spark application on the loopback cluster, which trains on request and can be harmed."""

import json
import os
import subprocess
import sys
import tarfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from cluster import BARE_PYTHON, ENVIRONMENT, LIBRARIES, SPARK_HOME, Cluster, kill_tree

import ldaspark
from ldaspark.storage.location import LocalLocation

_PATIENCE = 900  # seconds


class Application:
    """Executors get the libraries from their nodes, and ldaspark only from the submission."""

    def __init__(self, running: Cluster, folder: Path, properties: dict[str, Any]) -> None:
        self._running, self._folder = running, folder
        self._properties = {
            "spark.pyspark.python": BARE_PYTHON,
            "spark.pyspark.driver.python": sys.executable,
            "spark.executorEnv.PYTHONPATH": f"shipped{os.pathsep}{LIBRARIES}",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.sql.shuffle.partitions": 2,
            "spark.ui.enabled": "false",
        } | properties
        with tarfile.open(folder / "shipped.tar", "w") as archive:
            archive.add(Path(ldaspark.__file__).parent, "ldaspark")
        self.submit()

    def submit(self) -> None:
        line = [SPARK_HOME / "bin/spark-submit", "--master", self._running.url]
        line += ["--archives", f"{self._folder}/shipped.tar#shipped"]
        for key, value in self._properties.items():
            line += ["--conf", f"{key}={value}"]
        line += [Path(__file__).with_name("fault_job.py"), self._folder]
        with (self._folder / "driver.log").open("a") as log:
            self.driver = psutil.Popen(
                line, stdout=log, stderr=subprocess.STDOUT, env=os.environ | ENVIRONMENT
            )

    def close(self) -> None:
        kill_tree(self.driver)

    def request(self, name: str, flags: str) -> None:
        """Train on the folder's corpus.parquet, into `name`."""
        paths = ["--input", f"{self._folder}/corpus.parquet", "--output", f"{self._folder}/{name}"]
        (self._folder / "draft").write_text(json.dumps(["train", *paths, *flags.split()]))
        (self._folder / "draft").rename(self._folder / f"{name}.request")

    def log(self, name: str) -> str:
        """From the start of that request."""
        return (self._folder / "driver.log").read_text().partition(f"Starting {name}")[2]

    def sweeps(self, name: str) -> int:
        """How many it has run, those that it repeated included."""
        marks = self._folder / f"{name}.sweeps"
        return marks.stat().st_size if marks.exists() else 0

    def is_done(self, name: str) -> bool:
        return (self._folder / f"{name}.done").exists() or self.driver.poll() is not None

    def result(self, name: str) -> list[Any]:
        """The model and its tables, once it has ended."""
        deadline, status = time.monotonic() + _PATIENCE, self._folder / f"{name}.done"
        while not self.is_done(name) and time.monotonic() < deadline:
            time.sleep(0.1)
        if not status.exists() or status.read_text() != "0":
            log = (self._folder / "driver.log").read_text()
            raise RuntimeError(f"{name} failed:\n{log[-3000:]}")
        model = self._folder / name
        tables = [("doc_topics", "doc_id"), ("assignments", "doc_id"), ("topics", "topic")]
        rows = [LocalLocation(model / table).read_table().sort_by(key) for table, key in tables]
        return [ldaspark.load(model).topic_word.tobytes(), *rows]

    def victims(self, kind: str) -> list[psutil.Process]:
        """Only processes below those that this script started, and only those that are at work."""
        if kind == "driver":
            return [self.driver]
        found = []
        for worker in self._running.workers:
            with suppress(psutil.NoSuchProcess):
                for executor in worker.children():
                    forked = [
                        child for daemon in executor.children() for child in daemon.children()
                    ]
                    busy = [child for child in forked if child.status() == psutil.STATUS_RUNNING]
                    found += [executor] if busy and kind == "executor" else busy
        return found
