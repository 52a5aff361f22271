"""Object stores that fail for a while, or that lack some operations. test_file_systems.py has S3 itself."""

import shutil

import planted
import pyarrow as pa
import pytest
from pyarrow import fs

from ldaspark import InputError, LdasparkError
from ldaspark.inputs import columnar
from ldaspark.model import store
from ldaspark.storage import retries
from ldaspark.storage.cloud import CloudLocation
from ldaspark.storage.manifest import heading, manifest_of
from ldaspark.storage.output import claimed
from ldaspark.storage.parts import Rows, write_part

SLOW_DOWN = "AWS Error SLOW_DOWN (HTTP status 503) during GetObject operation"


class Store:
    """A local folder that answers as pyarrow's file systems for Google's and Azure's stores do."""

    def __init__(self):
        self.local = fs.LocalFileSystem()
        self.failures = 0  # of the next reads of Parquet files

    def __getattr__(self, name):
        return getattr(self.local, name)

    def open_input_file(self, path):
        if path.endswith(".parquet") and self.failures:
            self.failures -= 1
            raise OSError(SLOW_DOWN)
        return self.local.open_input_file(path)

    def open_output_stream(self, path, compression):
        self.local.create_dir(path.rpartition("/")[0])
        return self.local.open_output_stream(path, compression=None)

    def copy_file(self, source, target):
        self.local.create_dir(target.rpartition("/")[0])
        self.local.copy_file(source, target)

    def move(self, source, target):
        raise pa.ArrowNotImplementedError("Move() needs a hierarchical namespace")

    def delete_dir(self, path):
        self.local.delete_dir(path)
        raise FileNotFoundError(2, "NOT_FOUND: the folder has no marker")


@pytest.fixture
def remote():
    return Store()


@pytest.fixture
def bucket(remote, tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "ATTEMPTS", 2)
    return CloudLocation(remote, str(tmp_path), "gs://bucket")


def test_a_passing_fault_is_retried_and_a_lasting_one_is_not_called_damage(
    remote, bucket, trained, tmp_path
):
    shutil.copytree(trained, tmp_path / "model")
    remote.failures = 1
    assert store.load(bucket / "model").n_topics == 4
    assert remote.failures == 0

    remote.failures = 99
    part = bucket / "model/topics/part-00000.parquet"
    for read in (lambda: store.load(bucket / "model"), lambda: columnar.describe(part, "parquet")):
        with pytest.raises(LdasparkError, match=r"503.*again later") as failure:
            read()
        assert failure.value.exit_code == 1


def test_real_damage_on_a_store_is_still_named(bucket):
    (bucket / "a.parquet").write(b"no Parquet at all")
    with pytest.raises(InputError, match="damaged"):
        columnar.describe(bucket / "a.parquet", "parquet")


def test_a_task_that_fails_midway_leaves_no_part(bucket):
    table = pa.table({"n": [1, 2]})

    def rows():
        yield Rows("table", table)
        raise RuntimeError

    with pytest.raises(RuntimeError):
        list(write_part(bucket, {"table": table.schema}, 1, rows()))
    assert (bucket / "table").names() == []


def test_publishing_needs_no_move_and_ignores_folder_markers(bucket):
    folder = bucket / "model"
    for version in ("old", "new"):
        with claimed(folder, "model", overwrite=True) as output:
            with output.staging() as staged:
                (staged / "topics").write_table(pa.table({"version": [version]}))
                (staged / "priors.json").write_json(version)
                (staged / "topics_$folder$").write(b"")
            output.publish(heading("model"))
    assert manifest_of(folder)["tables"] == ["priors.json", "topics"]
    assert planted.rows((folder / "topics").read_table()) == [{"version": "new"}]
    assert (folder / "priors.json").read_json() == "new"
