"""A fixed model followed over time: intervals, findings, daily outputs and streams."""

import json
import random

import duckdb
import numpy as np
import pandas as pd
import planted
import pytest

import ldaspark
from ldaspark import InputError
from ldaspark.metrics import effects
from ldaspark.metrics.effects import Moments


def moments(theta):
    return Moments(len(theta), theta.mean(axis=0), theta.var(axis=0, ddof=1))


@pytest.mark.parametrize("size", [10, 50, 500])
@pytest.mark.parametrize("alpha", [0.05, 0.5])
def test_intervals_cover_about_95_in_100(size, alpha):
    """8,000 intervals have a standard error of a quarter of a point; the rest is the approximation."""
    chance = np.random.default_rng(0)
    own = np.linspace(0.5, 1.5, 20) * alpha
    overall, truth = moments(chance.dirichlet([alpha] * 20, 20_000)), own / own.sum()
    spans = [effects.interval(moments(chance.dirichlet(own, size)), overall) for _ in range(400)]
    assert 0.935 < np.mean([(low <= truth) & (truth <= high) for low, high in spans]) < 0.975


def drifting(count=1200):
    """Fruit rises over the year at the cost of the sea, and one shop has all the music."""
    chance, pools = (
        random.Random(0),
        {theme: planted.texts(count, (theme,)) for theme in planted.FOUR},
    )
    months = [at * 12 // count for at in range(count)]
    themes = [chance.choices(planted.FOUR, [2 + month, 7, 7, 13 - month])[0] for month in months]
    return pd.DataFrame(
        {
            "text": [pools[theme][at] for at, theme in enumerate(themes)],
            "at": [f"2026-{month + 1:02d}-05 14:30" for month in months],
            "shop": [
                "m" if theme == "music" and chance.random() < 0.3 else chance.choice("abc")
                for theme in themes
            ],
        }
    )


def test_a_planted_trend_and_difference_are_found(either, trained, tmp_path):
    ldaspark.infer(either, drifting(), trained, tmp_path, date_column="at", group_column="shop")
    themes, found = planted.themes_of(ldaspark.load(trained)), planted.table(tmp_path, "findings")
    trends = found[found.kind == "trend"]
    assert {themes[row.topic]: np.sign(row.difference) for row in trends.itertuples()} == {
        "fruit": 1,
        "sea": -1,
    }
    assert (found.group[0], themes[found.topic[0]]) == ("m", "music")
    shares = planted.table(tmp_path, "topics_over_time")
    assert ((shares.low < shares.document_share) & (shares.document_share < shares.high)).all()
    assert shares.groupby("period").document_share.sum().tolist() == pytest.approx([1] * 12)


def test_shuffled_dates_yield_next_to_nothing(trained, tmp_path):
    frame, runs_with_findings = drifting(), 0
    for seed in range(20):
        shuffled = frame.assign(
            **{
                name: frame[name].sample(frac=1, random_state=seed).to_numpy()
                for name in ("at", "shop")
            }
        )
        ldaspark.infer(
            None, shuffled, trained, tmp_path, date_column="at", group_column="shop", overwrite=True
        )
        runs_with_findings += bool(len(planted.table(tmp_path, "findings")))
    assert runs_with_findings <= 3  # one is expected


def test_one_long_post_makes_no_peak(trained, tmp_path):
    texts = ["apple plum " * 2000, *planted.texts(30, ("sea",))]
    ldaspark.infer(
        None,
        {"text": texts, "at": ["2026-01-05 14:30"] * 31},
        trained,
        tmp_path,
        date_column="at",
        period="hour",
    )
    peak = planted.table(tmp_path, "topics_over_time").sort_values("share").iloc[-1]
    assert (peak.share > 0.75, peak.document_share < 0.06, str(peak.period)) == (
        True,
        True,
        "2026-01-05 14:00:00",
    )


def test_rows_name_their_model_and_the_manifest_says_how_it_fits(trained, tmp_path):
    fits = []
    for texts in (
        planted.texts(seed=5),
        [
            " ".join(random.Random(at).choices(ldaspark.load(trained).vocabulary, k=30)) + " zebra"
            for at in range(99)
        ],
    ):
        scores = ldaspark.infer(
            None,
            {"text": texts, "model_id": texts},
            trained,
            tmp_path,
            overwrite=True,
            keep_columns="model_id",
            distributions=False,
        )
        manifest = json.loads((tmp_path / "manifest.json").read_text())
        fits.append(manifest["fit"])
    assert set(scores["ldaspark_model_id"].to_pylist()) == {manifest["model"]["id"]}
    assert (set(scores["n_unknown"].to_pylist()), scores["topic_distribution"].null_count) == (
        {1},
        99,
    )
    assert len(set(planted.table(tmp_path, "doc_topic_weights").doc_id)) == 99
    assert fits[0]["perplexity_ratio"] == pytest.approx(1, abs=0.15)
    assert (fits[1]["perplexity_ratio"] > 2, fits[1]["unknown_share"]) == (True, 1 / 31)


def test_no_rows_give_empty_tables(either, trained, tmp_path):
    empty = (
        either.createDataFrame([], "text string, shop string")
        if either
        else {"text": [], "shop": []}
    )
    assert planted.rows(ldaspark.infer(either, empty, trained, tmp_path, group_column="shop")) == []
    assert planted.table(tmp_path, "topics_by_group").empty


def test_daily_outputs_read_as_one_partitioned_table(either, trained, tmp_path):
    for day, count in [(1, 3), (2, 9), (2, 4)]:
        scores = ldaspark.infer(
            either,
            planted.texts(count),
            trained,
            tmp_path,
            partition=f"dt=2026-03-0{day}",
            overwrite=True,
        )
        assert len(planted.rows(scores)) == count
    query = (
        f"select day(dt), count(*) from '{tmp_path}/doc_topics/*/*.parquet' group by 1 order by 1"
    )
    assert duckdb.sql(query).fetchall() == [(1, 3), (2, 4)]
    if either:
        assert either.read.parquet(f"{tmp_path}/doc_topics").where("dt = '2026-03-02'").count() == 4
    with pytest.raises(InputError, match=r"dt=2026-03-01 in .* already exists"):
        ldaspark.infer(either, ["apple"], trained, tmp_path, partition="dt=2026-03-01")


def test_a_stream_gives_batch_results_across_a_restart(spark, trained, tmp_path):
    frame = pd.DataFrame({"id": range(21), "text": [*planted.texts(20), None]})
    (tmp_path / "in").mkdir()
    for number, part in enumerate([frame[:8], frame[8:]]):
        part.to_parquet(tmp_path / f"in/{number}.parquet")
        stream = spark.readStream.schema("id long, text string").parquet(str(tmp_path / "in"))
        writer = ldaspark.infer(spark, stream, trained).writeStream.trigger(availableNow=True)
        query = writer.start(
            str(tmp_path / "out"), "parquet", checkpointLocation=str(tmp_path / "checkpoint")
        )
        query.awaitTermination()
        assert sum(progress["numInputRows"] for progress in query.recentProgress) == len(part)
    streamed = spark.read.parquet(str(tmp_path / "out")).orderBy("doc_id")
    pd.DataFrame({"doc_id": [99], "status": ["uncommitted"]}).to_parquet(
        tmp_path / "out/part-9.parquet"
    )
    assert len(ldaspark.infer(None, tmp_path / "out", trained, text_column="status")) == 21
    assert planted.rows(streamed) == ldaspark.infer(None, frame, trained).to_pylist()


def test_a_session_keeps_only_the_last_few_models_that_it_has_scored(spark):
    from ldaspark.backends.spark import rdd_dataset

    frame = spark.createDataFrame([(0, "apple pear")], "id int, text string")
    models = [ldaspark.fit(planted.texts(20), 2, iterations=2, seed=seed) for seed in range(6)]
    first, *_ = (model.attach(frame) for model in models)
    assert len(rdd_dataset._REUSED[spark.sparkContext]) == rdd_dataset.MAX_REUSED
    assert first.first().top_weight == models[0].infer(["apple pear"]).max()


def test_text_that_no_topic_fits_is_pointed_out_and_not_quoted(trained, tmp_path, caplog):
    pd.DataFrame({"text": planted.texts(40)}).to_parquet(tmp_path / "usual.parquet")
    ldaspark.infer(None, tmp_path / "usual.parquet", trained, tmp_path / "usual")
    assert "far worse" not in caplog.text
    pd.DataFrame({"text": planted.texts(40, ["law"])}).to_parquet(tmp_path / "other.parquet")
    ldaspark.infer(None, tmp_path / "other.parquet", trained, tmp_path / "other")
    ldaspark.infer(None, tmp_path / "other.parquet", trained)
    assert caplog.text.count("far worse") == 2
    theme = planted.table(tmp_path / "other", "emerging").iloc[0]
    assert (len(theme.examples), len(theme.example_ids)) == (0, 5)


def test_a_frame_that_changes_between_evaluations_is_named(spark, trained):
    frame = spark.range(3000).where("java_method('java.lang.Math', 'random') < 0.5")
    scores = ldaspark.infer(spark, frame.selectExpr("'apple' as text"), trained)
    with pytest.raises(Exception, match="evaluated again"):
        [scores.collect() for _ in range(3)]
