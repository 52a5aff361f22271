"""From topics to a taxonomy: their number, labels, names, wording and passages."""

import numpy as np
import pandas as pd
import planted
import pytest

import ldaspark
from ldaspark.errors import InputError


def frame(model, table):
    return model.table(table).to_pandas()


def test_a_seeded_topic_about_something_else_does_not_get_the_name(caplog):
    texts = [
        f"{text} mortgage" if at % 41 == 0 else text for at, text in enumerate(planted.texts(400))
    ]
    seeds = {"Mortgages": ["mortgage"], "Fruit": ["apple", "banana"]}
    model = ldaspark.fit(texts, 4, topics_file=seeds)
    flags = dict(frame(model, "topics")[["name", "flags"]].to_numpy())
    assert ("Mortgages" in flags, list(flags["Fruit"])) == (False, [])
    assert sum("off_subject" in own for own in flags.values()) == 1
    assert "'Mortgages'" in caplog.text


def themed(sizes):
    """Token lists about so many themes, each with its own fifteen words."""
    random = np.random.default_rng(0)
    themes = np.repeat(np.arange(len(sizes)), sizes)
    tokens = [[f"w{theme}x{word}" for word in random.integers(15, size=12)] for theme in themes]
    return pd.DataFrame({"words": tokens, "theme": themes})


@pytest.mark.parametrize("n_themes", [5, 20, 400])
def test_with_no_k_there_are_about_as_many_topics_as_were_planted(n_themes, caplog):
    caplog.set_level("INFO", "ldaspark")
    model = ldaspark.fit(themed([60] * n_themes), tokens_column="words", iterations=4)
    assert n_themes <= model.n_topics <= 2.5 * n_themes
    assert f"The model gets {model.n_topics} topics" in caplog.text


def test_a_later_night_keeps_the_chosen_k(either, tmp_path):
    settings = {"tokens_column": "words", "iterations": 10}
    themed([60] * 10).to_parquet(tmp_path / "in.parquet")
    first = ldaspark.train(either, tmp_path / "in.parquet", tmp_path / "first", **settings)
    assert first.digest == ldaspark.fit(tmp_path / "in.parquet", **settings).digest
    later = ldaspark.fit(themed([60] * 10 + [20] * 30), previous=first, **settings)
    assert later.n_topics == first.n_topics


def labelled():
    """Three themes of four have a label, on a fifth of their rows."""
    themes = [planted.FOUR[at % 4] for at in range(400)]
    labels = [name if at % 5 == 0 and name != "sea" else None for at, name in enumerate(themes)]
    return pd.DataFrame({"id": range(400), "text": planted.texts(400), "label": labels}), themes


def test_labels_get_their_topics_and_the_rest_are_free(either, tmp_path):
    rows, themes = labelled()
    rows.to_parquet(tmp_path / "in.parquet")
    settings = {"topics": 4, "label_column": "label"}
    ldaspark.train(either, tmp_path / "in.parquet", tmp_path / "model", **settings)
    model = ldaspark.load(tmp_path / "model")
    assert model.digest == ldaspark.fit(rows, **settings).digest
    found = dict(zip(planted.themes_of(model), model.names, strict=True))
    assert [found[name] for name in planted.FOUR[:3]] == list(planted.FOUR[:3])
    expected = [found[name] for name in themes]
    assert list(frame(model, "doc_topics").sort_values("doc_id").top_topic_name) == expected
    assert [model.names[at] for at in model.infer(list(rows.text)).argmax(axis=1)] == expected


def test_a_row_may_have_several_labels_and_some_row_must_have_one():
    rows, _ = labelled()
    rows["label"] = [[name] if isinstance(name, str) else None for name in rows.label]
    rows.loc[400] = 400, "apple comet lemon orbit", ["fruit", "space"]
    model = ldaspark.fit(rows, "auto", label_column="label")
    weights = frame(model, "doc_topic_weights").query("doc_id == 400 and weight > 0.3")
    assert (sorted(model.names), sorted(weights.name)) == (
        ["fruit", "music", "space"],
        ["fruit", "space"],
    )
    with pytest.raises(InputError, match="No row to train on has a label"):
        ldaspark.fit(rows.assign(label=" "), 4, label_column="label")


def test_a_name_prefers_a_phrase_that_is_used_and_repeats_no_form():
    texts = planted.texts(200, ("fruit", "space"))
    added = (
        "quarterly dividend, {0}, quarterly dividend",
        "planets {0} planets planet planet planets",
    )
    model = ldaspark.fit([added[at % 2].format(text) for at, text in enumerate(texts)], 2)
    of_fruit, of_space = sorted(model.names, key=lambda name: "planet" in name)
    assert "quarterly dividend" in of_fruit
    assert of_space.count("planet") == 1


def test_a_phrase_that_few_of_the_documents_have_is_no_name():
    texts = planted.texts(400, ("fruit", "space"))
    added = ", charged twice" * 6
    model = ldaspark.fit([text + added * (at % 8 == 0) for at, text in enumerate(texts)], 2)
    assert {"charged", "twice"} <= {word for words in model.top_words(20) for word in words}
    assert "charged twice" not in " ".join(model.names)
    assert [name.count(", ") for name in model.names] == [2, 2]


def test_wording_is_found_where_it_differs_and_nowhere_else(either, tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"text": planted.texts(800), "age": random.uniform(18, 80, 800).round(1)})
    rows["shop"] = random.choice(["north", "south"], 800)
    rows["day"] = random.choice(["2026-01-05", "2026-02-05"], 800)
    is_fruit = rows.index % 4 == 0
    rows.loc[is_fruit & (rows.shop == "north"), "text"] += " kiwi kiwi"
    rows.loc[is_fruit & (rows.day > "2026-02"), "text"] += " papaya papaya"
    rows.to_parquet(tmp_path / "in.parquet")
    settings = {"topics": 4, "group_column": "shop,age", "date_column": "day"}
    model = ldaspark.train(either, tmp_path / "in.parquet", tmp_path / "model", **settings)
    assert frame(model, "words_by_group")[["group", "word"]].to_numpy().tolist() == [
        ["north", "kiwi"]
    ]
    over_time = frame(model, "words_over_time")
    assert (list(over_time.word), str(over_time.period[0])) == (["papaya"], "2026-02-01")
    ages = frame(model, "topics_by_group").query("group_column == 'age'").drop_duplicates("group")
    assert (len(ages), ages.documents.sum(), ages.documents.min() > 70) == (8, 800, True)


def test_passages_say_which_stretch_is_about_what(either, tmp_path):
    parts = [". ".join(planted.texts(6, (theme,), seed=1)) + "." for theme in planted.FOUR]
    rows = pd.DataFrame({"id": range(201), "text": [*planted.texts(200), "\n\n".join(parts)]})
    rows.to_parquet(tmp_path / "in.parquet")
    model = ldaspark.train(
        either, tmp_path / "in.parquet", tmp_path / "model", topics=4, passages=40
    )
    assert model.digest == ldaspark.fit(rows, 4, passages=40).digest
    assert sorted(frame(model, "doc_topics").doc_id) == list(rows.id)
    ldaspark.infer(either, tmp_path / "in.parquet", model, tmp_path / "scores")
    themes = dict(zip(model.topic_ids, planted.themes_of(model), strict=True))
    for table in frame(model, "passages"), pd.read_parquet(tmp_path / "scores/passages"):
        own = table.query("doc_id == 200").sort_values("start")
        assert (
            "".join(rows.text[200][row.start : row.end] for row in own.itertuples())
            == rows.text[200]
        )
        assert list(dict.fromkeys(own.top_topic.map(themes))) == list(planted.FOUR)
