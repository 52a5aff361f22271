"""A job's tables in the session's catalog, each with a partition for every run."""

import logging
import re
from collections.abc import Mapping

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from ldaspark.backends.spark.frames import column
from ldaspark.errors import InputError
from ldaspark.execution.catalog import Run
from ldaspark.parts.inventory import CATALOG_TABLES

log = logging.getLogger(__name__)

_RUNS = "runs"
_NAMES = "names"
_OURS = "run", "model_id"
_NOT_IN_A_NAME = r"[ ,;:{}()\n\t=]"  # of a column, for Delta or Hive


class SparkCatalog:
    def __init__(self, spark: SparkSession, prefix: str) -> None:
        self._spark = spark
        self._prefix = prefix

    def check(self, kind: str) -> None:
        self._create_database()
        for table in filter(self._exists, [_RUNS, _NAMES, *CATALOG_TABLES]):
            if not set(_OURS) <= set(self._read(table).columns):
                raise InputError(
                    f"The table {self._prefix}_{table} exists and is not ldaspark's. Choose another"
                    " prefix for --output-tables."
                )
        if self._exists(_RUNS) and self._read(_RUNS).where(sql.col("kind") != kind).take(1):
            raise InputError(
                f"A model and scores cannot share the prefix {self._prefix}, since both have"
                " doc_topics. Choose another for --output-tables."
            )

    def publish(self, run: Run, tables: Mapping[str, DataFrame]) -> None:
        """The run's row goes first and comes back last, so only whole runs are ever listed."""
        listed = self._spark.range(1).select(
            sql.lit(run.kind).alias("kind"),
            sql.lit(run.finished).cast("timestamp").alias("finished"),
            sql.lit(run.output).alias("output"),
        )
        frames = {**tables, _RUNS: listed}
        frames = {table: _labelled(frame, run) for table, frame in frames.items()}
        for table, frame in frames.items():
            self._make_room(table, frame)
        for table in [_RUNS, *filter(self._exists, sorted(set(CATALOG_TABLES) - frames.keys()))]:
            self._replace(table, run.run, self._spark.range(0).select())
        for table, frame in frames.items():
            self._replace(table, run.run, frame)
        log.info("The tables are in the catalog as %s_*, with run = %r.", self._prefix, run.run)

    def set_names(self, rows: DataFrame) -> None:
        if self._exists(_NAMES):
            rows.write.insertInto(self._name(_NAMES), overwrite=True)
        else:
            self._create(_NAMES, rows)

    def _name(self, table: str) -> str:
        return _quoted(f"{self._prefix}_{table}")

    def _exists(self, table: str) -> bool:
        return self._spark.catalog.tableExists(self._name(table))

    def _read(self, table: str) -> DataFrame:
        return self._spark.table(self._name(table))

    def _create_database(self) -> None:
        database = self._prefix.rpartition(".")[0]
        try:
            if not self._spark.catalog.databaseExists(_quoted(database)):
                self._spark.sql(f"CREATE DATABASE IF NOT EXISTS {_quoted(database)}")
        except AnalysisException as error:
            raise InputError(
                f"--output-tables: the database {database} cannot be used"
                f" ({str(error).splitlines()[0][:200]}). Check the name of its catalog."
            ) from None

    def _create(self, table: str, rows: DataFrame, *partitions: str) -> None:
        """Create a table in its catalog's default format. Only the session's own takes Spark's."""
        parts = self._prefix.split(".")
        catalog = parts[0] if len(parts) > 2 else self._spark.catalog.currentCatalog()
        if catalog == "spark_catalog":
            rows.write.saveAsTable(self._name(table), partitionBy=list(partitions) or None)
            return
        writer = rows.writeTo(self._name(table))
        (writer.partitionedBy(*map(sql.col, partitions)) if partitions else writer).create()

    def _make_room(self, table: str, frame: DataFrame) -> None:
        """Create the table, or add the columns that it lacks."""
        if not self._exists(table):
            self._create(table, frame.limit(0), "run")
            return
        stored = {name.lower(): kind for name, kind in self._read(table).dtypes}
        for name, kind in frame.dtypes:
            if _widened(stored.get(name.lower(), kind)) != _widened(kind):
                raise InputError(
                    f"The column {name} of {self._prefix}_{table} holds {stored[name.lower()]}, and"
                    f" this run's holds {kind}. Cast the input's column, or choose another prefix."
                )
        new = [
            f"`{name.replace('`', '``')}` {kind}"
            for name, kind in frame.dtypes
            if name.lower() not in stored
        ]
        if new:
            self._spark.sql(f"ALTER TABLE {self._name(table)} ADD COLUMNS ({', '.join(new)})")

    def _replace(self, table: str, run: str, frame: DataFrame) -> None:
        """Replace one partition, which Iceberg and Delta do in a single commit."""
        given = set(map(str.lower, frame.columns))
        values = [
            column(field.name)
            if field.name.lower() in given
            else sql.lit(None).cast(field.dataType)
            for field in self._read(table).schema
            if field.name != "run"
        ]
        self._spark.sql(
            f"INSERT OVERWRITE TABLE {self._name(table)} PARTITION (run = {_literal(run)})"
            " SELECT * FROM {rows}",
            rows=frame.select(*values),
        )


def _labelled(frame: DataFrame, run: Run) -> DataFrame:
    """Add `model_id` and `run`. The input's own columns of those names give way."""
    has_our_id = run.kind == "scores" and "ldaspark_model_id" not in frame.columns
    kept = {
        name: f"input_{name}" if name.lower() in _OURS else re.sub(_NOT_IN_A_NAME, "_", name)
        for name in frame.columns
        if name != ("model_id" if has_our_id else "ldaspark_model_id")
    }
    return frame.select(
        *(column(old).alias(new) for old, new in kept.items()),
        sql.lit(run.model_id).alias("model_id"),
        sql.lit(run.run).alias("run"),
    )


def _widened(kind: str) -> str:
    """Return a type as Iceberg stores it, which has no integers under 32 bits."""
    return re.sub(r"\b(tiny|small)int\b", "int", kind)


def _quoted(name: str) -> str:
    return ".".join(f"`{part}`" for part in name.split("."))


def _literal(text: str) -> str:
    """Write a SQL string. PARTITION takes no parameter, so each character is given by its number."""
    units = text.encode("utf-16-be").hex(" ", 2).split()
    return "'" + "".join(f"\\u{unit}" for unit in units) + "'"
