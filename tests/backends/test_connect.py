"""A Spark Connect server that shares no disk with its client, and on which `persist` is refused."""

import json
import subprocess
import sys

import planted
import pyspark
import pytest
from servers.connect import connect

CLIENT = """
import json, sys, ldaspark, pandas
from pyspark.sql import SparkSession
from pyspark.sql.connect.dataframe import DataFrame
from ldaspark.cli.main import main

del DataFrame.persist, DataFrame.cache
url, settings = sys.argv[1], json.loads(sys.argv[2])
spark = SparkSession.builder.remote(url).getOrCreate()
frame = spark.createDataFrame(pandas.read_parquet("corpus.parquet"))
model = ldaspark.train(spark, frame, "model", checkpoint_interval=20, **settings)
lazy = ldaspark.infer(spark, frame.limit(3), model).collect()
expected = model.infer([row.text for row in frame.limit(3).collect()])
assert [row.topic_distribution for row in lazy] == expected.tolist()
assert ldaspark.infer(spark, frame, model, "returned").count() == 243

from pyspark.ml.linalg import Vectors
counts = spark.createDataFrame([(Vectors.dense([1, 2, 0]),), (Vectors.dense([0, 1, 3]),)], ["features"])
fitted = ldaspark.ml.LDA(k=2, maxIter=2).fit(counts)
fitted.save("stage")
assert ldaspark.ml.LDAModel.load("stage").topicsMatrix() == fitted.topicsMatrix()

from ldaspark.backends.choice import backend_for
with backend_for(spark) as backend:
    large = backend.broadcast(bytes(140_000_000))
    assert backend.parallelize([[0]]).map(lambda _: len(large())).collect() == [len(large())]

from ldaspark.backends.spark.session import session
with session("tests", url, {"spark.sql.session.timeZone": "Asia/Tokyo"}) as own:
    assert own.conf.get("spark.sql.session.timeZone") == "Asia/Tokyo"
sys.exit(main(f"infer --master {url} --input corpus.parquet --model model --output scores".split()))
"""


@pytest.mark.servers
@pytest.mark.skipif(pyspark.__version__ < "4", reason="PySpark 3.5 ships no Connect server")
def test_training_and_scoring_leave_the_same_tables_where_the_user_looks(
    trained, corpus_file, tmp_path
):
    (client := tmp_path / "client").mkdir()
    (client / "corpus.parquet").write_bytes(corpus_file.read_bytes())
    with connect(tmp_path, hidden=client) as url:
        line = [sys.executable, "-c", CLIENT, url, json.dumps(planted.SMALL | planted.EXTRAS)]
        result = subprocess.run(line, cwd=client, capture_output=True, text=True, timeout=400)
    assert result.returncode == 0, result.stderr[-3000:]
    assert planted.contents(client / "model") == planted.contents(trained)
    assert len(planted.table(client / "scores", "doc_topics")) == 243
