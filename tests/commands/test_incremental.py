"""Learning from the new rows alone."""

import numpy as np
import planted
import pytest
from nights import ids, night, rows

import ldaspark
from ldaspark import GateError, InputError
from ldaspark.gibbs.carried import apportioned, row_sums
from ldaspark.gibbs.kernels.counts import from_cells


def test_topics_that_a_day_lacks_stay_and_shares_go_on(either, tmp_path):
    breakdowns = {"date_column": "day", "period": "day", "group_column": "desk"}
    first = night(tmp_path, 1, **breakdowns)
    second = night(tmp_path, 2, rows(2, ["sea"], 50), either)
    assert ids(second) == ids(first)
    assert second.manifest["changes"] == {"continued": 4}
    assert second.word_counts.sum() == first.word_counts.sum() + second.manifest["corpus"]["tokens"]
    shares = second.table("topics_over_time").to_pandas()
    then = first.table("topics_over_time").to_pandas()
    assert shares.share[:4].tolist() == then.share.tolist()
    assert shares.documents.tolist() == [200] * 4 + [50] * 4
    assert shares[4:].set_index("topic").share[ids(first)["sea"]] > 0.9
    assert set(second.table("topics_by_group")["documents"].to_pylist()) == {250}
    alone = ldaspark.fit(rows(2, ["sea"], 50), 4, previous=first, incremental=True)
    assert ldaspark.load(tmp_path).digest == alone.digest


def test_a_new_theme_gets_its_words_and_a_topic(tmp_path):
    first = night(tmp_path, 1)
    second = night(tmp_path, 2, rows(2, [*planted.FOUR, "law"]), max_new_topics=2)
    assert ids(second) == ids(first) | {"law": 4}
    assert ids(night(tmp_path, 3, max_new_topics=2)) == ids(second)


def test_no_day_counts_twice(tmp_path):
    night(tmp_path, 1)
    second = night(tmp_path, 2)
    assert night(tmp_path, 2).manifest == second.manifest
    assert night(tmp_path, 2, overwrite=True).digest == second.digest
    with pytest.raises(InputError, match="count twice"):
        night(tmp_path, 3, rows(1))
    night(tmp_path, 4)
    with pytest.raises(InputError, match="rollback --to 2026-03-02"):
        night(tmp_path, 3)
    ldaspark.rollback(None, tmp_path, "2026-03-02")
    night(tmp_path, 3)
    assert night(tmp_path, 4, overwrite=True).manifest["learned_from"]["documents"] == 800


def test_counts_fade_by_their_half_life(tmp_path):
    first = night(tmp_path, 1)
    second = night(tmp_path, 2, half_life=1)
    carried = second.word_counts.sum() - second.manifest["corpus"]["tokens"]
    assert carried == pytest.approx(first.word_counts.sum() / 2, abs=1)


def test_the_wrong_table_is_refused(tmp_path):
    night(tmp_path, 1)
    with pytest.raises(GateError, match="does not explain"):
        night(tmp_path, 2, rows(2, ["law"]), max_new_topics=2)


def test_vectors_keep_their_space_and_the_directions_of_absent_topics(tmp_path):
    random = np.random.default_rng(0)
    vectors = np.eye(4, 16)[np.arange(200) % 4] + random.normal(0, 0.1, (200, 16))
    first = night(tmp_path, 1, embeddings=vectors)
    second = night(tmp_path, 2, rows(2, ["fruit"], 50), embeddings=vectors[::4])
    assert np.array_equal(second.space.axes, first.space.axes)
    tops = second.infer(["unheard"] * 4, vectors[:4]).argmax(axis=1)
    assert [planted.themes_of(second)[top] for top in tops] == list(planted.FOUR)


def test_totals_are_apportioned_exactly_and_fairly():
    words, topics = np.indices((3000, 3)).reshape(2, -1)
    shared = apportioned(from_cells(words, topics, topics + 1, 3001), np.full(3001, 2))
    assert row_sums(shared).tolist() == [2] * 3000 + [0]
    assert shared.totals(3) == pytest.approx([1000, 2000, 3000], rel=0.01)
