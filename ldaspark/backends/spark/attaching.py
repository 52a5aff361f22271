"""Add each row's top topic to a Spark DataFrame, whose other columns never leave the JVM."""

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.functions import pandas_udf

from ldaspark.backends.spark import frames, types
from ldaspark.commands import infer
from ldaspark.commands.attach import ATTACHED
from ldaspark.corpus.columns import choose
from ldaspark.corpus.tokenising import Tokenising
from ldaspark.execution.backend import Backend
from ldaspark.inputs import columnar
from ldaspark.model.trained_model import TrainedModel
from ldaspark.settings import InferSettings
from ldaspark.steps.embed import embedder_of

_BOTH = "_ldaspark_attached"


def attached(
    backend: Backend, frame: DataFrame, model: TrainedModel, settings: InferSettings
) -> DataFrame:
    embedder = embedder_of(backend, model, settings)
    columns = choose(frames.schema_of(frame), settings, id_names=())._replace(
        carries_text=bool(embedder)
    )
    tokenise = Tokenising(columns, model.rules, settings.encoding, typed_in=False).tokenise
    score, _ = infer.row_scorer(backend, columns, model, settings, embedder)
    needed = frames.schema_of(frames.narrowed(frame, columns.schema))
    names = columnar.outer_names(columns.schema.names, frame.columns)

    def top_topics(rows: pd.DataFrame) -> pd.DataFrame:
        given = pa.table({name: pa.array(rows[name], needed.field(name).type) for name in names})
        table = columnar.with_origin(columnar.selected(given, columns.schema), "", 0)
        scored = pa.concat_tables(score([tokenise((0, table))])).select(ATTACHED.names)
        return scored.to_pandas(integer_object_nulls=True)

    given = [
        types.carried(frames.column(name), frame.schema[name].dataType).alias(name)
        for name in names
    ]
    function = pandas_udf(top_topics, "top_topic int, top_topic_name string, top_weight double")  # type: ignore[call-overload]
    both = frame.withColumn(_BOTH, function(sql.struct(*given)))
    return both.withColumns({name: sql.col(_BOTH)[name] for name in ATTACHED.names}).drop(_BOTH)
