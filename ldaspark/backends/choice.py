"""Which backend a job gets. Nothing here loads pyspark unless it is Spark."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldaspark.errors import InputError, file_errors
from ldaspark.storage.cloud import SCHEMES, direct_location
from ldaspark.storage.location import Location, scheme_of

if TYPE_CHECKING:
    from ldaspark.execution.backend import Backend

_CONFIGURATION = (
    *("SPARK_REMOTE", "SPARK_CONF_DIR", "SPARK_HOME", "PYSPARK_SUBMIT_ARGS", "MASTER"),
    *("HADOOP_CONF_DIR", "YARN_CONF_DIR", "HADOOP_HOME", "DATABRICKS_RUNTIME_VERSION"),
)


def backend_for(spark: Any) -> "AbstractContextManager[Backend]":
    if spark is None:
        from ldaspark.backends.local.backend import local_backend

        return local_backend()
    if not hasattr(spark, "createDataFrame"):
        raise InputError(
            f"The first argument is a {type(spark).__name__}. Pass a SparkSession, or None for no Spark."
        )
    from ldaspark.backends.spark.backend import spark_backend

    return spark_backend(spark)


def running_session() -> Any:
    """The SparkSession that this process already has, if any."""
    sessions = sys.modules.get("pyspark.sql")
    return sessions and sessions.SparkSession.getActiveSession()


def sign_of_spark() -> str | None:
    """Why a bare path may mean one on a cluster's file system."""
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return "spark-submit started this"
    if running_session():
        return "a session is running"
    for name in _CONFIGURATION:
        if os.environ.get(name):
            return f"{name} is set"
    package = find_spec("pyspark")
    conf = Path(package.origin).with_name("conf") if package and package.origin else None
    return (
        f"{conf} configures it"
        if conf and any(file.suffix in (".conf", ".xml", ".sh") for file in conf.glob("*"))
        else None
    )


def needs_hadoop(path: str | os.PathLike[str]) -> bool:
    """For reading a model, which pyarrow can do on the common object stores."""
    scheme = scheme_of(path)
    return scheme not in (None, "file") and (scheme not in SCHEMES or bool(sign_of_spark()))


@contextmanager
def located(path: str | os.PathLike[str]) -> Iterator[Location]:
    if not needs_hadoop(path):
        with file_errors():
            yield direct_location(path)
        return
    from ldaspark.backends.spark.session import active

    with backend_for(active()) as backend:
        yield backend.locate(path)
