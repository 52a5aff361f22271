"""Finding on the driver what spark-submit's --files and --archives have shipped."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from pyspark import SparkFiles
from pyspark.sql import SparkSession

from ldaspark.backends.spark import hadoop
from ldaspark.backends.spark.resources import setting

_PROPERTIES = "spark.files", "spark.archives", "spark.yarn.dist.files", "spark.yarn.dist.archives"


def find(spark: SparkSession, path: str, stack: ExitStack) -> Path | None:
    """Return the local copy of a path that starts with the name of a shipped file or archive."""
    name, *below = PurePosixPath(path).parts or ("",)
    for key in _PROPERTIES:
        for entry in filter(None, setting(spark, key, "").split(",")):
            uri, _, alias = map(unquote, entry.partition("#"))
            if name == (alias or PurePosixPath(uri).name):
                is_archive = key.endswith("archives")
                found = _put_by_spark(spark, name) or _fetched(spark, uri, is_archive, stack)
                return found.joinpath(*below)
    return None


def _put_by_spark(spark: SparkSession, name: str) -> Path | None:
    is_in_a_container = setting(spark, "spark.submit.deployMode", "client") == "cluster"
    places = [Path(SparkFiles.get(name)), *[Path(name)] * is_in_a_container]
    return next(filter(Path.exists, places), None)


def _fetched(spark: SparkSession, uri: str, is_archive: bool, stack: ExitStack) -> Path:
    """Fetch what YARN's client mode gives to the executors alone."""
    source = hadoop.locate(spark, uri)
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), source.name)
    copy.write_bytes(source.read())
    if not is_archive:
        return copy
    shutil.unpack_archive(copy, copy.parent / "unpacked")
    return copy.parent / "unpacked"
