import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ldaspark
from ldaspark.cli.console import printable

STORED = Path(__file__).parent / "fixtures/format-1/model"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--topics 1", "--topics is '1', but it should be greater than or equal to 2"),
        ("", "--topics is required"),
        ("--topics 5 --end-temperature 0", "--end-temperature is '0'"),
        ("--topics 5 --start-temperature nan", "--start-temperature is 'nan'"),
        ("--topics 5 --start-temperature 0.1 --end-temperature 0.2", "at least --end-temperature"),
        ("--topics 5 --iteration 3", "Did you mean '--iterations'"),
        ("--topics 5 --encoding klingon", "--encoding"),
        ("--config nowhere.toml", "no file"),
    ],
)
def test_bad_settings_give_one_line_with_no_jvm(command, flags, message):
    result = command("train", "--input", "a", "--output", "b", *flags.split(), JAVA_HOME="/nowhere")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


def test_flags_win_over_the_file_and_unknown_keys_are_named(command, tmp_path):
    config = tmp_path / "a.toml"
    config.write_text('\ufeffinput = "a"\r\noutput = "b"\r\ntopics = 1\r\n')
    assert "--topics is 1" in command("train", "--config", config).stderr
    result = command("train", "--config", config, "--topics", 5, JAVA_HOME="/nowhere")
    assert result.returncode == 2
    assert "apt install openjdk-17" in result.stderr
    config.write_text("topcs = 5")
    assert "Did you mean 'topics'" in command("train", "--config", config).stderr


def test_topics_and_report_need_no_jvm(command, tmp_path):
    result = command("topics", STORED, JAVA_HOME="/nowhere")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["0", "1", "2", "3"]
    assert (
        command(
            "report", "--model", STORED, "--output", tmp_path / "r.html", JAVA_HOME="/nowhere"
        ).returncode
        == 0
    )
    missing = command("topics", tmp_path)
    assert (missing.returncode, missing.stderr.count("\n")) == (2, 1)


@pytest.mark.process
def test_a_missing_column_gives_one_line_though_spark_has_started(command, corpus_file, tmp_path):
    result = command(
        "train", "--input", corpus_file, "--output", tmp_path, "--topics", 2, "--text-column", "txt"
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "Did you mean 'text'" in result.stderr


@pytest.mark.process
@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Java's file names ignore the locale")
def test_files_that_java_cannot_see_stop_the_job(command, tmp_path):
    for name in ("plain.txt", "café.txt"):
        (tmp_path / name).write_text("apples and plums")
    result = command("train", "--input", tmp_path, "--topics", 2, "--dry-run", LC_ALL="POSIX")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "café.txt in this locale. Set LC_ALL=C.UTF-8" in result.stderr


def test_names_cannot_steer_a_terminal():
    assert printable("é\x1b[2J\n\u202e") == "é\\x1b[2J\\n\\u202e"


@pytest.mark.process
def test_a_terminal_a_signal_and_a_resumed_run_on_one_core(command, trained, corpus_file, tmp_path):
    flags = [
        "train",
        "--input",
        corpus_file,
        "--output",
        tmp_path,
        "--topics",
        4,
        "--iterations",
        30,
        "--shards",
        3,
        "--holdout",
        0.1,
    ]
    ours, theirs = pty.openpty()
    line = [sys.executable, "-m", "ldaspark", *map(str, flags), "--checkpoint-interval", "5"]
    process = subprocess.Popen(
        line, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    )
    os.close(theirs)
    shown = b""
    while b"Checkpoint after" not in shown:
        shown += os.read(ours, 4096)
    process.send_signal(signal.SIGTERM)
    while b"to resume" not in shown:
        shown += os.read(ours, 4096)
    assert process.wait(30) == 128 + signal.SIGTERM
    assert all(part in shown for part in ("━".encode(), b"temperature", b"tokens/s", b"left"))
    assert b"Traceback" not in shown, shown.decode()

    result = command(*flags, "--master", "local[1]", "--json", "--min-npmi", 0.99)
    assert (result.returncode, json.loads(result.stdout)["status"]) == (3, "refused")
    assert "Resuming after sweep" in result.stderr
    assert result.stderr.count("\n") < 15
    assert np.array_equal(
        ldaspark.load(tmp_path / "_refused").topic_word, ldaspark.load(trained).topic_word
    )
