"""Forgetting a person."""

import json

import pandas as pd
import planted
import pyarrow.parquet as pq
import pytest

import ldaspark
from ldaspark import GateError, InputError
from ldaspark.storage import output

SECRET = "Wilhelmina"


def rows(themes=planted.FOUR):
    texts = planted.texts(24, themes)
    frame = pd.DataFrame({"id": [f"customer-{number}x" for number in range(24)], "text": texts})
    frame.loc[1, "text"] += f" {SECRET}"
    return frame


def holders(folder, text):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {
        file.relative_to(folder).parent.as_posix()
        for file in files
        if text
        in str(pq.read_table(file).to_pylist() if file.suffix == ".parquet" else file.read_bytes())
    }


@pytest.fixture
def root(tmp_path):
    settings = {"topics": 4, "iterations": 10, "keep_columns": "text", "min_doc_count": 2}
    ldaspark.train(None, rows(), tmp_path / "runs", run="one", **settings)
    with pytest.raises(GateError):
        ldaspark.train(None, rows(), tmp_path / "runs", run="two", min_npmi=1, **settings)
    return tmp_path / "runs"


def test_no_run_keeps_the_id_or_the_text(either, root):
    before = ldaspark.load(root)
    tables = holders(root, "customer-1x")
    assert len(tables) == 10
    found = ldaspark.forget(either, root, ["customer-1x", "nobody"])
    assert holders(root, "customer-1x") == holders(root, SECRET) == set()
    assert ({table.partition("runs/")[2] for table in found["removed"]}, found["not_found"]) == (
        tables,
        ["nobody"],
    )
    assert len(before.table("doc_topics")) == 23
    assert ldaspark.load(root).digest == before.digest


@pytest.mark.parametrize("partitions", [[None], ["dt=1", "dt=2"]])
def test_scores_and_their_emerging_themes(root, tmp_path, command, partitions):
    novel = rows(["law"])[:4].assign(text=lambda frame: frame.text + " zebra" * 9)
    for partition in partitions:
        ldaspark.infer(None, novel, root, tmp_path / "scores", partition=partition)
    assert any(name.startswith("emerging") for name in holders(tmp_path / "scores", "customer-1x"))
    (tmp_path / "ids.txt").write_text("\ufeffcustomer-1x \r\n\r\n", "utf-8")
    result = command("forget", tmp_path / "scores", "--ids", tmp_path / "ids.txt", "--json")
    assert json.loads(result.stdout)["not_found"] == []
    assert (
        holders(tmp_path / "scores", "customer-1x") == holders(tmp_path / "scores", SECRET) == set()
    )
    assert len(pd.read_parquet(tmp_path / "scores/doc_topics")) == 3 * len(partitions)


def test_a_kill_loses_no_other_row_and_the_model_still_opens(root, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(output, "_move", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ldaspark.forget(None, root, ["customer-1x"])
    assert ldaspark.load(root).n_topics == 4
    ldaspark.forget(None, root, ["customer-1x"])
    assert holders(root, "customer-1x") == set()
    assert len(ldaspark.load(root).table("doc_topics")) == 23


def test_a_folder_of_the_users_own_is_refused(tmp_path):
    with pytest.raises(InputError, match="no model"):
        ldaspark.forget(None, tmp_path, [1])
