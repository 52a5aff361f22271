"""Kill a Python worker, an executor or the driver at a random moment, and compare the models.

python scripts/faults.py [--trials 30] [--seed 0]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from cluster import BARE_PYTHON, ENVIRONMENT, LIBRARIES, SPARK_HOME, Cluster, cluster, kill_tree
from demo_corpus import paragraphs

import ldaspark
from ldaspark.storage.place import LocalPlace

KINDS = "worker", "executor", "driver"
_PATIENCE = 600  # seconds


class Application:
    """Executors get the libraries from their nodes, and ldaspark only from the submission."""

    def __init__(self, running: Cluster, folder: Path) -> None:
        self._running, self._folder = running, folder
        with tarfile.open(folder / "shipped.tar", "w") as archive:
            archive.add(Path(ldaspark.__file__).parent, "ldaspark")
        self.submit()

    def submit(self) -> None:
        properties = {
            "spark.pyspark.python": BARE_PYTHON,
            "spark.pyspark.driver.python": sys.executable,
            "spark.executorEnv.PYTHONPATH": f"shipped{os.pathsep}{LIBRARIES}",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.speculation": "true",
            "spark.sql.shuffle.partitions": 2,
            "spark.ui.enabled": "false",
        }
        line = [SPARK_HOME / "bin/spark-submit", "--master", self._running.url]
        line += ["--archives", f"{self._folder}/shipped.tar#shipped"]
        line += [part for key, value in properties.items() for part in ("--conf", f"{key}={value}")]
        line += [Path(__file__).with_name("fault_job.py"), self._folder]
        with (self._folder / "driver.log").open("a") as log:
            self.driver = psutil.Popen(
                line, stdout=log, stderr=subprocess.STDOUT, env=os.environ | ENVIRONMENT
            )

    def request(self, name: str) -> None:
        flags = [
            "train",
            "--input",
            f"{self._folder}/corpus.parquet",
            "--output",
            f"{self._folder}/{name}",
        ]
        flags += [
            "--topics",
            "8",
            "--iterations",
            "24",
            "--shards",
            "4",
            "--checkpoint-interval",
            "7",
        ]
        (self._folder / "draft").write_text(json.dumps(flags))
        (self._folder / "draft").rename(self._folder / f"{name}.request")

    def is_done(self, name: str) -> bool:
        return (self._folder / f"{name}.done").exists()

    def wait(self, name: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not self.is_done(name) and time.monotonic() < deadline and self.driver.poll() is None:
            time.sleep(0.1)
        if not self.is_done(name) or (self._folder / f"{name}.done").read_text() != "0":
            raise RuntimeError(
                f"{name} failed:\n{(self._folder / 'driver.log').read_text()[-3000:]}"
            )

    def victims(self, kind: str) -> list[psutil.Process]:
        """Only processes below those that this script started; a worker must be in a task."""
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
                    found += [executor] if kind == "executor" else busy
        return found


def contents(model: Path) -> list[Any]:
    tables = [("doc_topics", "doc_id"), ("assignments", "doc_id"), ("topics", "topic")]
    rows = [
        LocalPlace(model / table).read_table().sort_by(key).to_pylist() for table, key in tables
    ]
    return [ldaspark.load(model).topic_word.tobytes(), *rows]


def trials(folder: Path, count: int, seed: int) -> Iterator[tuple[str, float, bool]]:
    """Each trial's kind, its moment in seconds, and whether its model is the undisturbed one."""
    chance = random.Random(seed)
    paragraphs()[::8].to_parquet(folder / "corpus.parquet")
    with cluster(folder) as running:
        application = Application(running, folder)
        try:
            application.request("undisturbed")
            application.wait("undisturbed")
            expected = contents(folder / "undisturbed")
            timings = ldaspark.load(folder / "undisturbed").manifest["timings"]
            span = sum(timings.values()) - timings["prepare"] * 0.8  # later runs prepare sooner
            done = attempt = 0
            while done < count:
                attempt += 1
                name, kind, moment = (
                    f"trial-{attempt:03d}",
                    KINDS[done % 3],
                    chance.uniform(0, span),
                )
                began, victims = time.monotonic(), []
                application.request(name)
                published = (folder / name / "manifest.json").exists
                while not (published() or application.is_done(name) or victims):
                    time.sleep(0.005)
                    victims = application.victims(kind) if time.monotonic() - began > moment else []
                if victims:
                    kill_tree(chance.choice(victims))
                else:  # it finished first, so it is no trial
                    span = time.monotonic() - began
                if victims and kind == "driver":
                    application.submit()
                application.wait(name)
                if victims:
                    done += 1
                    yield kind, moment, contents(folder / name) == expected
        finally:
            kill_tree(application.driver)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options, identical = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as scratch:
        for kind, moment, same in trials(Path(scratch), options.trials, options.seed):
            print(
                f"{kind:>8} killed after {moment:4.1f} s: {'identical' if same else 'DIFFERENT'}",
                flush=True,
            )
            identical += same
        log = Path(scratch, "driver.log").read_text()
    print(
        f"{identical} of {options.trials} identical;"
        f" {log.count('Recovering')} recoveries inside the job,"
        f" {log.count('Resuming')} from a checkpoint."
    )
    sys.exit(identical != options.trials)
