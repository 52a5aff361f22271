import errno
import json
import socket

import pytest

import ldaspark
from ldaspark import InputError, LdasparkError
from ldaspark.model import store
from ldaspark.model.folder import LocalPlace
from ldaspark.spark import lock
from ldaspark.spark.failures import explained
from ldaspark.spark.output import Output, locked


class Failing(LocalPlace):
    """A disk that fills up after a number of changes."""

    changes_left = 0

    def spend(self):
        Failing.changes_left -= 1
        if Failing.changes_left < 0:
            raise OSError(errno.ENOSPC, "No space left on device")

    def write(self, data):
        self.spend()
        super().write(data)

    def delete(self):
        self.spend()
        super().delete()

    def move_to(self, target):
        self.spend()
        target.write(self.read())  # a copy and then a deletion, as on an object store
        self.delete()


def publish(folder, version, tables):
    output = Output(folder, "model", None)
    with explained():
        with output.staging() as staged:
            for name in tables:
                for part in "12":
                    (staged / name / f"{version}{part}").write(b"")
        output.publish({"ldaspark": "model", "version": version})


def test_a_failure_at_any_step_of_an_overwrite_loses_nothing(tmp_path):
    whole = {
        "old": ["a/old1", "a/old2", "b/old1", "b/old2"],
        "new": ["a/new1", "a/new2", "c/new1", "c/new2"],
    }

    def visible(path):
        manifest = store.manifest_of(LocalPlace(path))
        if manifest:
            assert (
                sorted(str(f.relative_to(path)) for f in path.glob("[abc]/*"))
                == whole[manifest["version"]]
            )
        return manifest and manifest["version"]

    seen, finished = set(), False
    for steps in range(60):
        path = tmp_path / str(steps)
        publish(LocalPlace(path), "old", "ab")
        (path / "notes.txt").write_text("the user's")
        Failing.changes_left = steps
        try:
            publish(Failing(path), "new", "ac")
            finished = True
        except LdasparkError as error:
            seen.add(str(error)[:16])
        before = visible(path)
        Output(LocalPlace(path), "model", None).recover()
        seen.add((before, visible(path)))
        assert (path / "notes.txt").exists()
    assert finished
    assert seen == {
        "The disk is full",
        ("old", "old"),
        ("old", "new"),
        (None, "new"),
        ("new", "new"),
    }


def test_outputs_that_are_refused_before_any_work(spark, trained, corpus_file, tmp_path):
    (tmp_path / "thesis.doc").touch()
    for data, output, settings, message in [
        ("missing.csv", trained, {}, "already exists. Add --overwrite"),
        (corpus_file, tmp_path, {"overwrite": True}, "is no ldaspark model"),
        (trained / "doc_topics", trained, {"overwrite": True}, "holds the input"),
        (corpus_file, tmp_path / "thesis.doc", {}, "is a file"),
        ("missing.csv", tmp_path / "new", {}, "no input at"),
    ]:
        with pytest.raises(InputError, match=message):
            ldaspark.train(spark, data, output, topics=2, **settings)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.doc"]
    assert ldaspark.load(trained).n_topics == 4


def test_a_second_run_is_refused_while_the_first_lives(tmp_path):
    folder = LocalPlace(tmp_path)
    with locked(folder) as first:
        with pytest.raises(InputError, match="Another run"), locked(folder):
            pass
        first.confirm()
    with locked(folder):
        assert len(list(tmp_path.glob("_ldaspark/claims/*.json"))) == 1


@pytest.mark.parametrize(
    "owner", [{"host": socket.gethostname(), "pid": 2**22 + 1}, {"host": "far", "pid": 1}]
)
def test_a_dead_runs_claim_is_taken_over(tmp_path, monkeypatch, owner):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.5)
    claim = tmp_path / "_ldaspark/claims/old.json"
    claim.parent.mkdir(parents=True)
    claim.write_text(json.dumps(owner))
    with locked(LocalPlace(tmp_path)):
        assert not claim.exists()
