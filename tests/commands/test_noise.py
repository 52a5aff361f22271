"""What a run warns of is true, and is said once."""

import itertools

import planted

import ldaspark


def test_short_texts_that_only_share_their_kept_words_are_no_copies(caplog):
    openings = [" ".join(words) for words in itertools.permutations(["is", "it", "the", "my", "a"])]
    texts = [f"{start} {end}" for start in openings for end in ("apple lemon", "comet orbit")]
    model = ldaspark.fit(texts, 2)
    assert (model.manifest["corpus"]["duplicate_share"], model.flagged("copies")) == (0, set())
    assert "copies" not in caplog.text

    model = ldaspark.fit(texts[:2] * 100, 2)
    assert (model.manifest["corpus"]["duplicate_share"], model.flagged("copies")) == (0.99, {0, 1})
    assert "99% of the documents are copies" in caplog.text


def test_a_small_theme_of_short_texts_is_not_flagged():
    small = [" ".join(planted.WORDS["law"][at : at + 8]) for at in range(5)]
    model = ldaspark.fit([*planted.texts(400), *small], 5, min_doc_count=1)
    assert "law" in planted.themes_of(model)
    assert not model.flagged("few_documents")


def test_many_like_warnings_are_counted(caplog):
    seeds = {"Fruit": ["apple", *(f"absent{letter}" for letter in "abcdefghijklmnopqrst")]}
    ldaspark.fit(planted.texts(), 4, topics_file=seeds)
    assert caplog.text.count("is ignored") == 5
    assert "There are 15 more like those." in caplog.text
