"""Catalog tables and Delta folders, each read by Spark at one snapshot."""

import os
import re
from collections.abc import Callable

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame, SparkSession

from ldaspark.backends.spark.failures import SPARK_ERRORS, cause
from ldaspark.errors import InputError
from ldaspark.storage.snapshots import Snapshot

# An Iceberg name that already says which state of the table it means.
_REFERENCE = re.compile(r".*\.`?(branch|tag|snapshot_id|at_timestamp)_[^.]*")


def has_delta(spark: SparkSession) -> bool:
    extensions = spark.conf.get("spark.sql.extensions", "") or ""
    return "DeltaSparkSessionExtension" in extensions or "DATABRICKS_RUNTIME_VERSION" in os.environ


def table(
    spark: SparkSession, name: str, resumed: Snapshot | None
) -> tuple[DataFrame, Snapshot | None]:
    try:
        frame = spark.table(name)
        _ = frame.schema  # Spark Connect looks only now
    except (AnalysisException, ParseException):
        raise InputError(
            f"The catalog has no table {name!r}. Check the name; a Hive metastore needs"
            " spark.sql.catalogImplementation=hive."
        ) from None
    if (current := _current(spark, name)) is None:
        return frame, None
    pinned, snapshot = _pinned(
        Snapshot(name, current),
        resumed,
        lambda at: spark.sql(f"SELECT * FROM {name} VERSION AS OF {at}"),
    )
    # Iceberg gives a snapshot the columns that it was written with, and a rename makes no snapshot.
    is_renamed = snapshot.id == current and pinned.columns != frame.columns
    return frame if is_renamed else pinned, snapshot


def delta_folder(
    spark: SparkSession, uri: str, resumed: Snapshot | None
) -> tuple[DataFrame, Snapshot]:
    current = _delta_version(spark, f"delta.`{uri.replace('`', '``')}`")
    return _pinned(
        Snapshot(uri, current), resumed, lambda at: spark.read.load(uri, "delta", versionAsOf=at)
    )


def _pinned(
    current: Snapshot, resumed: Snapshot | None, read: Callable[[int], DataFrame]
) -> tuple[DataFrame, Snapshot]:
    snapshot = current.unless(resumed)
    try:
        frame = read(snapshot.id)
        _ = frame.schema
    except SPARK_ERRORS as error:
        if snapshot == current:
            raise
        raise InputError(
            f"The unfinished run read snapshot {snapshot.id} of {snapshot.table}, which is gone"
            f" ({cause(error)}). Add --overwrite to start afresh."
        ) from None
    return frame, snapshot


def _current(spark: SparkSession, name: str) -> int | None:
    """Return a table's snapshot, or None for a view or a format that has none."""
    if _REFERENCE.fullmatch(name) or spark.conf.get("spark.wap.branch", ""):
        return None
    described = {row[0]: row[1] for row in spark.sql(f"DESCRIBE TABLE EXTENDED {name}").collect()}
    provider = str(described.get("Provider")).lower()
    if provider == "delta":
        return _delta_version(spark, name)
    if provider != "iceberg":
        return None
    properties = {row[0]: row[1] for row in spark.sql(f"SHOW TBLPROPERTIES {name}").collect()}
    found = properties.get("current-snapshot-id", "none")
    return None if found == "none" else int(found)


def _delta_version(spark: SparkSession, name: str) -> int:
    return int(spark.sql(f"DESCRIBE HISTORY {name} LIMIT 1").collect()[0]["version"])
