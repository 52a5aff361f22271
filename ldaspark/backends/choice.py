"""Which backend a job gets. Nothing here loads pyspark unless the answer is Spark."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ldaspark.backends.platforms import is_submitted
from ldaspark.errors import InputError, NeedsSparkError
from ldaspark.inputs.memory import is_spark_frame
from ldaspark.settings import flag
from ldaspark.storage.cloud import SCHEMES
from ldaspark.storage.location import scheme_of

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from ldaspark.execution.backend import Backend

Result = TypeVar("Result")

SUBMITTED = "spark-submit started this"
PATH_OPTIONS = (
    *("input", "output", "model", "first", "second", "report", "edits", "path", "ids"),
    *("previous", "names", "stop_words", "topics_file", "vocabulary_file"),
)
_CONFIGURATION = (
    *("SPARK_REMOTE", "SPARK_CONF_DIR", "SPARK_HOME", "PYSPARK_SUBMIT_ARGS", "MASTER"),
    *("HADOOP_CONF_DIR", "YARN_CONF_DIR", "HADOOP_HOME", "DATABRICKS_RUNTIME_VERSION"),
)


def reason_for_spark(options: Mapping[str, object], prefer_local: bool = False) -> str | None:
    """Return why a job with these flags or keywords runs on Spark, or None if it does not.

    A command uses Spark wherever the user may mean it. With `prefer_local`, as for `fit` and for
    merely opening a model, Spark is used only for what this machine cannot do alone.
    """
    sign = sign_of_spark()
    urls = {
        name: scheme
        for name in PATH_OPTIONS
        if isinstance(path := options.get(name), str | os.PathLike)
        and (scheme := scheme_of(path)) not in (None, "file")
    }
    if options.get("master") == "none" and sign != SUBMITTED:
        return None
    if prefer_local:
        # pyarrow can open the common stores, but where Spark is set up, Spark has the credentials.
        by_spark = ("input", "model") if sign or options.get("conf") else ()
        urls = {
            name: scheme
            for name, scheme in urls.items()
            if scheme not in SCHEMES or name in by_spark
        }
    elif sign:
        return sign
    for name in ("output_tables", *(() if prefer_local else ("master", "conf"))):
        if options.get(name):
            return f"{flag(name)} is given"
    for name, value in [("engine", "spark"), ("format", "table")]:
        if options.get(name) == value:
            return f"{flag(name)} is {value}"
    return next((f"{flag(name)} is a URL" for name in urls), None)


def sign_of_spark() -> str | None:
    """Return why a bare path may mean one on a cluster's file system, if it may."""
    if is_submitted():
        return SUBMITTED
    sql = sys.modules.get("pyspark.sql")
    if sql and sql.SparkSession.getActiveSession():
        return "a session is running"
    for name in _CONFIGURATION:
        if os.environ.get(name):
            return f"{name} is set"
    package = find_spec("pyspark")
    conf = Path(package.origin).with_name("conf") if package and package.origin else None
    if conf and any(file.suffix in (".conf", ".xml", ".sh") for file in conf.glob("*")):
        return f"{conf} configures it"
    return None


def backend_for(spark: "SparkSession | None") -> "AbstractContextManager[Backend]":
    """Open the backend of a SparkSession, or for None that of this machine."""
    if spark is None:
        from ldaspark.backends.local.local_backend import local_backend

        return local_backend()
    if not hasattr(spark, "createDataFrame"):
        raise InputError(
            f"The first argument is a {type(spark).__name__}. Pass a SparkSession, or None for no Spark."
        )
    from ldaspark.backends.spark.spark_backend import spark_backend

    return spark_backend(spark)


def session_for(options: Mapping[str, object]) -> "SparkSession | None":
    """Return the session of a Python call that was given none, or None if it needs none."""
    if is_spark_frame(data := options.get("input")):
        return data.sparkSession  # type: ignore[attr-defined]
    if not reason_for_spark(options, prefer_local=True):
        return None
    from ldaspark.backends.spark.session import active

    return active()


def on_either_backend(
    options: Mapping[str, object], job: Callable[["SparkSession | None"], Result]
) -> Result:
    """Run a Python call that was given no session: on this machine, unless it turns out to need Spark."""
    try:
        return job(session_for(options))
    except NeedsSparkError:
        return job(session_for({**options, "engine": "spark"}))
