"""The fitted Model, which wraps a plain TrainedModel."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.ml import Model
from pyspark.ml.functions import array_to_vector
from pyspark.ml.linalg import DenseMatrix, DenseVector
from pyspark.ml.util import (
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)
from pyspark.sql import Column, DataFrame
from pyspark.sql.pandas.functions import pandas_udf
from pyspark.sql.types import ArrayType, DoubleType, IntegerType, StructType

from ldaspark.arrays.documents import Documents
from ldaspark.backends.spark import session
from ldaspark.backends.spark.spark_backend import spark_backend
from ldaspark.backends.spark.stages import StageReader, StageWriter
from ldaspark.errors import InputError
from ldaspark.gibbs import fold_in
from ldaspark.gibbs.estimate import Estimate
from ldaspark.gibbs.evidence import Evidence
from ldaspark.gibbs.space import Space
from ldaspark.inputs.embeddings import unit_vectors
from ldaspark.metrics import perplexity
from ldaspark.ml.features import as_documents, bags_in, plain_vectors
from ldaspark.ml.params import LDAParams
from ldaspark.model.trained_model import TrainedModel
from ldaspark.model.vector_inputs import evidence_of
from ldaspark.parts import store
from ldaspark.passes.count_vectors import Bags
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import MANIFEST

_PARTICLES = 10
_VECTOR = pa.struct(
    {"size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())}
)
_TOPICS = (
    StructType()
    .add("topic", IntegerType(), nullable=False)
    .add("termIndices", ArrayType(IntegerType(), containsNull=False))
    .add("termWeights", ArrayType(DoubleType(), containsNull=False))
)


class LDAModel(Model, LDAParams, MLReadable["LDAModel"], MLWritable):
    def __init__(self, trained: TrainedModel) -> None:
        super().__init__()
        self._trained = trained

    def isDistributed(self) -> bool:
        return False

    def toLocal(self) -> "LDAModel":
        return self

    def vocabSize(self) -> int:
        return len(self._trained.vocabulary)

    def topicsMatrix(self) -> DenseMatrix:
        """Return the vocabSize x k matrix. Each column sums to 1, where MLlib's are not normalised."""
        return DenseMatrix(
            self.vocabSize(), self._trained.n_topics, self._trained.topic_word.ravel()
        )

    def estimatedDocConcentration(self) -> DenseVector:
        return DenseVector(self._trained.mean_alpha)

    def describeTopics(self, maxTermsPerTopic: int = 10) -> DataFrame:
        words, weights = self._trained.ranked(maxTermsPerTopic)
        rows = zip(range(len(words)), words.tolist(), weights.tolist(), strict=True)
        return session.active().createDataFrame(list(rows), _TOPICS).coalesce(1)

    def logLikelihood(self, dataset: DataFrame) -> float:
        """Return the left-to-right estimate of log P(documents | φ, α), where MLlib gives a lower bound."""
        return self._scored(dataset)[1]

    def logPerplexity(self, dataset: DataFrame) -> float:
        tokens, nats = self._scored(dataset)
        return -nats / tokens if tokens else float("nan")

    def _scored(self, dataset: DataFrame) -> tuple[int, float]:
        with spark_backend(dataset.sparkSession) as backend:
            bags = bags_in(
                backend, dataset, self.getFeaturesCol(), self.vocabSize(), self._vectors()
            )
            shared = backend.broadcast((self._trained.estimate, self._trained.space))
            tallies = bags.map(lambda each: _in_order(*shared(), each))
            tokens, micronats = (np.zeros(2, np.int64) + tallies.reduce(sum)).tolist()  # type: ignore[arg-type]
        return tokens, micronats / 1e6

    def trainingLogLikelihood(self) -> float:
        """Return log P(words, topics | priors) of the last sample, or NaN if it was not recorded."""
        manifest = self._trained.metadata
        per_token = manifest.measures.log_likelihood
        return float("nan") if per_token is None else per_token * manifest.corpus.tokens

    def logPrior(self) -> float:
        """Return log P(φ | β), up to a constant. The mixtures are integrated out, so they add nothing."""
        return perplexity.log_prior(self._trained)

    def getCheckpointFiles(self) -> list[str]:
        """Return no files: the model does not depend on its checkpoints, which `fit` has removed."""
        return []

    def _transform(self, dataset: DataFrame) -> DataFrame:
        output = self.getTopicDistributionCol()
        if output in dataset.columns:
            raise InputError(f"The column {output!r} already exists. Set topicDistributionCol.")
        with spark_backend(dataset.sparkSession) as backend:
            shared = backend.broadcast((self._trained.estimate, self._trained.space), self._digest)
            n_words = self.vocabSize()
        columns = [plain_vectors(dataset, self.getFeaturesCol())]
        if name := self._vectors():
            columns.append(plain_vectors(dataset, name, "embeddingCol"))

        def scored(
            score: Callable[[Estimate, Documents, Evidence | None], NDArray[np.float64]],
        ) -> Column:
            """Score one column, so that the other columns never leave the JVM."""

            def rows(counts: pd.DataFrame, *embeddings: pd.DataFrame) -> pd.Series:
                estimate, space = shared()
                evidence = evidence_of(
                    space, unit_vectors(_as_arrow(*embeddings)) if space else None
                )
                documents = as_documents(_as_arrow(counts), n_words)
                return pd.Series(list(score(estimate, documents, evidence)))

            return pandas_udf(rows, "array<double>")(*columns)  # type: ignore[call-overload]

        dataset = dataset.withColumn(output, array_to_vector(scored(_mixtures)))
        if self.isSet(self.heldOutCol):
            dataset = dataset.withColumn(self.getHeldOutCol(), scored(_completions))
        return dataset

    def _vectors(self) -> str | None:
        """Return the column of sentence vectors, if the model was trained with any."""
        if self._trained.space and not self._embedding_column():
            raise InputError("The model was trained with sentence vectors. Set embeddingCol.")
        return self._embedding_column() if self._trained.space else None

    def write(self) -> MLWriter:
        return StageWriter(self, self._write_model)

    @classmethod
    def read(cls) -> "MLReader[LDAModel]":
        return StageReader(cls)

    def _write_model(self, folder: Location) -> None:
        (folder / MANIFEST).write_json(store.write(self._trained, folder).as_json())

    @cached_property
    def _digest(self) -> str:
        return store.digest(self._trained)


def _as_arrow(vectors: pd.DataFrame) -> pa.StructArray:
    parts = [pa.array(vectors[field.name], field.type) for field in _VECTOR]
    return pa.StructArray.from_arrays(parts, fields=list(_VECTOR))


def _mixtures(
    estimate: Estimate, documents: Documents, evidence: Evidence | None
) -> NDArray[np.float64]:
    """Return each document's mixture. An empty document with no vector gets zeros, as in MLlib."""
    has_topics = fold_in.can_be_scored(documents, evidence)
    return np.where(has_topics[:, None], fold_in.mixtures(estimate, documents, evidence), 0.0)


def _completions(
    estimate: Estimate, documents: Documents, evidence: Evidence | None
) -> NDArray[np.float64]:
    logs = perplexity.completion_logs(estimate, documents.scrambled(), evidence)
    return np.column_stack([documents.lengths // 2, logs])


def _in_order(estimate: Estimate, space: Space | None, bags: Bags) -> NDArray[np.int64]:
    evidence = evidence_of(space, bags.vectors)
    return perplexity.left_to_right(estimate, bags.documents.scrambled(), _PARTICLES, evidence)
