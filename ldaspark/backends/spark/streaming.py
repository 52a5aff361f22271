"""Scoring a Structured Streaming DataFrame."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame

from ldaspark.backends.spark import frames, where
from ldaspark.commands import infer
from ldaspark.corpus.columns import choose
from ldaspark.corpus.tokenising import Tokenising
from ldaspark.execution.backend import Backend
from ldaspark.inputs import columnar
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import InferSettings
from ldaspark.steps.embed import embedder_of


def scores(
    backend: Backend, stream: DataFrame, model: TrainedModel, settings: InferSettings
) -> DataFrame:
    """Score a streaming DataFrame. Its rows cannot be numbered, so without ids `doc_id` is null."""
    stream = where.filtered(stream, settings.where)
    embedder = embedder_of(backend, model, settings)
    columns = choose(frames.schema_of(stream), settings)._replace(carries_text=bool(embedder))
    tokenise = Tokenising(columns, model.rules, settings.encoding, typed_in=False).tokenise
    score, schema = infer.row_scorer(backend, columns, model, settings, embedder)

    def step(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
        tables = (
            columnar.with_origin(table, "", 0)
            for table in frames.tables_of(columns.schema, batches)
        )
        return score(map(tokenise, enumerate(tables)))

    return frames.mapped(frames.narrowed(stream, columns.schema), step, schema)
