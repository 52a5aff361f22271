"""Containers, Windows, and platforms that bring their own Spark."""

import ntpath
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
import requirements
from pyspark.errors import PySparkNotImplementedError

import ldaspark
from ldaspark.execution import machine
from ldaspark.inputs.files import split_pattern
from ldaspark.storage import location

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/yarn/container", "yarn/memory.max"),
        ("4:memory:/docker/abc", "memory/memory.limit_in_bytes"),
        ("4:memory:/yarn/container", "memory/yarn/container/memory.limit_in_bytes"),
    ],
)
def test_a_control_group_limits_the_memory(tmp_path, monkeypatch, membership, file):
    root = location.LocalLocation(tmp_path)
    (root / "proc/self/cgroup").write(f"7:cpu:/other\n{membership}\n".encode())
    (root / "sys/fs/cgroup" / file).write(b"500000000\n")
    monkeypatch.setattr(machine, "_ROOT", tmp_path)
    assert machine.memory() == 5e8


def test_windows_paths(monkeypatch):
    file = location.LocalLocation("unused")
    file.path = PureWindowsPath(r"C:\data\a.csv")
    assert (file.name, file.uri, str(file)) == ("a.csv", "file:/C:/data/a.csv", r"C:\data\a.csv")

    monkeypatch.setattr(
        location, "os", SimpleNamespace(path=ntpath, sep="\\", name="nt", fspath=str)
    )
    assert split_pattern(location.path_text(r"C:\data\*.csv")) == ("C:/data/", "*.csv")
    assert location.local_path("file:///C:/data") == location.local_path(r"C:\data") == "C:/data"


def test_the_requirements_without_spark_are_current():
    listed = (ROOT / "conf/requirements-without-spark.txt").read_text().splitlines()
    assert [line for line in listed if not line.startswith("#")] == requirements.without_spark()


@pytest.mark.connect
def test_a_connect_server_that_cannot_checkpoint_is_refused_at_the_start(
    connect, tmp_path, monkeypatch
):
    def refuse(*_):
        raise PySparkNotImplementedError("[NOT_IMPLEMENTED] localCheckpoint() is not implemented.")

    frame = connect.sql("select raise_error('never read') || '' as text")
    monkeypatch.setattr(type(frame), "localCheckpoint", refuse)
    with pytest.raises(ldaspark.InputError, match=r"no localCheckpoint.*classic session"):
        ldaspark.train(connect, frame, tmp_path, topics=2)
