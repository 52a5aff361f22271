"""The start, names, flags, copies and boilerplate; and settings that could spoil a run."""

import base64
import random
from dataclasses import replace

import numpy as np
import planted
import pyarrow as pa
import pytest
from scipy import optimize, special

import ldaspark
from ldaspark.corpus import start_sample
from ldaspark.gibbs import anchors, learning, schedule
from ldaspark.gibbs.kernels.counts import from_cells
from ldaspark.gibbs.priors import Steer, shape_of_priors
from ldaspark.model.names import with_names
from ldaspark.settings import SamplerSettings

TEXTS = planted.texts(400)
FOOTER = (
    "This message contains confidential information intended solely for named recipients worldwide"
)


def start(texts, steers):
    vocabulary, docs = planted.encode(texts)
    whole = planted.documents(docs)
    found = anchors.start(
        whole, np.bincount(whole.words), shape_of_priors(steers(vocabulary), len(vocabulary))
    )
    return planted.as_model(vocabulary, docs, found)


def test_the_anchors_alone_find_the_themes():
    found = start(planted.texts(600, tuple(planted.THEMES)), lambda _: [Steer()] * 5)
    assert sorted(planted.themes_of(found)) == sorted(planted.THEMES)


def test_priority_words_are_their_topics_anchors():
    def steers(words):
        return [
            Steer(),
            Steer(excluded=[words.index("star")]),
            Steer(1, [words.index("harp")], 0.3),
            Steer(),
        ]

    found = start(TEXTS, steers)
    assert planted.themes_of(found)[2] == "music"
    assert sorted(planted.themes_of(found)) == sorted(planted.FOUR)
    assert found.topic_word[1, found.vocabulary.index("star")] < 1e-9


@pytest.mark.parametrize(
    ("texts", "settings"),
    [
        (["apple", "plum"], {"topics": 2}),
        (["apple apple"], {"topics": 3}),
        (["apple plum", "star comet", "plum"], {"topics": 50}),
        ([" ".join(text.split()[:2]) for text in TEXTS], {"topics": 4, "background": True}),
        (TEXTS, {"topics": 1000}),
    ],
)
def test_the_start_copes_with_the_edges(texts, settings, monkeypatch):
    """The start may decline, but a model that it gives must hold every token that it can place."""
    starts, real = [], anchors.start
    monkeypatch.setattr(anchors, "start", lambda *given: starts.append(real(*given)) or starts[0])
    model = ldaspark.fit(texts, iterations=4, **settings)
    assert (starts[0] is None) == all(" " not in text for text in texts)
    if starts[0]:
        placed = planted.dense(starts[0].count_sums, model.n_topics).sum(axis=1) / starts[0].samples
        paired = [
            any(word in text.split() and " " in text for text in texts) for word in model.vocabulary
        ]
        assert placed == pytest.approx(model.word_counts * paired, rel=0.02)
    assert len(set(model.names)) == model.n_topics


def test_the_sample_is_bounded_and_the_same_in_any_order_and_batching(monkeypatch):
    monkeypatch.setattr(start_sample, "INIT_SAMPLE_TOKENS", 3000)
    rows = [{"id": at, "text": text} for at, text in enumerate([*TEXTS, " ".join(TEXTS[::4])])]
    seen, real = [], anchors.start
    monkeypatch.setattr(anchors, "start", lambda *given: seen.append(given[0]) or real(*given))
    first = ldaspark.fit(rows, 4, iterations=4)
    monkeypatch.setattr("ldaspark.inputs.columnar.BATCH_ROWS", 201)
    assert np.array_equal(ldaspark.fit(rows[::-1], 4, iterations=4).topic_word, first.topic_word)
    assert 3000 <= len(seen[0].words) < 3500


def test_names_tell_topics_apart_and_only_automatic_ones_are_renewed():
    model = ldaspark.fit(
        [f"film film film {text}" for text in TEXTS], 4, priors="fixed", max_doc_fraction=1
    )
    assert all(words[0] == "film" for words in model.top_words())
    assert sum("film" in name for name in model.names) < 4
    stale = replace(
        model, names=["old words here", "Mine", "Mine too", model.names[3]], named=frozenset({1, 2})
    )
    renewed = with_names(stale, {2: ""})
    assert (renewed.names[1::2], renewed.named) == (["Mine", model.names[3]], {1})
    for at in (0, 2):
        assert set(renewed.names[at].split(", ")) <= set(model.top_words(20)[at])


def flags_by_word(model, word):
    topic = model.topic_word[:, model.vocabulary.index(word)].argmax()
    return model.table("topics")["flags"][topic].as_py()


def test_junk_is_flagged_and_its_cures_work(either, tmp_path, caplog):
    copied = "vote early tomorrow friends retweet election polling station"
    texts = [f"{text}\n{FOOTER} {at}" if at % 3 == 0 else text for at, text in enumerate(TEXTS)] + [
        copied
    ] * 200
    junk = ldaspark.train(either, texts, tmp_path / "junk", topics=6, engine="threads")
    assert [flags_by_word(junk, word) for word in ("confidential", "apple")] == [
        ["boilerplate"],
        [],
    ]
    assert "copies" in flags_by_word(junk, "retweet")
    assert junk.manifest["corpus"]["duplicate_share"] == pytest.approx(199 / 600)
    assert "--duplicates once" in caplog.text
    typical = junk.table("typical_documents").to_pandas()
    assert (typical.doc_id >= 400).sum() == 1

    cures = {"strip": "boilerplate", "duplicates": "once", "min_doc_count": 1}
    cured = ldaspark.train(either, texts, tmp_path / "cured", topics=5, engine="threads", **cures)
    assert (
        "confidential" in cured.vocabulary,
        cured.word_counts[cured.vocabulary.index("retweet")],
    ) == (False, 1)
    assert (len(cured.table("assignments")), cured.table("doc_topics")["top_topic"].null_count) == (
        401,
        0,
    )
    assert len(cured.table("doc_topics")) == 600
    assert ldaspark.load(tmp_path / "cured").explain(f"apple\n{FOOTER.upper()}  77").unknown == []


def test_tiny_topics_and_those_of_one_document_are_flagged(command, tmp_path):
    long = " ".join(random.Random(0).choices(planted.WORDS["law"], k=3000))
    model = ldaspark.train(None, [*TEXTS, long], tmp_path, topics=9, min_doc_count=1)
    assert "few_documents" in flags_by_word(model, "jury")
    assert "tiny" in model.table("topics")["flags"][model.shares.argmin()].as_py()
    shown = command("topics", tmp_path)
    assert "(few_documents)" in shown.stdout
    assert "Cure: lower --topics" in shown.stderr


def test_the_dry_run_suggests_stripping_quotes():
    texts = [f"{text}\n> {other}" for text, other in zip(TEXTS, TEXTS[::-1], strict=True)]
    assert "--strip quotes" in ldaspark.fit(texts, 2, dry_run=True)["advice"][0]
    assert "Consider" not in str(ldaspark.fit(texts, 2, dry_run=True, strip="quotes")["advice"])


def test_copies_are_spread_over_the_shards():
    model = ldaspark.fit([TEXTS[0]] * 9000 + TEXTS, 4, iterations=2, shards=4, dry_run=True)
    assert model["largest_shard"] < 1.1 * model["tokens"] / 4


def test_huge_documents_are_spread_over_the_shards_and_keep_one_row(either, tmp_path):
    book = " ".join(TEXTS * (120_000 // len(" ".join(TEXTS).split()) + 1))
    texts = [book, book, f"{book} apple", *TEXTS]
    frame = pa.table({"id": [0, *range(len(texts) - 1)], "text": texts})
    model = ldaspark.train(either, frame, tmp_path, topics=4, iterations=3, samples=1, shards=8)
    sizes = model.manifest["corpus"]
    assert sizes["documents"] == len(texts)
    assert sizes["largest_shard"] < 1.1 * sizes["tokens"] / 8

    rows, counts = model.table("assignments").to_pylist(), np.zeros(model.topic_word.T.shape)
    for row in rows:
        np.add.at(counts, (row["word_ids"], row["topics"]), 1)
    assert np.array_equal(counts, model.mean_counts().toarray())
    assert sorted((row["doc_id"], row["word_ids"]) for row in rows) == sorted(
        (at, sorted(next(model.encoded([text]))[0].words))
        for at, text in zip(frame["id"].to_pylist(), texts, strict=True)
    )


@pytest.mark.parametrize(
    ("recipe", "samples", "burn_in"), [(schedule.COLD, 200, 150), (schedule.WARM, 50, 38)]
)
def test_many_samples_leave_the_burn_in(recipe, samples, burn_in, caplog):
    assert (
        schedule.plan(SamplerSettings.of({"topics": 2, "samples": samples}), recipe).burn_in
        == burn_in
    )
    assert "burn-in" not in caplog.text
    schedule.plan(
        SamplerSettings.of({"topics": 2, "samples": samples, "iterations": samples}), recipe
    )
    assert "leaves a burn-in of 0" in caplog.text


def test_learned_priors_keep_the_proportions():
    priors = ldaspark.fit(TEXTS, 4, proportions=[5, 3, 1, 1]).estimate.priors
    assert not priors.by_length
    assert priors.alpha / priors.alpha.sum() == pytest.approx([0.5, 0.3, 0.1, 0.1], rel=1e-5)


def test_the_update_of_beta_reaches_the_most_likely_value():
    chance = np.random.default_rng(0)
    table = np.array(
        [chance.multinomial(2000, phi) for phi in chance.dirichlet([0.05] * 300, 20)]
    ).T
    counts, beta = from_cells(*np.nonzero(table), table[table > 0], 300), 1.0
    for _ in range(5):
        beta = learning.fit_beta(beta, counts, shape_of_priors([Steer()] * 20, 300))

    def loss(mass):
        cells = (special.gammaln(table + mass) - special.gammaln(mass)).sum()
        return 20 * (special.gammaln(2000 + 300 * mass) - special.gammaln(300 * mass)) - cells

    assert beta == pytest.approx(optimize.minimize_scalar(loss, bounds=(0.001, 1)).x, rel=1e-3)
    assert beta == pytest.approx(0.05, rel=0.1)


def test_bags_in_word_order_do_not_flatter_the_perplexity(tmp_path):
    """Each word comes twice, so every other token would give away its neighbour."""
    chance = random.Random(0)
    bags = [chance.sample(range(20), 3) for _ in range(600)]
    (tmp_path / "a.ldac").write_text(
        "".join(f"3 {' '.join(f'{word}:2' for word in bag)}\n" for bag in bags)
    )
    shuffled = [chance.sample([str(word) for word in bag * 2], 6) for bag in bags]
    ordered = [[str(word) for word in bag for _ in range(2)] for bag in bags]
    found, fair, flattered = (
        ldaspark.fit(data, 20, holdout=0.3).manifest["measures"]["perplexity"]
        for data in (tmp_path / "a.ldac", shuffled, ordered)
    )
    assert flattered < 0.7 * fair
    assert found == pytest.approx(fair, rel=0.25)


def test_attachments_are_flagged_and_a_theme_in_set_phrases_is_not():
    chance = random.Random(0)
    attachments = [base64.b64encode(chance.randbytes(30_000)).decode() for _ in range(40)]
    reports = [
        f"{chance.choice(planted.WORDS['law'])} quarterly net profit rose versus prior year revenue {at}"
        for at in range(200)
    ]
    model = ldaspark.fit([*TEXTS, *attachments, *reports], 6, iterations=40)
    topics = model.table("topics").to_pandas()
    fragments = topics[[max(map(len, words)) <= 3 for words in topics.top_words]]
    assert len(fragments)
    assert all("incoherent" in flags for flags in fragments["flags"])
    assert "seen nowhere else" in fragments.flag_evidence.iloc[0][0]
    assert "boilerplate" not in flags_by_word(model, "quarterly")
