"""Real HDFS, S3 and Azure servers, through Hadoop's connectors."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from servers import hadoop, stores, tools

pytestmark = [
    pytest.mark.servers,
    pytest.mark.skipif(not tools.installed(), reason="run `python scripts/servers install`"),
]


@pytest.fixture(
    scope="module", params=[hadoop.hdfs, stores.s3, stores.azure], ids=lambda start: start.__name__
)
def server(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("server")) as started:
        yield started


def run(server, *line, **environment):
    variables = (
        os.environ
        | server.environment
        | {"PYTHONPATH": str(Path(__file__).parents[1])}
        | environment
    )
    result = subprocess.run(
        [sys.executable, *map(str, line)], env=variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr[-4000:]


def test_nightly_runs_and_races(server, trained, corpus_file):
    job = Path(__file__).with_name("on_a_server.py")
    run(
        server,
        job,
        server.url,
        json.dumps(server.properties),
        corpus_file,
        trained,
        server.requests or "",
    )
    if server.url.startswith("s3"):
        both = f"[ldaspark.load(path).top_words() for path in ('s3://bucket/work/model', {str(trained)!r})]"
        run(server, "-c", f"import ldaspark; a, b = {both}; assert a == b", JAVA_HOME="/nowhere")
