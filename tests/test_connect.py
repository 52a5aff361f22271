import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyspark
import pytest

import ldaspark

STORED = Path(__file__).parent / "fixtures/format-1/model"
SCRIPT = """
import json, os, sys, ldaspark
from pyspark.sql import SparkSession
from pyspark.sql.connect.session import SparkSession as Client
SparkSession.builder.master("local[1]").config(map={
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": sys.argv[2],
}).getOrCreate()
os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
spark = Client(f"sc://127.0.0.1:{sys.argv[2]}")
frame = spark.createDataFrame([(1, "apple plum star"), (2, None)], "id int, text string")
scores = ldaspark.infer(spark, frame, sys.argv[1]).orderBy("doc_id").collect()
try:
    ldaspark.train(spark, frame, "nowhere", topics=2)
except ldaspark.InputError as error:
    print(json.dumps([[row.topic_distribution for row in scores], str(error)]))
finally:
    spark.stop()
"""


@pytest.mark.process
@pytest.mark.skipif(pyspark.__version__ < "4", reason="PySpark 3.5 ships no Connect server")
def test_connect_scores_and_explains_why_it_cannot_train():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, STORED, str(port)],
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert result.stdout, result.stderr[-3000:]
    (scored, empty), message = json.loads(result.stdout.splitlines()[-1])
    assert np.array_equal(scored, ldaspark.load(STORED).infer(["apple plum star"])[0])
    assert empty is None
    assert "Spark Connect" in message
