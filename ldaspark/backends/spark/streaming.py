"""Scoring a Structured Streaming DataFrame."""

from pyspark.sql import DataFrame

from ldaspark.backends.spark import frames, where
from ldaspark.commands.infer_lazily import scorer_for
from ldaspark.execution.backend import Backend
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import InferSettings


def scores(
    backend: Backend, stream: DataFrame, model: TrainedModel, settings: InferSettings
) -> DataFrame:
    """Score a streaming DataFrame. Its rows cannot be numbered, so without ids `doc_id` is null."""
    stream = where.filtered(stream, settings.where)
    scorer = scorer_for(backend, frames.schema_of(stream), model, settings)
    read = scorer.columns.schema
    return frames.mapped(
        frames.narrowed(stream, read),
        lambda batches: scorer.of_tables(frames.tables_of(read, batches)),
        scorer.table(model).schema(),
    )
