"""The SparkSession of a command, and what a session that we are handed can do."""

import logging
import os
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from ldaspark.errors import InputError

# Each is used only where the user has set nothing. conf/spark-defaults.conf gives the reasons.
TUNING = {
    "spark.python.unix.domain.socket.enabled": "true",
    "spark.broadcast.compress": "false",
    "spark.buffer.size": "1048576",
    "spark.task.maxDirectResultSize": "16m",
    "spark.locality.wait": "200ms",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "5000",
}
_LOCAL_DEFAULTS = {
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
}


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def require_classic(spark: SparkSession) -> None:
    if is_connect(spark):
        raise InputError(
            "Training needs broadcasts and cached RDDs, which Spark Connect does not have."
            " Train with spark-submit or on a classic session; scoring works on Connect."
        )


def is_local(spark: SparkSession) -> bool:
    return str(spark.sparkContext.master).startswith("local")


def active() -> SparkSession:
    return SparkSession.builder.getOrCreate()


def parallelism(spark: SparkSession) -> int:
    return 1 if is_connect(spark) else spark.sparkContext.defaultParallelism


@contextmanager
def session(name: str, master: str | None, properties: Mapping[str, str]) -> Iterator[SparkSession]:
    remote = master if master and master.startswith("sc://") else os.environ.get("SPARK_REMOTE")
    builder = SparkSession.builder
    if remote:
        builder = builder.remote(remote)
    elif SparkSession.getActiveSession():  # a platform's own, which is not ours to stop
        yield builder.getOrCreate()
        return
    else:
        builder = builder.config(conf=_configuration(name, master, properties))
    spark = builder.getOrCreate()
    # Under spark-submit, Spark's default logging is already on.
    if not remote and "spark.log.level" not in dict(spark.sparkContext.getConf().getAll()):
        spark.sparkContext.setLogLevel("FATAL")
    for logger in ("py4j", "SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(logger).disabled = True  # they print the traces of errors that we explain
    try:
        yield spark
    except KeyboardInterrupt:
        if not remote:
            _let_tasks_end(spark)
        raise
    finally:
        with suppress(Py4JError, OSError):  # the JVM has already gone
            spark.stop()


def _let_tasks_end(spark: SparkSession) -> None:
    """For a moment only. A worker that is cut off prints a stack trace to the terminal."""
    deadline = time.monotonic() + 3
    with suppress(Py4JError, OSError):
        time.sleep(0.2)  # a job may be on its way to the scheduler
        while spark.sparkContext.statusTracker().getActiveJobsIds() and time.monotonic() < deadline:
            time.sleep(0.1)


def _configuration(name: str, master: str | None, properties: Mapping[str, str]) -> SparkConf:
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    given = SparkConf().setAll(list(properties.items()))
    if not submitted:
        given.setIfMissing("spark.ui.showConsoleProgress", "false")
        if master:
            given.setMaster(master)
        _prepare_launch(master)
    SparkContext._ensure_initialized(conf=given)
    conf = SparkConf().setAll(list(properties.items()))  # now with all that the launcher read
    if submitted:
        conf.setIfMissing("spark.log.level", "FATAL")
    else:
        conf.setAppName(f"ldaspark {name}")
    local = conf.get("spark.master", "local").startswith("local")
    if local:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    for key, value in (TUNING | (_LOCAL_DEFAULTS if local else {})).items():
        conf.setIfMissing(key, value)
    # A socket's path holds about a hundred characters, which a scheduler's temporary folder can pass.
    if os.access("/tmp", os.W_OK):
        conf.setIfMissing("spark.python.unix.domain.socket.dir", "/tmp")
    return conf


def _prepare_launch(master: str | None) -> None:
    """Settings that the JVM reads only as it starts. Spark ranks these below any other source."""
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        where = f"JAVA_HOME ({home}) holds none" if home else "there is none on the PATH"
        raise InputError(
            f"Spark needs Java 17 or 21, and {where}. Install it (apt install"
            " openjdk-17-jre-headless, or brew install openjdk@17) and point JAVA_HOME at it."
        )
    options = []
    if not master or master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        # Python does the heavy work, and the JVM's optimising compiler would take cores from it.
        options.append("-XX:TieredStopAtLevel=1")
    megabytes = min(max(psutil.virtual_memory().total >> 22, 1024), 4096)
    os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{megabytes}m")
    quiet = Path(__file__).with_name("quiet.properties")
    if quiet.exists():
        options.append(f"-Dlog4j2.configurationFile={quiet.as_uri()}")
    os.environ["SPARK_SUBMIT_OPTS"] = " ".join([*options, os.environ.get("SPARK_SUBMIT_OPTS", "")])
