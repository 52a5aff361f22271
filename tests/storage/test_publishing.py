import errno
import json
import signal
import socket
import subprocess
import sys
from functools import partial

import pytest
import races

import ldaspark
from ldaspark import InputError, LdasparkError
from ldaspark.errors import file_errors
from ldaspark.storage import lock
from ldaspark.storage.location import LocalLocation
from ldaspark.storage.manifest import ModelManifest, manifest_of
from ldaspark.storage.output import Output
from ldaspark.storage.transaction import Transaction, locked


class Failing(LocalLocation):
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
        for name in self.names():  # copies and then deletions, as on an object store
            (self / name).move_to(target / name)
        if not self.is_folder():
            target.write(self.read())
        self.delete()


def publish(folder, version, tables):
    with file_errors(), locked(LocalLocation(folder.path)) as held:
        output = Output(Transaction(folder, held), folder)
        with output.staging() as staged:
            for name in tables:
                for part in "12":
                    (staged / name / f"{version}{part}").write(b"")
        output.publish(ModelManifest(model_id=version))


def test_a_failure_at_any_step_of_an_overwrite_loses_nothing(tmp_path):
    whole = {
        "old": ["a/old1", "a/old2", "b/old1", "b/old2"],
        "new": ["a/new1", "a/new2", "c/new1", "c/new2"],
    }

    def visible(path):
        manifest = manifest_of(LocalLocation(path))
        if manifest:
            assert (
                sorted(str(f.relative_to(path)) for f in path.glob("[abc]/*"))
                == whole[manifest.model_id]
            )
        return manifest and manifest.model_id

    seen, finished = set(), False
    for steps in range(60):
        path = tmp_path / str(steps)
        publish(LocalLocation(path), "old", "ab")
        (path / "notes.txt").write_text("the user's")
        Failing.changes_left = steps
        try:
            publish(Failing(path), "new", "ac")
            finished = True
        except LdasparkError as error:
            seen.add(str(error)[:16])
        before = visible(path)
        with locked(LocalLocation(path)) as held:
            Transaction(LocalLocation(path), held).recover()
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


def test_outputs_that_are_refused_before_any_work(either, trained, corpus_file, tmp_path):
    (tmp_path / "thesis.doc").touch()
    for data, output, settings, message in [
        ("missing.csv", trained, {}, "already exists. Add --overwrite"),
        (corpus_file, tmp_path, {"overwrite": True}, "is no ldaspark model"),
        (trained / "doc_topics", trained, {"overwrite": True}, "holds the input"),
        (corpus_file, tmp_path / "thesis.doc", {}, "is a file"),
        ("missing.csv", tmp_path / "new", {}, "no input at"),
    ]:
        with pytest.raises(InputError, match=message):
            ldaspark.train(either, data, output, topics=2, **settings)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.doc"]
    assert ldaspark.load(trained).n_topics == 4


def test_a_second_run_is_refused_while_the_first_lives(tmp_path):
    folder = LocalLocation(tmp_path)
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
    with locked(LocalLocation(tmp_path)):
        assert not claim.exists()


def test_fifty_races(tmp_path):
    races.races(LocalLocation(tmp_path))


@pytest.mark.slow
def test_a_run_that_is_stopped_past_its_lease_publishes_nothing(tmp_path, corpus_file, monkeypatch):
    line = [
        "train",
        "--input",
        corpus_file,
        "--output",
        tmp_path,
        "--topics",
        3,
        "--iterations",
        3000,
    ]
    first = subprocess.Popen(
        [sys.executable, "-m", "ldaspark", *map(str, line)], stderr=subprocess.PIPE, text=True
    )
    try:
        next(line for line in first.stderr if "Sweep" in line)
        first.send_signal(signal.SIGSTOP)
        monkeypatch.setattr(lock, "LEASE_SECONDS", 1)
        second = ldaspark.train(None, corpus_file, tmp_path, topics=2, overwrite=True)
    finally:
        first.send_signal(signal.SIGCONT)
    assert ("Another run has taken over" in first.communicate()[1], first.returncode) == (True, 1)
    assert ldaspark.load(tmp_path).manifest == second.manifest


def test_a_live_run_in_a_container_of_the_same_name_keeps_its_claim(tmp_path):
    folder = LocalLocation(tmp_path)
    with locked(folder):
        (claim,) = tmp_path.glob("_ldaspark/claims/*.json")
        unseen = {"pid": 2**22 + 1, "pid_space": "another container's"}
        claim.write_text(json.dumps(json.loads(claim.read_text()) | unseen))
        with pytest.raises(InputError, match="Another run"), locked(folder):
            pass


def test_a_users_folder_with_a_new_tables_name_is_refused_before_any_work(trained, tmp_path):
    data = {"text": ["apple plum", "star comet"], "shop": ["a", "b"]}
    jobs = {
        "model": partial(ldaspark.train, None, topics=2, iterations=2),
        "scores": partial(ldaspark.infer, None, model=trained),
        "refined": partial(ldaspark.refine, None, model=tmp_path / "model", edits={}),
    }
    for name, job in jobs.items():
        job(data, output=tmp_path / name)
        notes = LocalLocation(tmp_path / name / "findings/notes.txt")
        notes.write(b"the user's")
        with pytest.raises(InputError, match="findings, which exists and is not ldaspark's"):
            job("unread.csv", output=tmp_path / name, overwrite=True, group_column="shop")
        job(data, output=tmp_path / name, overwrite=True)
        assert notes.read() == b"the user's"


def test_twenty_backfills_of_several_days_at_once(tmp_path):
    for number in range(20):
        races.backfill(LocalLocation(tmp_path / str(number)))
