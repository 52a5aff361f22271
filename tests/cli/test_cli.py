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

STORED = Path(__file__).parents[1] / "fixtures/format-1/model"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--topics 1", "--topics is '1', but it should be greater than or equal to 2"),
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
    result = command(
        "train",
        "--config",
        config,
        "--topics",
        5,
        "--input",
        STORED.parent / "corpus.parquet",
        "--master",
        "local",
        JAVA_HOME="/nowhere",
    )
    assert result.returncode == 2
    assert "apt install openjdk-17" in result.stderr
    config.write_text("topcs = 5")
    assert "Did you mean 'topics'" in command("train", "--config", config).stderr


@pytest.mark.slow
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


@pytest.mark.parametrize("flags", [[], ["--master", "local[2]"]])
def test_a_missing_column_gives_one_line_before_any_jvm(command, corpus_file, tmp_path, flags):
    line = (
        "train",
        "--input",
        corpus_file,
        "--output",
        tmp_path,
        "--topics",
        2,
        "--text-column",
        "txt",
    )
    result = command(*line, *flags, JAVA_HOME="/nowhere")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "Did you mean 'text'" in result.stderr


@pytest.mark.slow
def test_every_command_runs_with_no_java(command, corpus_file, tmp_path):
    model, small = tmp_path / "model", ["--input", corpus_file, "--iterations", 8]
    (tmp_path / "edits.toml").write_text("hide = [0]")
    for line in [
        ["train", *small, "--output", model, "--topics", 4, "--report", tmp_path / "report.html"],
        [
            "refine",
            *small,
            "--model",
            model,
            "--edits",
            tmp_path / "edits.toml",
            "--output",
            tmp_path / "refined",
        ],
        ["infer", "--input", corpus_file, "--model", model, "--output", tmp_path / "scores"],
        ["evaluate", "--input", corpus_file, "--model", model],
        ["compare", model, tmp_path / "refined"],
        ["select", *small, "--output", tmp_path / "selection", "--topics", "2,3"],
    ]:
        result = command(*line, JAVA_HOME="/nowhere", PATH="")
        assert result.returncode == 0, result.stderr
        assert result.stderr.count("Running on this machine") == 1


@pytest.mark.parametrize(
    ("flags", "environment"),
    [
        ("--master local[2]", {}),
        ("--conf a=b", {}),
        ("--engine spark", {}),
        ("--where soundex(text)=1", {}),
        ("--format table", {}),
        ("--previous hdfs://127.0.0.1:1/model", {}),
        ("", {"HADOOP_CONF_DIR": "/nowhere"}),
        ("", {"SPARK_CONF_DIR": "/nowhere"}),
    ],
)
def test_whatever_may_mean_spark_gets_spark(command, corpus_file, flags, environment):
    result = command(
        "train",
        "--input",
        corpus_file,
        "--topics",
        2,
        "--dry-run",
        *flags.split(),
        JAVA_HOME="/nowhere",
        **environment,
    )
    assert (result.returncode, "Spark needs Java" in result.stderr) == (2, True)


def test_a_corpus_past_the_machine_is_refused_with_the_line_to_use(command, tmp_path):
    with (tmp_path / "huge.csv").open("w") as file:
        file.write("text\n" + "apple\n" * 400_000)
        file.truncate(8 * 10**12)  # a hole, which takes no disk
    result = command("train", "--input", file.name, "--output", tmp_path / "model", "--topics", 9)
    assert result.returncode == 2
    assert (
        f"spark-submit jobs/train.py --input {file.name} --output {tmp_path}/model --topics 9"
        in result.stderr
    )


@pytest.mark.slow
def test_the_status_file_and_a_reader_that_leaves(command, corpus_file, tmp_path):
    line = (
        "train",
        "--input",
        corpus_file,
        "--output",
        tmp_path / "model",
        "--topics",
        2,
        "--status-file",
        tmp_path / "status",
    )
    for flags, status, code in [
        (["--min-npmi", 0.99], "refused", 3),
        ([], "succeeded", 0),
        ([], "bad_input", 2),
    ]:
        assert command(*line, *flags).returncode == code
        written = json.loads((tmp_path / "status").read_text())
        assert (written["status"], written["exit_code"], bool(written["message"])) == (
            status,
            code,
            bool(code),
        )
    process = subprocess.Popen(
        [sys.executable, "-m", "ldaspark", "topics", STORED],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.process
@pytest.mark.slow
def test_files_that_java_could_not_see_are_read(command, tmp_path):
    for name in ("plain.txt", "café.txt"):
        (tmp_path / name).write_text("apples and plums")
    result = command(
        "train",
        "--input",
        tmp_path,
        "--topics",
        2,
        "--dry-run",
        "--master",
        "local[1]",
        LC_ALL="POSIX",
    )
    assert json.loads(result.stdout)["rows"] == 2
    assert "Running on Spark, as --master is given" in result.stderr


def test_names_cannot_steer_a_terminal():
    assert printable("é\x1b[2J\n\u202e") == "é\\x1b[2J\\n\\u202e"


@pytest.mark.process
@pytest.mark.slow
def test_a_terminal_a_signal_and_a_resumed_run_with_no_spark(
    command, trained, corpus_file, tmp_path
):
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
    line = [
        sys.executable,
        "-m",
        "ldaspark",
        *map(str, flags),
        "--checkpoint-interval",
        "5",
        "--master",
        "local[2]",
    ]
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

    result = command(*flags, "--json", "--min-npmi", 0.99)
    assert (result.returncode, json.loads(result.stdout)["status"]) == (3, "refused")
    assert "Resuming after sweep" in result.stderr
    assert result.stderr.count("\n") < 15
    assert np.array_equal(
        ldaspark.load(tmp_path / "_refused").topic_word, ldaspark.load(trained).topic_word
    )
