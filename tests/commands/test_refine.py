import planted
import pytest

import ldaspark
from ldaspark import InputError

FIVE = tuple(planted.THEMES)
TEXTS = planted.texts(500, FIVE)
DATA = {"text": TEXTS, "shop": ["a", "b"] * 250}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refining") / "first"
    return ldaspark.train(None, DATA, folder, topics=5, group_column="shop", names={0: "Mine"})


@pytest.fixture(scope="module")
def merged(first, tmp_path_factory):
    edits = {"merge": [[3, 1]], "hide": [2], "names": {"3": "Both"}}
    return ldaspark.refine(None, DATA, first, edits, tmp_path_factory.mktemp("merged"))


def test_merging_hiding_and_renaming(first, merged):
    assert (merged.topic_ids, merged.names) == (
        [0, 2, 3, 4],
        ["Mine", first.names[2], "Both", first.names[4]],
    )
    assert merged.shares[2] == pytest.approx(first.shares[[1, 3]].sum(), abs=0.01)
    assert len(set(merged.top_words()[3]) & set(first.top_words()[4])) >= 8
    changes = [(row["status"], row["became"]) for row in merged.table("changes").to_pylist()]
    assert changes == [
        ("continued", [0]),
        ("merged", [3]),
        ("hidden", [2]),
        ("merged", [3]),
        ("continued", [4]),
    ]
    assert ldaspark.load(first.folder.path).manifest == first.manifest


def test_a_hidden_topic_absorbs_its_words_and_leaves_the_tables(first, merged):
    assert merged.shares[1] == pytest.approx(first.shares[2], abs=0.01)
    assert 2 not in merged.table("doc_topics")["top_topic"].to_pylist()
    assert (
        2
        not in ldaspark.infer(None, TEXTS, ldaspark.load(merged.folder.path))[
            "top_topic"
        ].to_pylist()
    )
    for name in ("doc_topic_weights", "typical_documents", "topics_by_group"):
        assert set(merged.table(name)["topic"].to_pylist()) == {0, 3, 4}
    groups = merged.table("topics_by_group").to_pandas().groupby("group")
    assert (groups.share.sum() + groups.hidden_share.max()).tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("topics", [4, 5])
def test_the_edits_last_through_later_nights(merged, topics):
    model = merged
    for seed in (1, 2):
        model = ldaspark.fit(planted.texts(500, FIVE, seed), topics, previous=model)
        assert (model.topic_ids, model.names[2], model.hidden) == (merged.topic_ids, "Both", {2})
        assert model.shares[2] == pytest.approx(0.4, abs=0.03)


def test_a_split_is_suggested_and_finds_the_two_themes(either, tmp_path):
    texts = [
        " ".join(word for word in text.split() if word in planted.WORDS[FIVE[at % 5]])
        for at, text in enumerate(TEXTS)
    ]
    coarse = ldaspark.fit(texts, 4)
    (mixed,) = [at for at, theme in enumerate(planted.themes_of(coarse)) if not theme]
    assert coarse.manifest["suggestions"] == {"merge": [], "split": [mixed]}
    (tmp_path / "edits.toml").write_text(f"\ufeffsplit = [{mixed}]\r\n")
    fine = ldaspark.refine(either, texts, coarse, tmp_path / "edits.toml", tmp_path / "fine")
    assert sorted(planted.themes_of(fine)) == sorted(FIVE)
    assert fine.table("changes")["became"][mixed].as_py() == [mixed, 4]
    plain = ldaspark.refine(None, texts, coarse, {"split": [mixed]}, tmp_path / "plain")
    assert planted.contents(fine.folder.path) == planted.contents(plain.folder.path)


def test_twins_are_flagged_and_their_merge_is_suggested():
    model = ldaspark.fit(planted.texts(themes=("fruit", "sea")), 3, priors="fixed", alpha=5, beta=5)
    (pair,) = model.manifest["suggestions"]["merge"]
    assert len({planted.themes_of(model)[topic] for topic in pair}) == 1
    assert "duplicate" in model.table("topics")["flags"][pair[0]].as_py()


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ("hide = [9]", "topic 9.*topics are 0, 1, 2, 3, 4"),
        ("merge = [[0, 1], [1, 2]]", "more than once"),
        ("merge = [0, 1]", r"merge is wrong.*\[\[3, 17\]\]"),
        ("merge = [[0, 1]]\n[names]\n1 = 'Gone'", "merged into 0"),
        ("[names]\nhide = [1]", r"Put \[names\] last"),
        ("splits = [1]", "Did you mean 'split'"),
        ("hide = [0, 1, 2, 3, 4]", "not hidden"),
        ("hide = 1, 2", "not TOML"),
    ],
)
def test_bad_edits(first, tmp_path, edits, message):
    (tmp_path / "edits.toml").write_text(edits)
    with pytest.raises(InputError, match=message):
        ldaspark.refine(None, DATA, first, tmp_path / "edits.toml", tmp_path / "new")


def test_another_corpus_and_the_old_folder_are_refused(first, tmp_path):
    with pytest.raises(InputError, match="not the corpus"):
        ldaspark.refine(
            None, {name: values[:50] for name, values in DATA.items()}, first, {}, tmp_path
        )
    with pytest.raises(InputError, match="never changed"):
        ldaspark.refine(None, DATA, first, {}, first.folder.path, overwrite=True)


def test_a_finished_run_with_other_edits_is_refused(first, tmp_path):
    once = ldaspark.refine(None, DATA, first, {"hide": [1]}, tmp_path, run="fix")
    again = ldaspark.refine(None, DATA, first, {"hide": [1]}, tmp_path, run="fix")
    assert again.manifest == once.manifest
    with pytest.raises(InputError, match=r"other edits.*--overwrite"):
        ldaspark.refine(None, DATA, first, {"hide": [2]}, tmp_path, run="fix")
    replaced = ldaspark.refine(
        None, DATA, first, {"hide": [2]}, tmp_path, run="fix", overwrite=True
    )
    assert replaced.hidden == {2}
