"""Between DataFrames and Arrow tables."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_type

from ldaspark.inputs import columnar
from ldaspark.parts import Parts
from ldaspark.spark.parts import SparkParts, unpickled


def column(name: str) -> Column:
    """A column whose name may hold dots, spaces or backticks."""
    return sql.col("`" + name.replace("`", "``") + "`")


def schema_of(frame: DataFrame, zone: str | None = None) -> pa.Schema:
    """The columns that Arrow can carry. Instants are in the session's time zone, unless another is given."""
    fields = []
    for field in frame.schema:
        with suppress(PySparkException, TypeError):
            is_text = field.dataType.typeName() in ("char", "varchar")
            fields.append(
                pa.field(field.name, pa.string() if is_text else to_arrow_type(field.dataType))
            )
    return columnar.with_nested(
        fields, zone or frame.sparkSession.conf.get("spark.sql.session.timeZone")
    )


def mapped(
    frame: DataFrame,
    step: Callable[[Iterable[pa.RecordBatch]], Iterable[pa.Table]],
    schema: pa.Schema,
) -> DataFrame:
    """`mapInArrow`, for columns of any names."""
    names = [f"c{number}" for number in range(len(schema))]
    plain = pa.schema(zip(names, schema.types, strict=True))

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for table in step(batches):
            yield from table.select(schema.names).rename_columns(names).to_batches()

    return frame.mapInArrow(run, from_arrow_schema(plain, prefer_timestamp_ntz=True)).toDF(
        *schema.names
    )


def to_frame(tables: Parts[Any], schema: pa.Schema) -> DataFrame:
    assert isinstance(tables, SparkParts)
    return mapped(tables.pickles(), unpickled, schema)


def narrowed(frame: DataFrame, schema: pa.Schema) -> DataFrame:
    """Only the columns that hold these."""
    return frame.select(*map(column, columnar.outer_names(schema.names, frame.columns)))


def tables_of(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    return (
        columnar.selected(part, schema) for batch in batches for part in columnar.batches_of(batch)
    )
