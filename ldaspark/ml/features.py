"""Count vectors as word ids."""

import numpy as np
import pyarrow as pa
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import ArrayType

from ldaspark.arrays.documents import Documents
from ldaspark.arrays.offsets import starts_of
from ldaspark.backends.spark.frames import column
from ldaspark.backends.spark.spark_backend import SparkBackend
from ldaspark.corpus.encoding import from_counts
from ldaspark.errors import InputError
from ldaspark.execution.dataset import Dataset
from ldaspark.inputs.embeddings import unit_vectors
from ldaspark.passes.count_vectors import Bags


def plain_vectors(frame: DataFrame, name: str, param: str = "featuresCol") -> Column:
    """Return a column of vectors as `size`, `indices` (null if dense) and `values`, for Arrow."""
    if name not in frame.columns:
        raise InputError(f"There is no column {name!r} among {frame.columns}. Set {param}.")
    kind = frame.schema[name].dataType
    if isinstance(kind, ArrayType) and kind.elementType.typeName() in ("double", "float"):
        values = column(name).cast("array<double>")
        indices = sql.lit(None).cast("array<int>")
        return sql.struct(
            sql.size(values).alias("size"), indices.alias("indices"), values.alias("values")
        )
    if not isinstance(kind, VectorUDT) and param != "featuresCol":
        raise InputError(f"{name!r} holds {kind.simpleString()}, not vectors. Set {param}.")
    if not isinstance(kind, VectorUDT):
        raise InputError(
            f"{name!r} holds {kind.simpleString()}, not count vectors. Use CountVectorizer."
        )
    parts = sql.unwrap_udt(column(name))
    size = sql.coalesce(parts["size"], sql.size(parts["values"]))
    return sql.struct(
        size.alias("size"), parts["indices"].alias("indices"), parts["values"].alias("values")
    )


def bags_in(
    backend: SparkBackend, frame: DataFrame, name: str, n_words: int, embeddings: str | None
) -> Dataset[Bags]:
    columns = [plain_vectors(frame, name).alias("counts")]
    if embeddings:
        columns.append(plain_vectors(frame, embeddings, "embeddingCol").alias("embedding"))

    def bags_of(batch: pa.RecordBatch) -> Bags:
        vectors = unit_vectors(batch["embedding"]) if embeddings else None
        return Bags(as_documents(batch["counts"], n_words), vectors)

    return backend.datasets.of_frame(frame.select(*columns), lambda batches: map(bags_of, batches))


def as_documents(vectors: pa.StructArray, n_words: int) -> Documents:
    """Turn the result of `plain_vectors` into documents. A null vector is an empty document."""
    size, indices, values = vectors.flatten()
    lengths = values.value_lengths().fill_null(0).to_numpy()
    counts = values.flatten().to_numpy(zero_copy_only=False)
    cell_starts = starts_of(lengths)
    if len(wrong := np.setdiff1d(size.filter(values.is_valid()).to_numpy(), [n_words])):
        raise InputError(
            f"A vector has size {wrong[0]}, not {n_words}. Use one vectoriser throughout."
        )
    words = np.arange(len(counts)) - np.repeat(cell_starts[:-1], lengths)
    words[np.repeat(indices.is_valid().to_numpy(zero_copy_only=False), lengths)] = indices.flatten()
    return from_counts(cell_starts, words, counts)
