import os
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from application import Application
from churn import DYNAMIC
from cluster import BARE_PYTHON, ENVIRONMENT, LIBRARIES, SPARK_HOME, cluster

import ldaspark

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.servers


def test_one_fault_of_each_kind_on_a_standalone_cluster(tmp_path):
    faults = pytest.importorskip("faults")  # which needs the corpus of the `dev` group
    trials = list(faults.trials(tmp_path, 3, seed=1))
    assert [trial.kind for trial in trials if trial.recovered] == list(faults.PROOFS)
    assert all(trial.identical for trial in trials)


def test_dynamic_allocation_and_a_job_that_has_to_wait(trained, corpus_file, tmp_path):
    shutil.copy(corpus_file, tmp_path / "corpus.parquet")
    with cluster(tmp_path) as running, closing(Application(running, tmp_path, DYNAMIC)) as job:
        for worker in running.workers:
            worker.suspend()
        job.request("model", "--topics 4 --iterations 30 --shards 3 --holdout 0.1")
        deadline = time.monotonic() + 120
        while "Waiting for executors" not in job.log("model"):
            assert time.monotonic() < deadline
            time.sleep(0.5)
        for worker in running.workers:
            worker.resume()
        assert job.result("model")[0] == ldaspark.load(trained).topic_word.tobytes()


def test_the_wheel_runs_as_a_zip_with_no_home(trained, corpus_file, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    package = next(tmp_path.glob("*.whl")).rename(tmp_path / "ldaspark.zip")
    jobs = shutil.copytree(ROOT / "jobs", tmp_path / "jobs")
    line = [
        SPARK_HOME / "bin/spark-submit",
        "--master",
        "local[1]",
        "--py-files",
        package,
        jobs / "train.py",
    ]
    line += [
        "--input",
        corpus_file,
        "--output",
        "model",
        "--report",
        "report.html",
        "--master",
        "ignored",
    ]
    line += ["--topics", "4", "--iterations", "30", "--shards", "3", "--holdout", "0.1"]
    environment = {
        "PYSPARK_PYTHON": BARE_PYTHON,
        "PYTHONPATH": LIBRARIES,
        "HOME": "/dev/null",
        "NUMBA_DEBUG_CACHE": "1",
    }
    result = subprocess.run(
        line,
        cwd=tmp_path,
        env=os.environ | ENVIRONMENT | environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[cache]" not in result.stdout + result.stderr
    assert np.array_equal(
        ldaspark.load(tmp_path / "model").topic_word, ldaspark.load(trained).topic_word
    )
    assert "data:text/javascript" in (tmp_path / "report.html").read_text()
