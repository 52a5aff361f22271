"""An Evaluator, so that CrossValidator can choose K."""

import math

from pyspark.ml.evaluation import Evaluator
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from ldaspark.backends.spark.frames import column
from ldaspark.errors import InputError
from ldaspark.ml.params import HasHeldOutCol


class LDAEvaluator(
    Evaluator, HasHeldOutCol, DefaultParamsReadable["LDAEvaluator"], DefaultParamsWritable
):
    """An Evaluator of perplexity by document completion.

    It never sees the model, so it reads a column.
    """

    def __init__(self, *, heldOutCol: str = "heldOut") -> None:
        super().__init__()
        self._set(heldOutCol=heldOutCol)

    def isLargerBetter(self) -> bool:
        return False

    def _evaluate(self, dataset: DataFrame) -> float:
        name = self.getHeldOutCol()
        if name not in dataset.columns:
            raise InputError(
                f"There is no column {name!r}. Build the estimator as LDA(heldOutCol={name!r})."
            )
        tokens, nats = dataset.agg(sql.sum(column(name)[0]), sql.sum(column(name)[1])).collect()[0]
        return math.exp(-nats / tokens) if tokens else math.nan
