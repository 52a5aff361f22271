import os
import subprocess
import sys

import planted
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import settings

import ldaspark

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
os.environ["PYSPARK_PYTHON"] = sys.executable
# These JVMs live for minutes and see little data, so the optimising compiler only costs time.
os.environ["SPARK_SUBMIT_OPTS"] = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"
)

_PLAIN = dict(os.environ)  # before a session adds its own variables

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def mounted(tmp_path_factory):
    """The folder that `viewfs://tests/data` leads to."""
    return tmp_path_factory.mktemp("mounted")


@pytest.fixture(scope="session")
def spark(tmp_path_factory, mounted):
    from ldaspark.spark.session import session

    properties = {
        "spark.sql.shuffle.partitions": "2",
        # The tests run the same queries many times; these let Spark keep the code that it generates.
        "spark.sql.codegen.cache.maxEntries": "5000",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.hadoop.fs.viewfs.mounttable.tests.link./data": mounted.as_uri(),
    }
    with session("tests", "local[2]", properties) as started:
        yield started.getActiveSession()


@pytest.fixture(scope="session", params=["local", pytest.param("spark", marks=pytest.mark.spark)])
def either(request):
    """The first argument of a job, for each backend."""
    return request.getfixturevalue("spark") if request.param == "spark" else None


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    """Planted themes, and then a null, an empty and an all-stop-word row."""
    texts = [*planted.texts(), None, "  ", "the and of"]
    rows = range(len(texts))
    columns = {
        "id": [f"{row:03d}" for row in rows],
        "text": texts,
        "day": [f"2026-{row % 3 + 1:02d}-15" for row in rows],
        "status": [planted.FOUR[row % 4] for row in rows],
    }
    path = tmp_path_factory.mktemp("corpus") / "corpus.parquet"
    pq.write_table(pa.table(columns), path)
    return path


@pytest.fixture(scope="session")
def trained(corpus_file, tmp_path_factory):
    """A model folder with every optional table but the changes."""
    folder = tmp_path_factory.mktemp("trained") / "model [1]"
    ldaspark.train(None, corpus_file, folder, **planted.SMALL, **planted.EXTRAS)
    return folder


@pytest.fixture
def command():
    def run(*arguments, **environment):
        line = [sys.executable, "-m", "ldaspark", *map(str, arguments)]
        return subprocess.run(line, capture_output=True, text=True, env=_PLAIN | environment)

    return run
