"""The Estimator: count vectors in, and then the training code that the command uses."""

import uuid
import warnings
from contextlib import ExitStack
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.ml import Estimator
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import BinaryType

from ldaspark.errors import InputError, suggestion
from ldaspark.gibbs import schedule
from ldaspark.gibbs.loop import Sampler
from ldaspark.gibbs.priors import Steer, unit_priors
from ldaspark.ml.model import LDAModel
from ldaspark.ml.params import SETTINGS, VARIATIONAL, LDAParams, setter
from ldaspark.ml.vectors import as_documents, plain_vectors
from ldaspark.model.topic_model import TopicModel
from ldaspark.settings import MAX_WORDS, SamplerSettings
from ldaspark.spark import resources, sharding
from ldaspark.spark.batches import cached, documents_of, sum_arrays, with_columns
from ldaspark.spark.checkpoints import Checkpoints
from ldaspark.spark.failures import explained
from ldaspark.spark.fitting import Fit
from ldaspark.spark.hadoop import place
from ldaspark.spark.rows import EMPTY, OK
from ldaspark.spark.session import require_classic
from ldaspark.text.rules import TextRules


class LDA(Estimator[LDAModel], LDAParams, DefaultParamsReadable["LDA"], DefaultParamsWritable):
    """LDA by Gibbs sampling, with the interface of `pyspark.ml.clustering.LDA`."""

    setK = setter("k")
    setMaxIter = setter("maxIter")
    setCheckpointInterval = setter("checkpointInterval")
    setDocConcentration = setter("docConcentration")
    setTopicConcentration = setter("topicConcentration")
    setOptimizeDocConcentration = setter("optimizeDocConcentration")
    setOptimizer = setter("optimizer")
    setLearningOffset = setter("learningOffset")
    setLearningDecay = setter("learningDecay")
    setSubsamplingRate = setter("subsamplingRate")
    setKeepLastCheckpoint = setter("keepLastCheckpoint")

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)

    def setParams(self, **params: Any) -> "LDA":
        known = [param.name for param in self.params]
        for name in params.keys() - set(known):
            raise TypeError(f"LDA has no parameter {name!r}.{suggestion(name, known)}")
        return self._set(**{name: value for name, value in params.items() if value is not None})

    def _fit(self, dataset: DataFrame) -> LDAModel:
        spark = dataset.sparkSession
        require_classic(spark)
        settings, steers = self._settings()
        with explained(), ExitStack() as stack:
            encoded, counts = self._encoded(dataset, stack)
            sharded = sharding.assign(encoded, settings.shards)
            plan, unit = schedule.plan(settings, schedule.COLD), unit_priors(steers, len(counts))
            sampler = Sampler(settings, plan, unit, len(counts), sharded.n_tokens)
            layout = resources.lay_out(spark, counts, settings.topics, sharded.n_shards)
            resources.check(spark, layout, settings.engine == "threads")
            fit = Fit(sharded, sampler, layout, self._checkpoints(dataset, stack))
            estimate = fit.run(lambda state, _: sampler.estimate(state))
        ids, words = list(range(settings.topics)), [str(word) for word in range(len(counts))]
        corpus = {"documents": sharded.n_docs, "tokens": sharded.n_tokens}
        names, rules = [str(topic) for topic in ids], TextRules(as_given=True)
        trained = TopicModel(
            words, counts, rules, estimate, ids, names, [None] * len(ids), {"corpus": corpus}
        )
        return self._copyValues(LDAModel(trained)._resetUid(self.uid))

    def _settings(self) -> tuple[SamplerSettings, list[Steer]]:
        if ignored := [name for name in VARIATIONAL if self.isSet(self.getParam(name))]:
            warnings.warn(
                f"{', '.join(ignored)}: ignored, as ldaspark samples and has no variational optimiser.",
                stacklevel=4,
            )
        given = {param.name: value for param, value in self.extractParamMap().items()}
        values = {setting: given.get(name) for name, setting in SETTINGS.items()}
        alpha, beta, n_topics = (
            given.get("docConcentration"),
            given.get("topicConcentration"),
            given["k"],
        )
        if alpha and (len(alpha) not in (1, n_topics) or min(alpha) <= 0):
            raise InputError(
                f"docConcentration needs one positive value, or k = {n_topics} of them."
            )
        if alpha or beta is not None:
            values |= {"priors": "fixed", "alpha": alpha and float(np.mean(alpha)), "beta": beta}
        elif not given["optimizeDocConcentration"]:
            values["priors"] = values["priors"] or "annealed"
        try:
            settings = SamplerSettings.of(values | {"seed": given["seed"] % 2**64})
        except InputError as error:
            raise InputError(
                str(error).replace("--topics", "k").replace("--iterations", "maxIter")
            ) from None
        return settings, [
            Steer(proportion) for proportion in np.broadcast_to(alpha or 1.0, n_topics)
        ]

    def _encoded(self, dataset: DataFrame, stack: ExitStack) -> tuple[DataFrame, NDArray[np.int64]]:
        """The rows as `sharding.assign` takes them, and each word's count."""
        vectors = dataset.select(plain_vectors(dataset, self.getFeaturesCol()).alias("vector"))
        first = vectors.where("vector.values is not null").select("vector.size").first()
        if not first or not 0 < first[0] <= MAX_WORDS:
            raise InputError(
                f"The dataset needs vectors, of at most {MAX_WORDS:,} words. Check featuresCol."
            )
        n_words = first[0]

        def as_bytes(batch: pa.RecordBatch) -> list[pa.Array]:
            starts, words = as_documents(batch["vector"], n_words)
            return [pa.array([words[a:b].tobytes() for a, b in pairwise(starts)], pa.binary())]

        n_tokens = sql.shiftright(sql.length("words"), 2)
        columns = {
            "doc_id": sql.lit(0),
            "key": sql.xxhash64("words"),
            "n_tokens": n_tokens,
            "status": sql.when(n_tokens > 0, OK).otherwise(EMPTY),
            "held_out": sql.lit(False),
        }
        frame = cached(
            with_columns(vectors, {"words": BinaryType()}, as_bytes, ["vector"]).withColumns(
                columns
            ),
            stack,
        )
        (counts,) = sum_arrays(
            frame,
            [(n_words,)],
            lambda batch: [np.bincount(documents_of(batch).words, minlength=n_words)],
        )
        return frame, counts

    def _checkpoints(self, dataset: DataFrame, stack: ExitStack) -> Checkpoints | None:
        """As in MLlib: only in the context's checkpoint folder, if it has one."""
        spark, interval = dataset.sparkSession, self.getCheckpointInterval()
        root = spark.sparkContext.getCheckpointDir()
        if not root or interval < 1:
            return None
        folder = place(spark, root) / f"ldaspark-{uuid.uuid4().hex}"
        stack.callback(folder.delete)
        return Checkpoints(
            spark, folder, {}, interval if self.isSet(self.checkpointInterval) else None
        )
