"""Python as analysts write it."""

import gc
import pickle
import time

import numpy as np
import pandas as pd
import planted
import polars
import pyarrow as pa
import pytest
from jupyter_client.manager import run_kernel

import ldaspark
from ldaspark import InputError
from ldaspark.backends.local.workers import Workers

TEXTS = planted.texts()
MARKUP = "<img/src=x>$"


@pytest.fixture(scope="module")
def model():
    return ldaspark.fit(TEXTS, topics=4, iterations=30, keep_columns="text")


@pytest.mark.parametrize(
    "data",
    [
        [text.split() for text in TEXTS],
        tuple(TEXTS),
        np.array(TEXTS),
        pd.Series(TEXTS),
        pd.DataFrame({"text": TEXTS, "other": [object()] * 240}),
        polars.DataFrame({"text": TEXTS}),
        pa.table({"text": TEXTS}),
        [{"text": text} for text in TEXTS],
    ],
    ids=lambda data: type(data).__name__,
)
def test_whatever_holds_the_texts_gives_one_model(model, data):
    assert np.array_equal(ldaspark.fit(data, topics=4, iterations=30).topic_word, model.topic_word)


def test_a_dataframe_is_fitted_on_spark(spark, model):
    found = ldaspark.fit(
        spark.createDataFrame([(text,) for text in TEXTS], ["text"]), 4, iterations=30
    )
    assert found.manifest["versions"]["spark"] == spark.version
    assert found.table("doc_topic_weights").sort_by("doc_id") == model.table(
        "doc_topic_weights"
    ).sort_by("doc_id")


def test_worker_processes_give_the_same_tables(model, monkeypatch):
    def wait_for_a_worker(workers):
        while not (pool := ready_pool(workers)):
            time.sleep(0.05)
        pools.append(pool)
        return pool

    pools, ready_pool = [], Workers.ready_pool
    monkeypatch.setattr("ldaspark.arrays.pool.cores", lambda: 2)
    monkeypatch.setattr(Workers, "ready_pool", wait_for_a_worker)
    monkeypatch.setattr("ldaspark.inputs.columnar.BATCH_ROWS", 20)
    found = ldaspark.fit(TEXTS, topics=4, iterations=30, keep_columns="text")
    assert len(pools) > 1
    assert planted.contents(found.folder.path) == planted.contents(model.folder.path)
    assert ldaspark.infer(None, TEXTS, model)["doc_id"].to_pylist() == list(range(240))


@pytest.mark.slow
def test_tables_last_as_long_as_the_model_unless_it_is_saved(tmp_path):
    model = ldaspark.fit(TEXTS, 4, iterations=10, report=tmp_path / "report.html")
    model.save(tmp_path / "saved")
    with pytest.raises(InputError, match="already exists"):
        model.save(tmp_path / "saved")
    with pytest.raises(InputError, match="Did you mean 'topics'"):
        model.table("topic")
    rows, copy, scratch = (
        model.table("doc_topics"),
        pickle.loads(pickle.dumps(model)),
        model.folder.path,
    )
    del model
    gc.collect()
    assert (scratch.exists(), (tmp_path / "report.html").exists()) == (False, True)
    assert ldaspark.load(tmp_path / "saved").table("doc_topics") == rows
    assert copy.infer(TEXTS).tolist() == rows["topic_distribution"].to_pylist()
    with pytest.raises(InputError, match=r"model\.save"):
        copy.table("topics")


def test_lists_and_dicts_stand_in_for_files():
    seeded = {"Fruit": ["apple", "plum"], "Sea": {"priority_words": ["whale"]}}
    model = ldaspark.fit(TEXTS, 4, topics_file=seeded, stop_words={"Banana"}, names={3: "Last"})
    assert (model.names[:2], model.names[3]) == (["Fruit", "Sea"], "Last")
    assert planted.themes_of(model)[:2] == ["fruit", "sea"]
    assert "banana" not in model.vocabulary
    assert ldaspark.fit(TEXTS, topics=seeded, iterations=2).names == ["Fruit", "Sea"]


def test_infer_takes_a_column_however_it_is_held(model):
    frame = pd.DataFrame({"text": [*TEXTS[:3], None], "id": range(4)})
    expected = model.infer([*TEXTS[:3], None])
    for column in (
        frame.text,
        frame[["text"]],
        frame[["text"]].to_numpy(),
        pa.table(frame)["text"],
        polars.Series(frame.text),
    ):
        assert np.array_equal(model.infer(column), expected, equal_nan=True)
    for table in (frame, frame.to_numpy(), frame.to_dict("records"), [[1, 2]]):
        with pytest.raises(InputError):
            model.infer(table)
    scores = ldaspark.infer(None, frame, model)
    assert scores["topic_distribution"].to_pylist() == [*expected[:3].tolist(), None]


def test_explain_and_similar(model, monkeypatch):
    themes, found = planted.themes_of(model), model.explain("The apple, a zebra and a STAR")
    assert [(each.word, each.topic) for each in found.words] == [
        ("apple", themes.index("fruit")),
        ("zebra", None),
        ("star", themes.index("space")),
    ]
    assert found.unknown == ["zebra"]
    near = model.similar(TEXTS[7], count=5)
    assert (near["doc_id"][0].as_py(), near["similarity"][0].as_py()) == (7, pytest.approx(1))
    assert {doc_id % 4 for doc_id in near["doc_id"].to_pylist()} == {3}
    monkeypatch.setattr("ldaspark.model.neighbours._CELLS", 30)
    assert model.similar(TEXTS[7], count=5) == near
    with pytest.raises(InputError, match="no word"):
        model.similar("zebra")


def test_words_and_names_stay_text_in_a_notebook():
    model = ldaspark.fit([[MARKUP, "b"], ["c"]], 2, iterations=2, names=[f'"{MARKUP}'] * 2)
    for page in (model._repr_html_(), model.explain([MARKUP, f"{MARKUP}2"])._repr_html_()):
        assert "<img" not in page
        assert "&lt;img/src=x&gt;<span>$</span>" in page


@pytest.mark.slow
def test_a_notebook_shows_progress_and_then_the_topics():
    shown = []
    with run_kernel() as kernel:
        kernel.execute_interactive(
            f"import ldaspark; ldaspark.fit({TEXTS} * 20, 4, iterations=3000)",
            output_hook=lambda message: shown.append(message["content"].get("data", {})),
            timeout=200,
        )
    assert any(data.get("text/plain", "").startswith("Sweep") for data in shown)
    assert any("apple" in data.get("text/html", "") for data in shown)


def test_a_model_is_saved_to_hadoops_file_systems_through_the_active_session(spark, model, mounted):
    model.save("viewfs://tests/data/saved")
    assert ldaspark.load(mounted / "saved").table("doc_topics") == model.table("doc_topics")
