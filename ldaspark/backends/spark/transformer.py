"""A model that reads text, as a stage of a `pyspark.ml` Pipeline."""

from functools import partial

from pyspark.ml import Transformer
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasInputCol
from pyspark.ml.util import MLReadable, MLReader, MLWritable, MLWriter
from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType

from ldaspark.backends.spark.attaching import attached
from ldaspark.backends.spark.spark_backend import spark_backend
from ldaspark.backends.spark.stages import StageReader, StageWriter
from ldaspark.commands.attach import settings_for
from ldaspark.commands.save import save
from ldaspark.model.trained_model import TrainedModel


class TopicTransformer(Transformer, HasInputCol, MLReadable["TopicTransformer"], MLWritable):
    """The stage that `model.transformer` returns. Saved, it holds no id and no text."""

    embeddingCol: Param[str] = Param(
        Params._dummy(), "embeddingCol", "column of sentence vectors", TypeConverters.toString
    )

    def __init__(self, model: TrainedModel, **params: str) -> None:
        super().__init__()
        self._model = model
        self._set(**params)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name = self.getInputCol()
        has_tokens = name in dataset.columns and isinstance(
            dataset.schema[name].dataType, ArrayType
        )
        given = {"tokens_column" if has_tokens else "text_column": name}
        if self.isSet(self.embeddingCol):
            given["embedding_column"] = self.getOrDefault(self.embeddingCol)
        with spark_backend(dataset.sparkSession) as backend:
            return attached(backend, dataset, self._model, settings_for(self._model, given))

    def write(self) -> MLWriter:
        return StageWriter(self, partial(save, self._model, overwrite=False, documents=False))

    @classmethod
    def read(cls) -> "MLReader[TopicTransformer]":
        return StageReader(cls)
