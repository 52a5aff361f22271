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
