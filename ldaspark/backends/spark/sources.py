"""The sources that only Spark has, DataFrames and catalog tables, and its filter for the others."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from ldaspark.backends.spark import frames, where
from ldaspark.backends.spark.backend import SparkBackend
from ldaspark.errors import InputError
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.source import Relation
from ldaspark.inputs.records import FILE, OFFSET, ORIGIN
from ldaspark.settings import InputSettings


class FrameSource:
    def __init__(self, backend: SparkBackend, frame: DataFrame) -> None:
        if frame.isStreaming:
            raise InputError(
                "A stream can only be scored, by `infer` with no output. Use writeStream on its result."
            )
        self._backend = backend
        self._frame = frame

    @classmethod
    def of_table(cls, backend: SparkBackend, name: str) -> "FrameSource":
        try:
            frame = backend.spark.table(name)
            _ = frame.schema  # Spark Connect looks only now
        except (AnalysisException, ParseException):
            raise InputError(
                f"The catalog has no table {name!r}. Check the name; a Hive metastore needs"
                " spark.sql.catalogImplementation=hive."
            ) from None
        return cls(backend, frame)

    def addresses(self) -> list[str]:
        return [] if self._backend.is_connect else list(map(unquote, self._frame.inputFiles()))

    def open(self, settings: InputSettings) -> Relation:
        # The filter goes first: Spark would not push it below the partition id.
        frame = where.filtered(self._frame, settings.where)
        origin = {FILE: sql.lit(""), OFFSET: sql.spark_partition_id().cast("long")}
        read = partial(frames.read, self._backend.datasets, frame.withColumns(origin))
        return Relation(frames.schema_of(frame), read)


def filter_rows(
    backend: SparkBackend,
    tables: Dataset[pa.Table],
    schema: pa.Schema,
    condition: str,
    all_columns: Sequence[str],
) -> Dataset[pa.Table]:
    """Keep the rows that meet a condition, which Spark itself evaluates."""
    frame = frames.to_frame(tables, pa.schema([*schema, *ORIGIN]))
    texts = [field.name for field in schema if field.type == pa.string()]
    return frames.read(
        backend.datasets, where.filtered(frame, condition, all_columns, texts), schema
    )
