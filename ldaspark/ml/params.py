"""MLlib's parameters under MLlib's names, and ours beside them."""

from collections.abc import Callable
from typing import Any

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasCheckpointInterval, HasFeaturesCol, HasMaxIter, HasSeed

from ldaspark.settings import SamplerSettings

# Accepted and ignored, with MLlib's defaults.
VARIATIONAL = {
    "optimizer": "online",
    "learningOffset": 1024.0,
    "learningDecay": 0.51,
    "subsamplingRate": 0.05,
    "keepLastCheckpoint": True,
}
# Parameters that are sampler settings under another name.
SETTINGS = {
    "k": "topics",
    "maxIter": "iterations",
    "startTemperature": "start_temperature",
    "endTemperature": "end_temperature",
    "samples": "samples",
    "priors": "priors",
    "init": "init",
    "shards": "shards",
    "engine": "engine",
}


def _param(name: str, convert: Callable[[object], object], doc: str = "") -> Param[Any]:
    if name in VARIATIONAL:
        doc = "ignored: only a variational optimiser has it"
    doc = doc or str(SamplerSettings.model_fields[SETTINGS[name]].description)
    return Param(Params._dummy(), name, doc, convert)


def getter(name: str) -> Callable[[Params], Any]:
    return lambda self: self.getOrDefault(name)


def setter(name: str) -> Callable[[Params, object], Params]:
    return lambda self, value: self._set(**{name: value})


class HasHeldOutCol(Params):
    heldOutCol = _param(
        "heldOutCol",
        TypeConverters.toString,
        "column of [tokens scored, their log-likelihood] by document completion, for LDAEvaluator",
    )
    getHeldOutCol = getter("heldOutCol")
    setHeldOutCol = setter("heldOutCol")


class LDAParams(HasHeldOutCol, HasMaxIter, HasFeaturesCol, HasSeed, HasCheckpointInterval):
    k = _param("k", TypeConverters.toInt)
    topicDistributionCol = _param("topicDistributionCol", TypeConverters.toString, "output column")
    docConcentration = _param("docConcentration", TypeConverters.toListFloat, "α: one value, or k")
    topicConcentration = _param("topicConcentration", TypeConverters.toFloat, "β")
    optimizeDocConcentration = _param(
        "optimizeDocConcentration", TypeConverters.toBoolean, "learn the priors, if none is given"
    )
    embeddingCol = _param("embeddingCol", TypeConverters.toString, "column of sentence vectors")
    optimizer = _param("optimizer", TypeConverters.toString)
    learningOffset = _param("learningOffset", TypeConverters.toFloat)
    learningDecay = _param("learningDecay", TypeConverters.toFloat)
    subsamplingRate = _param("subsamplingRate", TypeConverters.toFloat)
    keepLastCheckpoint = _param("keepLastCheckpoint", TypeConverters.toBoolean)
    startTemperature = _param("startTemperature", TypeConverters.toFloat)
    endTemperature = _param("endTemperature", TypeConverters.toFloat)
    samples = _param("samples", TypeConverters.toInt)
    priors = _param("priors", TypeConverters.toString)
    init = _param("init", TypeConverters.toString)
    shards = _param("shards", TypeConverters.toInt)
    engine = _param("engine", TypeConverters.toString)

    getEmbeddingCol = getter("embeddingCol")
    getK = getter("k")
    getTopicDistributionCol = getter("topicDistributionCol")
    getDocConcentration = getter("docConcentration")
    getTopicConcentration = getter("topicConcentration")
    getOptimizeDocConcentration = getter("optimizeDocConcentration")
    getOptimizer = getter("optimizer")
    getLearningOffset = getter("learningOffset")
    getLearningDecay = getter("learningDecay")
    getSubsamplingRate = getter("subsamplingRate")
    getKeepLastCheckpoint = getter("keepLastCheckpoint")

    setFeaturesCol = setter("featuresCol")
    setEmbeddingCol = setter("embeddingCol")
    setSeed = setter("seed")
    setTopicDistributionCol = setter("topicDistributionCol")

    def _embedding_column(self) -> str | None:
        return self.getOrDefault(self.embeddingCol) if self.isSet(self.embeddingCol) else None

    def __init__(self) -> None:
        super().__init__()
        # PySpark's default seed is a string's hash, which differs from one process to the next.
        self._setDefault(k=10, maxIter=200, seed=0, checkpointInterval=10, **VARIATIONAL)
        self._setDefault(topicDistributionCol="topicDistribution", optimizeDocConcentration=True)
