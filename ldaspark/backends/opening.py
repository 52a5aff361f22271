"""Opening: the user's data becomes a Source, which is all that the commands and steps see."""

import os
from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend
from ldaspark.execution.dataset import Dataset
from ldaspark.execution.file_sources import FileSource, MemorySource
from ldaspark.execution.source import RowFilter, Source
from ldaspark.inputs.memory import Data, is_spark_frame
from ldaspark.settings import InputSettings


def source_of(
    backend: Backend, data: Data, settings: InputSettings, embeddings: object = None
) -> Source:
    path = os.fspath(data) if isinstance(data, str | os.PathLike) else None
    if embeddings is not None and (path is not None or is_spark_frame(data)):
        raise InputError(
            "`embeddings` goes with texts in memory. For files or a DataFrame, name their column"
            " of vectors with `embedding_column`."
        )
    is_table = path is not None and settings.format == "table"
    row_filter: RowFilter | None = None
    if backend.spark_version:
        from ldaspark.backends.spark import frame_sources
        from ldaspark.backends.spark.spark_backend import SparkBackend

        assert isinstance(backend, SparkBackend)
        if source := frame_sources.source_on_spark(backend, data, settings):
            return source
        row_filter = partial(frame_sources.filter_rows, backend)
    elif is_table or is_spark_frame(data):
        raise InputError(
            "A catalog table or a DataFrame needs Spark. Pass a SparkSession in place of None."
        )
    elif settings.where:
        row_filter = _filter_rows
    return (
        MemorySource(backend, data, row_filter, embeddings)
        if path is None
        else FileSource(backend, path, row_filter)
    )


def _filter_rows(
    tables: Dataset[pa.Table], schema: pa.Schema, condition: str, all_columns: Sequence[str]
) -> Dataset[pa.Table]:
    from ldaspark.inputs.local_filter import filter_for  # whose libraries are slow to load

    return tables.map(filter_for(condition, schema, all_columns))
