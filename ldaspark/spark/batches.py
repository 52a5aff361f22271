"""Running numpy over a DataFrame's Arrow batches."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import StructType

from ldaspark.gibbs.shard import Documents
from ldaspark.spark.session import is_connect

Value = TypeVar("Value")


def column(name: str) -> Column:
    """A column whose name may hold dots, spaces or backticks."""
    return sql.col("`" + name.replace("`", "``") + "`")


def share(spark: SparkSession, value: Value) -> Callable[[], Value]:
    """A way for tasks to get a large value. Spark Connect has no broadcasts, so it travels whole."""
    if is_connect(spark):
        return lambda: value
    broadcast = spark.sparkContext.broadcast(value)
    return lambda: broadcast.value


def cached(frame: DataFrame, stack: ExitStack) -> DataFrame:
    stack.callback(frame.unpersist)
    return frame.persist()


def with_columns(
    frame: DataFrame,
    added: dict[str, Any],
    compute: Callable[[pa.RecordBatch], Iterable[Any]],
    dropping: Iterable[str] = (),
    rows: int = 1 << 30,
) -> DataFrame:
    """Add columns, given as name and Spark type, that are computed for up to `rows` at a time."""
    kept = [name for name in frame.columns if name not in {*dropping, *added}]
    schema = StructType([frame.schema[name] for name in kept])
    for name, kind in added.items():
        schema.add(name, kind)

    def extend(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for first in range(0, len(batch), rows):
                part = batch.slice(first, rows)
                yield pa.record_batch([*map(part.column, kept), *compute(part)], [*kept, *added])

    return frame.mapInArrow(extend, schema)


def documents_of(batch: pa.RecordBatch) -> Documents:
    return Documents.from_bytes(batch["words"].to_pylist())


def sum_arrays(
    frame: DataFrame,
    shapes: list[tuple[int, ...]],
    compute: Callable[[pa.RecordBatch], Iterable[Any]],
) -> list[NDArray[np.int64]]:
    """Sum whole-number arrays over all batches. Only the totals reach the driver."""
    ends = np.cumsum([0, *(int(np.prod(shape)) for shape in shapes)])

    def partial(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        total = np.zeros(ends[-1], np.int64)
        for batch in batches:
            total += np.concatenate([np.ravel(part) for part in compute(batch)]).astype(np.int64)
        cells = np.flatnonzero(total)
        yield pa.record_batch([cells, total[cells]], ["cell", "value"])

    sums = frame.mapInArrow(partial, "cell long, value long").groupBy("cell").sum("value")
    cells, values = np.array(sums.collect(), np.int64).reshape(-1, 2).T
    total = np.zeros(ends[-1], np.int64)
    total[cells] = values
    return [
        part.reshape(shape) for part, shape in zip(np.split(total, ends[1:]), shapes, strict=False)
    ]
