"""The Estimator: count vectors in, and then the training code that the command uses."""

import uuid
import warnings
from contextlib import ExitStack

import numpy as np
from pyspark.ml import Estimator
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from ldaspark.backends.spark.spark_backend import SparkBackend, spark_backend
from ldaspark.commands.train_on_counts import train_on_bags
from ldaspark.errors import InputError, suggestion
from ldaspark.gibbs.priors import Steer
from ldaspark.ml.features import bags_in, plain_vectors
from ldaspark.ml.model import LDAModel
from ldaspark.ml.params import SETTINGS, VARIATIONAL, LDAParams, setter
from ldaspark.settings import SamplerSettings
from ldaspark.settings.limits import MAX_WORDS
from ldaspark.storage.checkpoints import Checkpoints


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

    def __init__(self, **params: object) -> None:
        super().__init__()
        self.setParams(**params)

    def setParams(self, **params: object) -> "LDA":
        known = [param.name for param in self.params]
        for name in params.keys() - set(known):
            raise TypeError(f"LDA has no parameter {name!r}.{suggestion(name, known)}")
        return self._set(**{name: value for name, value in params.items() if value is not None})

    def _fit(self, dataset: DataFrame) -> LDAModel:
        settings, steers = self._settings()
        with spark_backend(dataset.sparkSession) as backend, ExitStack() as stack:
            name = self.getFeaturesCol()
            vectors = dataset.select(plain_vectors(dataset, name).alias("vector"))
            first = vectors.where("vector.values is not null").select("vector.size").first()
            if not first or not 0 < first[0] <= MAX_WORDS:
                raise InputError(
                    f"The dataset needs vectors, of at most {MAX_WORDS:,} words. Check featuresCol."
                )
            embeddings = self._embedding_column()
            bags = bags_in(backend, dataset, name, first[0], embeddings)
            trained = train_on_bags(
                backend,
                bags,
                first[0],
                settings,
                steers,
                self._checkpoints(backend, stack),
                bool(embeddings),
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
        if not self.isSet(self.maxIter):  # The sweeps then follow from the corpus, as the job's do.
            values["iterations"] = None
        alpha = given.get("docConcentration")
        beta = given.get("topicConcentration")
        n_topics = given["k"]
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

    def _checkpoints(self, backend: SparkBackend, stack: ExitStack) -> Checkpoints | None:
        """Keep checkpoints as MLlib does: only in the context's checkpoint folder, if it has one."""
        interval = self.getCheckpointInterval()
        root = not backend.is_connect and backend.spark.sparkContext.getCheckpointDir()
        if not root or interval < 1:
            return None
        folder = backend.locate(root) / f"ldaspark-{uuid.uuid4().hex}"
        stack.callback(folder.delete)
        return Checkpoints(folder, interval if self.isSet(self.checkpointInterval) else None)
