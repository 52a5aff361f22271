"""Families: who is in them, their tables, and what lasts from night to night."""

import string

import nights
import numpy as np
import pandas as pd
import planted
import pytest

import ldaspark
from ldaspark import InputError

SUBJECTS = [(wider, own) for wider in "abc" for own in "xyz"]


def tickets(count=900, subjects=SUBJECTS, seed=0):
    """Subjects have no word in common. A ticket also has some words of a subject of the same wider one."""
    random = np.random.default_rng(seed)

    def words(wider, own, count):
        return [f"q{wider}{own}{letter}" for letter in random.choice([*"klmnoprt"], count)]

    rows = []
    for number in range(count):
        wider, own = subjects[number % len(subjects)]
        other = random.choice([each for first, each in subjects if first == wider])
        text = " ".join(words(wider, own, 14) + words(wider, other, 5))
        rows.append((f"{seed}-{number}", text, wider, f"2026-03-{seed + 1:02d}"))
    return pd.DataFrame(rows, columns=["id", "text", "desk", "day"])


def frame(model, table):
    return model.table(table).to_pandas()


def ids(model):
    """Each subject's topic."""
    return dict(zip((words[0][1:3] for words in model.top_words()), model.topic_ids, strict=True))


def members(model):
    subject_of = {topic: subject for subject, topic in ids(model).items()}
    families = frame(model, "families")
    return {row.family: sorted(map(subject_of.get, row.topics)) for row in families.itertuples()}


def family_of(model, subject):
    return next(family for family, own in members(model).items() if subject in own)


def names(model):
    return dict(frame(model, "families")[["family", "name"]].to_numpy())


TABLES = {"group_column": "desk", "date_column": "day", "period": "day"}
WIDER = [[wider + own for own in "xyz"] for wider in "abc"]


@pytest.fixture(scope="module")
def model():
    return ldaspark.fit(tickets(), 9, families=3, **TABLES)


def test_topics_are_grouped_by_the_words_of_their_documents(model):
    assert sorted(members(model).values()) == WIDER
    topics = frame(model, "topics")
    families = frame(model, "families").set_index("family")
    assert list(topics.family_name) == list(families.name[topics.family])
    assert families.share.to_dict() == pytest.approx(topics.groupby("family").share.sum().to_dict())
    assert not set(families.name) & set(topics.name)
    tree = frame(model, "topic_tree").dropna(subset="family").set_index("family")
    assert tree.share.to_dict() == pytest.approx(families.share.to_dict())
    assert tree.name.to_dict() == names(model)


def test_unrelated_topics_are_not_joined_unless_that_is_asked_for():
    assert len(frame(ldaspark.fit(planted.texts(), 4), "families")) == 4
    assert len(frame(ldaspark.fit(planted.texts(), 4, families=2), "families")) == 2
    with pytest.raises(InputError, match="--families is 5, but there are 4 topics"):
        ldaspark.fit(planted.texts(), 4, families=5)


def test_the_tables_are_those_of_the_summed_weights(either, model, tmp_path):
    rows = tickets().assign(day=[f"2026-03-0{at % 2 + 1}" for at in range(900)])
    rows.to_parquet(tmp_path / "in.parquet")
    settings = {"topics": 9, "families": 3, **TABLES}
    trained = ldaspark.train(either, tmp_path / "in.parquet", tmp_path / "model", **settings)
    assert frame(trained, "families").equals(frame(model, "families"))
    scores = frame(trained, "doc_topics").set_index("doc_id").loc[rows.id]
    theta = pd.DataFrame(np.stack(scores.topic_distribution))
    summed = theta.T.groupby(frame(trained, "topics").family).sum().T
    assert list(scores.top_family) == list(summed.idxmax(axis=1))
    assert list(scores.top_family_name) == list(scores.top_family.map(names(trained)))

    for tables, key, weights in [("topics", "topic", theta), ("families", "family", summed)]:
        tops = weights.idxmax(axis=1)
        leading = frame(trained, tables).set_index(key).leading_documents
        assert leading.to_dict() == tops.value_counts().to_dict()
        for suffix, field in [("by_group", "group"), ("over_time", "period")]:
            values = rows.desk if field == "group" else rows.day
            for row in frame(trained, f"{tables}_{suffix}").to_dict("records"):
                own = values == str(row[field])
                assert row["document_share"] == pytest.approx(
                    weights[row[key]][own].mean(), abs=1e-6
                )
                assert row["low"] <= row["document_share"] <= row["high"]
                assert row["leading_documents"] == (tops[own] == row[key]).sum()
    found = frame(trained, "family_findings").query("difference > 0")
    assert dict(found[["group", "family"]].to_numpy()) == {
        wider: family_of(trained, f"{wider}x") for wider in "abc"
    }


def test_sql_and_the_stage_give_the_family(on_spark, model):
    rows = tickets(9, seed=5)
    expected = model.attach(rows)[["top_family", "top_family_name"]].to_numpy().tolist()
    assert [family for family, _ in expected] == [family_of(model, "".join(s)) for s in SUBJECTS]
    given = on_spark.createDataFrame(
        rows[["id", "text"]].to_numpy().tolist(), "id string, text string"
    )
    model.register(on_spark, "subject")
    scored = (
        given.selectExpr("id", "subject(text) AS s")
        .orderBy("id")
        .select("s.family", "s.family_name")
    )
    staged = (
        model.transformer().transform(given).orderBy("id").select("top_family", "top_family_name")
    )
    assert [*map(list, scored.collect())] == [*map(list, staged.collect())] == expected


def test_a_new_topic_joins_a_family_or_founds_one(tmp_path):
    first = ldaspark.fit(tickets(subjects=SUBJECTS[1:]), 8)
    later = ldaspark.fit(tickets(1000, [*SUBJECTS, ("d", "x")], seed=1), 10, previous=first)
    before = members(first)
    after = members(later)
    assert {family: [s for s in after[family] if s != "ax"] for family in before} == before
    assert {subject[0] for subject in after[family_of(later, "ax")]} == {"a"}
    assert family_of(later, "ax") in before
    assert after[max(before) + 1] == ["dx"]


def test_a_move_and_a_name_last_and_the_history_follows(either, tmp_path):
    settings = {"topics": 9, "families": 3, **TABLES}
    first = nights.night(tmp_path, 1, tickets(), either, **settings)
    home = family_of(first, "bx")
    edits = {"move": {ids(first)["az"]: home}, "family_names": {home: "Billing"}}
    ldaspark.refine(either, tickets(), tmp_path, edits, tmp_path, run="edits")
    last = nights.night(tmp_path, 2, tickets(seed=1), either, **settings)
    assert (members(last)[home], names(last)[home]) == (["az", "bx", "by", "bz"], "Billing")

    family = frame(last, "topics").set_index("topic").family
    topics = frame(last, "topics_over_time")
    expected = topics.groupby(["period", topics.topic.map(family)]).share.sum()
    shares = frame(last, "families_over_time").set_index(["period", "family"])
    assert shares.share.to_dict() == pytest.approx(expected.to_dict(), abs=1e-6)
    assert list(shares.xs(home, level="family").leading_documents) == [400, 400]
    assert frame(last, "families").set_index("family").leading_documents[home] == 800
    assert list(frame(last, "topics").leading_documents) == [200] * 9

    finer = ldaspark.fit(tickets(seed=2), previous=last, families=6)
    assert (len(members(finer)), names(finer)[home]) == (6, "Billing")
    assert "az" in members(finer)[home]


def test_a_person_can_found_a_family_but_a_mistyped_one_is_refused(model):
    topic = ids(model)["ax"]
    with pytest.raises(InputError, match=r"family 7, which the model lacks.*move a topic to 3"):
        model.refine(tickets(), {"move": {topic: 7}})
    founded = model.refine(tickets(), {"move": {topic: 3}, "family_names": {3: "Apart"}})
    assert (members(founded)[3], names(founded)[3]) == (["ax"], "Apart")


def test_reduce_follows_the_families_and_takes_no_members_name(model):
    named = model.refine(tickets(), {"names": {0: "One member"}})
    reduced = named.refine(tickets(), {"reduce": 3})
    assert sorted(reduced.names) == sorted(names(model).values())
    assert all(len({word[1] for word in words}) == 1 for words in reduced.top_words(24))
    for count in (2, 5):
        merges = (other := named.refine(tickets(), {"reduce": count})).manifest["edits"]["merge"]
        is_merged = any(0 in group for group in merges)
        assert (other.n_topics, "One member" in other.names) == (count, not is_merged)


def test_a_hidden_topic_counts_for_no_family(model):
    hidden = model.refine(tickets(), {"hide": [ids(model)["ax"]]})
    own = frame(hidden, "families").set_index("family").loc[family_of(model, "ax")]
    assert (own.leading_documents, len(own.topics)) == (200, 3)
    assert own.share == pytest.approx(2 / 9, abs=0.01)
    shares = frame(hidden, "families_over_time")
    assert shares.share.sum() + shares.hidden_share[0] == pytest.approx(1)


def test_tables_by_group_and_period_grow_with_the_documents_alone(tmp_path):
    settings = {"topics": 40, "max_retired_share": 1, **TABLES}
    subjects = [(wider, own) for wider in string.ascii_lowercase[:10] for own in "wxyz"]
    for day in (1, 2):
        rows = tickets(1200, subjects, seed=day).assign(desk=[f"d{at}" for at in range(1200)])
        model = nights.night(tmp_path, day, rows, **settings)
    cells = frame(model, "topics_by_group_over_time")
    assert len(cells) < 4 * 2400
    assert cells.leading_documents.sum() == 2400
    assert cells.groupby(["group", "period"]).share.sum().min() > 0.8
    stored = frame(model, "share_sums").dropna(subset=["group", "period"])
    assert stored["columns"].map(len).mean() < 6


def test_past_a_hundred_topics_the_summary_has_the_families(command, tmp_path):
    tickets().to_parquet(tmp_path / "in.parquet")
    flags = "--input", tmp_path / "in.parquet", "--output", tmp_path / "model", "--iterations", 10
    trained = command("train", *flags, "--topics", 120, "--families", 3)
    counts = [int(line.split()[1]) for line in trained.stdout.splitlines()]
    assert (len(counts), sum(counts), counts) == (3, 900, sorted(counts, reverse=True))
    assert "of the topics. Cure" in trained.stderr
    assert len(command("topics", tmp_path / "model").stdout.splitlines()) == 120
