"""Every pair of features, over a first night, a second night and an edit, with Spark and without it."""

import random
from itertools import combinations

import numpy as np
import pandas as pd
import planted
import pytest

import ldaspark

FEATURES = {
    "incremental": {"incremental": True, "half_life": 30},
    "labels": {"label_column": "label"},
    "vectors": {"embedding_column": "vector"},
    "seeds": {"topics_file": {"Ocean": ["whale", "reef"]}},
    "background": {"background": True},
    "new_topics": {"max_new_topics": 1},
    "dates": {"date_column": "day", "period": "day"},
    "groups": {"group_column": "desk,age"},
    "passages": {"passages": 12},
    "holdout": {"holdout": 0.1},
    "copies_once": {"duplicates": "once"},
    "stems_and_phrases": {"stem": True, "phrases": True},
    "boilerplate": {"strip": "boilerplate"},
    "text": {"keep_columns": "text", "distributions": False},
    "grouped": {"kernel": "grouped"},
    "row_numbers": {},
}
ROWS = 120


def covering(size):
    """Return sets of features, chosen greedily, such that every pair of features is in one of them."""
    chance = random.Random(0)
    left = set(combinations(FEATURES, 2))
    sets = []
    while left:
        drawn = (
            sorted(chance.sample(list(FEATURES), size), key=list(FEATURES).index)
            for _ in range(300)
        )
        sets.append(max(drawn, key=lambda each: len(left & set(combinations(each, 2)))))
        left -= set(combinations(sets[-1], 2))
    return sets


def rows_of(day, features):
    numbers = np.arange(ROWS)
    noise = np.random.default_rng(day).normal(0, 0.1, (ROWS, 8))
    rows = pd.DataFrame({"text": planted.texts(ROWS, seed=day), "day": f"2026-03-0{day}"})
    rows["text"] += np.where(numbers % 3 == 1, "\nsent from the help desk", "")
    rows.loc[ROWS - 4, "text"] = rows.text[0]
    rows["id"] = [f"{day}-{number}" for number in numbers]
    rows["label"] = [planted.FOUR[at % 4] if at % 4 < 2 and at % 5 == 0 else None for at in numbers]
    rows["vector"] = list(np.eye(4, 8)[numbers % 4] + noise)
    rows["desk"] = pd.Series(numbers % 3).where(numbers + day != 9)  # with a gap
    rows["age"] = 20 + numbers % 50
    return rows.drop(columns="id") if "row_numbers" in features else rows


def nights(spark, folder, features):
    """Return the first night's model, the second's, and that one after a topic was named."""
    chosen = {name: value for feature in features for name, value in FEATURES[feature].items()}
    chosen |= {"topics": 4 + ("background" in features), "iterations": 12, "engine": "threads"}
    root = folder / "runs"
    folder.mkdir()
    models = []
    for day in (1, 2):
        rows_of(day, features).to_parquet(file := folder / f"{day}.parquet")
        models.append(
            ldaspark.train(spark, file, root, run=f"2026-03-0{day}", previous=root, **chosen)
        )
    edits = {"names": {models[-1].topic_ids[1]: "Mine"}}
    return *models, ldaspark.refine(spark, file, root, edits, root, run="edited")


def weights(model):
    table = model.table("doc_topic_weights").to_pandas()
    return table.set_index(["doc_id", "topic"]).weight.sort_index()


def check(features, first, second, edited):
    assert set(first.topic_ids) <= set(second.topic_ids)
    assert (edited.digest, edited.names[1]) == (second.digest, "Mine")
    pd.testing.assert_series_equal(weights(edited), weights(second))
    if "labels" in features:
        assert {"fruit", "space"} <= set(second.names)
    if "seeds" in features:
        assert ("Ocean" in second.names) == ("Ocean" in first.names)
    documents = ROWS * (1 + ("incremental" in features))
    for model in (second, edited):
        assert model.table("doc_topics")["status"].to_pylist() == ["ok"] * ROWS
        for feature, table, by in [
            ("dates", "topics_over_time", ["period"]),
            ("groups", "topics_by_group", ["group_column", "group"]),
        ]:
            if feature in features:
                counts = model.table(table).to_pandas().drop_duplicates(by).documents
                assert counts.sum() == documents * len(by)


@pytest.mark.slow
@pytest.mark.parametrize("features", combinations(FEATURES, 2), ids="+".join)
def test_each_pair_alone(features, tmp_path):
    check(features, *nights(None, tmp_path / "local", features))


@pytest.mark.slow
@pytest.mark.parametrize("features", covering(7), ids="+".join)
def test_each_pair_gives_the_same_tables_on_spark(spark, features, tmp_path):
    ours = nights(None, tmp_path / "local", features)
    theirs = nights(spark, tmp_path / "spark", features)
    check(features, *theirs)
    for local, on_spark in zip(ours, theirs, strict=True):
        assert planted.contents(on_spark.folder.path) == planted.contents(local.folder.path)
