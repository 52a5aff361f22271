"""A stand-in for `pyspark.ml.clustering.LDA`."""

from ldaspark.backends.spark.transformer import TopicTransformer
from ldaspark.ml.estimator import LDA
from ldaspark.ml.evaluator import LDAEvaluator
from ldaspark.ml.model import LDAModel

__all__ = ["LDA", "LDAEvaluator", "LDAModel", "TopicTransformer"]
