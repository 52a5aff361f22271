"""Naming the topics of a finished model."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

from ldaspark.metrics.lineage import renamed
from ldaspark.model import steering, store
from ldaspark.model.topic_model import TopicModel
from ldaspark.spark.batches import column
from ldaspark.spark.failures import explained
from ldaspark.spark.hadoop import place, read_parquet, read_text
from ldaspark.spark.output import Output, locked

_NAMELESS = {"assignments", "trace", "vocabulary", "word_topic_counts"}


def name_topics(spark: SparkSession, model: str, names_file: str) -> TopicModel:
    """Rewrite the names in every table that has them, and publish those tables together."""
    with explained():
        given = steering.parse_names(read_text(spark, names_file, "--names"), names_file)
        root = place(spark, model)
        folder = store.resolve(root)
        if not folder.exists():
            store.open_model(folder)
        with locked(root) as lock:
            target = Output(folder, "model", lock)
            target.recover()
            current = store.load(folder)
            pairs = zip(
                current.topic_ids, renamed(current.topic_ids, current.names, given), strict=True
            )
            names = sql.broadcast(spark.createDataFrame(list(pairs), "_topic int, _name string"))
            with target.staging() as staged:
                for table in current.manifest["tables"]:
                    if table in _NAMELESS or table.endswith(".json"):
                        continue
                    frame = read_parquet(spark, folder / table)
                    key, name = (
                        ("top_topic", "top_topic_name")
                        if table == "doc_topics"
                        else ("topic", "name")
                    )
                    joined = frame.join(names, sql.col(key) == sql.col("_topic"), "left")
                    joined = joined.withColumn(name, sql.coalesce("_name", name))
                    joined.select(*map(column, frame.columns)).write.parquet((staged / table).uri)
            target.publish(current.manifest, partial=True)
            return store.load(folder)
