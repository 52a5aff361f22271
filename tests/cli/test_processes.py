"""How a job starts, stops and exits, as a scheduler sees it."""

import subprocess
import sys
import time
from pathlib import Path

import planted
import psutil
import pytest

import ldaspark
from ldaspark.arrays import pool
from ldaspark.cli.main import main

MANY_BATCHES = """
import multiprocessing, planted, ldaspark, ldaspark.inputs.columnar as columnar
import ldaspark.backends.local.workers as workers
columnar.BATCH_ROWS = 20
workers.TIMEOUT_SECONDS = 0
def fit(copies):
    return ldaspark.fit(planted.texts() * copies, 4, iterations=2).n_topics
"""
TESTS = Path(__file__).parents[1]


def test_fit_runs_inside_a_pools_worker():
    script = MANY_BATCHES + "print(multiprocessing.get_context('fork').Pool(1).apply(fit, [1]))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=TESTS).strip() == b"4"


@pytest.mark.skipif(pool.cores() < 2, reason="one core starts no workers")
@pytest.mark.slow
def test_workers_end_with_a_killed_parent():
    line = [sys.executable, "-c", MANY_BATCHES + "fit(2000)"]
    parent = psutil.Popen(line, cwd=TESTS, stderr=subprocess.PIPE)
    while not any("LokyProcess" in " ".join(child.cmdline()) for child in parent.children()):
        assert parent.poll() is None
        time.sleep(0.05)
    time.sleep(1)
    children = parent.children()
    parent.kill()
    try:
        parent.communicate(timeout=20)  # which ends only once nothing holds its stderr open
    finally:
        for child in children:
            if child.is_running():
                child.kill()
    assert not list(Path("/dev/shm").glob(f"sem.loky-{parent.pid}-*"))


def test_an_accented_word_on_an_ascii_terminal(command, tmp_path):
    (tmp_path / "a.txt").write_text("café crème\nстол книга\n", encoding="utf-8")
    line = "train", "--input", tmp_path / "a.txt", "--output", tmp_path / "model", "--topics", 2
    result = command(*line, PYTHONIOENCODING="ascii")
    assert result.returncode == 0, result.stderr
    assert r"caf\xe9" in result.stdout


@pytest.mark.slow
def test_a_run_that_was_stopped_in_its_report_is_finished_by_the_same_command(
    command, corpus_file, tmp_path, monkeypatch
):
    def stop(*_):
        raise KeyboardInterrupt

    line = ["train", "--input", corpus_file, "--output", tmp_path / "model", "--topics", 2]
    line += ["--report", tmp_path / "report.html"]
    monkeypatch.setattr("ldaspark.report.page.content", stop)
    monkeypatch.setattr("ldaspark.cli.main._stop_on_signals", lambda: None)
    assert main([*map(str, line), "--master", "none"]) == 130
    finished = ldaspark.load(tmp_path / "model").manifest["finished"]

    assert command(*line).returncode == 0
    assert (tmp_path / "report.html").exists()
    assert ldaspark.load(tmp_path / "model").manifest["finished"] == finished
    assert "already exists" in command(*line).stderr


def test_a_report_that_cannot_be_written_is_refused_before_training(tmp_path):
    (tmp_path / "file").touch()
    for report in (tmp_path / "file/report.html", "/proc/report.html"):
        with pytest.raises(ldaspark.InputError, match="Cannot write the report"):
            ldaspark.train(None, planted.texts(), tmp_path / "model", topics=2, report=report)
    assert not (tmp_path / "model").exists()


def test_reading_a_model_starts_no_native_thread(trained):
    """One that drops a Python object while the interpreter is exiting aborts the process."""
    script = (
        "import sys, pandas, psutil, ldaspark.api\n"
        "before = psutil.Process().num_threads()\n"
        "ldaspark.load(sys.argv[1]).table('doc_topics')\n"
        "print(psutil.Process().num_threads() - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, trained]).strip() == b"0"
