import os
import subprocess
import sys
from contextlib import nullcontext
from unittest.mock import patch

import planted
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from hypothesis import settings
from servers.connect import connect_properties
from servers.processes import free_port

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


HAS_CONNECT = pyspark.__version__ >= "4"  # PySpark 3.5 ships no server
SESSIONS = [pytest.param("spark", marks=pytest.mark.spark)]
if HAS_CONNECT:
    SESSIONS.append(pytest.param("connect", marks=[pytest.mark.spark, pytest.mark.connect]))


def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)
    items.sort(key=lambda item: item.path.name != "test_yarn.py")  # It must not be left for last.


def pytest_sessionfinish(session):
    """Where every test must run, as in CI, a skipped one fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nNO_SKIPS is set, so the skipped tests fail this run.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def mounted(tmp_path_factory):
    """The folder that `viewfs://tests/data` leads to."""
    return tmp_path_factory.mktemp("mounted")


@pytest.fixture(scope="session")
def spark(tmp_path_factory, mounted):
    from ldaspark.backends.spark.session import session

    properties = {
        "spark.sql.shuffle.partitions": "2",
        # The tests run the same queries many times; these let Spark keep the code that it generates.
        "spark.sql.codegen.cache.maxEntries": "5000",
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.hadoop.fs.viewfs.mounttable.tests.link./data": mounted.as_uri(),
    }
    if HAS_CONNECT:  # the same JVM serves both kinds of session
        properties |= connect_properties(free_port())
    with session("tests", "local[2]", properties) as started:
        yield started.getActiveSession()


@pytest.fixture(scope="session")
def connect(spark):
    if not HAS_CONNECT:
        pytest.skip("PySpark 3.5 ships no Connect server.")
    from pyspark.sql.connect.session import SparkSession

    port = spark.conf.get("spark.connect.grpc.binding.port")
    with _connect_mode(True):
        remote = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()
    yield remote
    remote.client.close()


def _backend(request):
    if request.param == "local":
        return None
    return request.getfixturevalue(request.param)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    with _connect_mode(bool(item.get_closest_marker("connect"))):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef, request):
    names = {"either", "on_spark"} & set(fixturedef.argnames)
    with _connect_mode(
        any("connect" in type(request.getfixturevalue(name)).__module__ for name in names)
    ):
        return (yield)


def _connect_mode(is_on):
    """PySpark's functions look at this variable to see which kind of session they are for."""
    return patch.dict(os.environ, {"SPARK_CONNECT_MODE_ENABLED": "1"}) if is_on else nullcontext()


@pytest.fixture(scope="session", params=["local", *SESSIONS])
def either(request):
    """The first argument of a job, for each backend."""
    return _backend(request)


@pytest.fixture(scope="session", params=SESSIONS)
def on_spark(request):
    """Each kind of SparkSession."""
    return _backend(request)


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
