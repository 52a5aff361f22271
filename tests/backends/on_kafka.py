"""The driver program of test_lakes.py's stream: three ways to score it, which must agree."""

import json
import sys
import tempfile

import planted
from pyspark.ml import Pipeline, PipelineModel

import ldaspark
from ldaspark.backends.spark.session import session

broker, properties, trained = sys.argv[1:]
model = ldaspark.load(trained)
texts = planted.texts(20, seed=1)
expected = {row["text"]: row["top_topic"] for row in model.attach(texts).to_pylist()}

with (
    session("tests", "local[2]", json.loads(properties)) as spark,
    tempfile.TemporaryDirectory() as folder,
):
    servers = {"kafka.bootstrap.servers": broker}
    messages = spark.createDataFrame([(text,) for text in texts], "value string")
    messages.write.save(format="kafka", topic="tickets", **servers)
    stream = spark.readStream.load(
        format="kafka", subscribe="tickets", startingOffsets="earliest", **servers
    )
    stream = stream.selectExpr("cast(value as string) as text")

    model.register(spark, "topic_of")
    Pipeline(stages=[model.transformer()]).fit(messages).save(f"{folder}/pipeline")
    for name, scored in {
        "attached": model.attach(stream).select("text", "top_topic"),
        "in_sql": stream.selectExpr("text", "topic_of(text).topic"),
        "staged": PipelineModel.load(f"{folder}/pipeline")
        .transform(stream)
        .select("text", "top_topic"),
    }.items():
        query = scored.writeStream.format("memory").queryName(name).trigger(availableNow=True)
        query.start().awaitTermination()
        assert dict(spark.table(name).collect()) == expected, name
