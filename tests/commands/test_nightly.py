import json
import re
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import planted
import pytest

import ldaspark
from ldaspark import GateError, InputError
from ldaspark.backends.choice import backend_for
from ldaspark.commands.name import name_topics
from ldaspark.gibbs.priors import Steer, shape_of_priors
from ldaspark.metrics import gate
from ldaspark.model import origins, warm_start
from ldaspark.settings import NightlySettings
from ldaspark.storage.location import LocalLocation
from ldaspark.storage.manifest import ModelManifest
from ldaspark.storage.root_of_runs import Root
from ldaspark.storage.transaction import transaction
from ldaspark.text.vocabulary import Encoder


def night(spark, root, day, themes, **settings):
    rows = [
        (i, text, f"2026-0{i % 2 + 1}-01")
        for i, text in enumerate(planted.texts(400, themes, seed=day))
    ]
    frame = pd.DataFrame(rows, columns=["id", "text", "created"])
    defaults = {
        "topics": len(themes),
        "holdout": 0.1,
        "date_column": "created",
        "engine": "threads",
    }
    return ldaspark.train(
        spark, frame, root, run=f"2026-03-0{day}", previous=root, **defaults | settings
    )


def publish(root, name, finished, keep):
    """Add a run that has nothing but a manifest."""
    manifest = ModelManifest(finished=finished, settings={"run": name})
    with transaction(root) as opened:
        change = Root(root).after_publishing(name, manifest, keep)
        (root / name / "manifest.json").write_json(manifest.as_json())
        opened.commit(change)


def ids(model):
    return dict(zip(planted.themes_of(model), model.topic_ids, strict=True))


@pytest.fixture(scope="module")
def nights(either, tmp_path_factory):
    """The second night drops fruit and brings law; the third brings fruit back, with one more topic."""
    root = tmp_path_factory.mktemp("nightly") / "runs"
    first = night(either, root, 1, planted.FOUR)
    with backend_for(either) as backend:
        name_topics(backend, backend.locate(root), {ids(first)["sea"]: "The <b>sea</b>"})
    second = night(either, root, 2, ("space", "music", "sea", "law"), max_perplexity_ratio=1.1)
    return root, first, second, night(either, root, 3, tuple(planted.THEMES), keep_runs=2)


def test_ids_and_names_continue_and_are_never_reused(nights):
    root, first, second, third = nights
    kept = {theme: topic for theme, topic in ids(first).items() if theme != "fruit"}
    assert ids(second) == kept | {"law": 4}
    assert ids(third) == kept | {"law": 4, "fruit": 5}
    assert third.topic_ids == sorted(third.topic_ids)
    assert third.names[third.topic_ids.index(kept["sea"])] == "The <b>sea</b>"
    changes = {
        row["topic"]: row
        for row in LocalLocation(root / "2026-03-02/changes").read_table().to_pylist()
    }
    assert {topic: row["status"] for topic, row in changes.items()} == (
        dict.fromkeys(kept.values(), "continued") | {4: "new", ids(first)["fruit"]: "retired"}
    )
    assert set(changes[4]["words_added"]) <= set(planted.WORDS["law"])
    assert changes[4]["share_change"] == pytest.approx(0.25, abs=0.03)
    docs = LocalLocation(root / "2026-03-03/doc_topics").read_table().sort_by("doc_id").to_pandas()
    assert docs.top_topic[:5].tolist() == [ids(third)[theme] for theme in planted.THEMES]
    assert [
        third.topic_ids[np.argmax(theta)] for theta in docs.topic_distribution
    ] == docs.top_topic.tolist()


def test_the_pointer_retention_and_a_repeated_run(either, nights):
    root, *_, third = nights
    assert sorted(path.name for path in root.glob("2026*")) == ["2026-03-02", "2026-03-03"]
    assert night(either, root, 2, ("space", "music", "sea", "law")).manifest == nights[2].manifest
    with pytest.raises(InputError, match="finished, from other rows"):
        night(either, root, 2, planted.FOUR)
    assert ldaspark.load(root).manifest == third.manifest
    with pytest.raises(InputError, match="--run"):
        ldaspark.train(either, "x.csv", root, topics=2, overwrite=True)


def test_a_refused_model_is_kept_aside(either, nights):
    root, *_, third = nights
    with pytest.raises(GateError, match="--min-npmi"):
        night(either, root, 4, tuple(planted.THEMES), topics=3, min_npmi=0.99)
    assert json.loads((root / "latest.json").read_text()) == {"run": "2026-03-03"}
    refused = ldaspark.load(root / "2026-03-04/_refused")
    assert refused.n_topics == 3
    assert set(refused.topic_ids) & set(third.topic_ids)
    assert not (root / "2026-03-04/manifest.json").exists()


@pytest.mark.parametrize(
    ("name", "passes", "fails"),
    [
        ("max_perplexity_ratio", 1.2, 1.1),
        ("min_npmi", 0.1, 0.11),
        ("max_empty_share", 0.4, 0.3),
        ("max_shrinkage", 0.5, 0.4),
    ],
)
def test_each_threshold(name, passes, fails):
    manifest = ModelManifest(
        statuses={"ok": 60}, input={"rows": 100}, measures={"npmi": 0.1, "perplexity_ratio": 1.2}
    )
    previous = ModelManifest(statuses={"ok": 120})
    found = [
        gate.objections(NightlySettings.of({name: limit}), manifest, previous)
        for limit in (passes, fails)
    ]
    assert list(map(len, found)) == [0, 1]


def test_the_manuals_sql_runs(spark, nights):
    page = (Path(__file__).parents[2] / "docs/nightly.md").read_text()
    script = "".join(re.findall(r"```sql\n(.*?)```", page, re.DOTALL)).replace(
        "runs/2026-12-25", f"{nights[0]}/2026-03-03"
    )
    statements = [(text, spark.sql(text).collect()) for text in script.split(";") if text.strip()]
    results = [rows for text, rows in statements if "CREATE" not in text]
    assert len(results) == 3
    assert all(results)
    assert [row.topic for row in results[0] if row.status == "new"] == [5]


def test_filling_in_an_old_night_uses_no_id_of_a_later_one(tmp_path):
    night(None, tmp_path, 1, ("fruit", "space", "music"))
    later = night(None, tmp_path, 3, ("fruit", "space", "sea"))
    filled = ldaspark.train(
        None,
        planted.texts(400, ("fruit", "space", "law")),
        tmp_path,
        topics=3,
        run="2026-03-02",
        previous=tmp_path / "2026-03-01",
    )
    assert (ids(later)["sea"], ids(filled)["law"]) == (3, 4)
    assert ldaspark.load(tmp_path).manifest == later.manifest


def test_retention_deletes_only_what_runs_wrote(tmp_path):
    root, outside = tmp_path / "runs", tmp_path / "outside"
    night(None, root, 1, planted.FOUR)
    (root / "2026-03-01/notes.txt").write_text("the user's")
    ldaspark.train(None, planted.texts(), outside, topics=2, iterations=2, run="2026-02-01")
    (root / "2026-02-01").symlink_to(outside / "2026-02-01")
    ldaspark.infer(None, ["apple"], root, root / "2026-02-02")
    night(None, root, 2, planted.FOUR, keep_runs=1)
    assert [path.name for path in (root / "2026-03-01").iterdir()] == ["notes.txt"]
    assert ldaspark.load(root / "2026-02-01").n_topics == 2
    assert len(planted.table(root / "2026-02-02", "doc_topics")) == 1


def test_a_warm_start_keeps_topics_in_place_and_gives_surging_words_the_weakest():
    old = planted.train(planted.texts(), topics=4)
    fruit = planted.themes_of(old).index("fruit")
    vocabulary, docs = planted.encode(planted.texts(themes=("law", "space", "music", "sea")))
    ids, counts = (
        Encoder(old.rules, vocabulary).ids(old.vocabulary),
        np.bincount(np.concatenate(docs)),
    )
    aligned = warm_start.align(old, ids, counts)
    start = warm_start.refit(
        aligned,
        warm_start.one_new_theme(aligned, 4),
        shape_of_priors([Steer()] * 4, 48),
        [None] * 4,
    )
    expected = ["law" if at == fruit else theme for at, theme in enumerate(planted.themes_of(old))]
    assert planted.themes_of(planted.as_model(vocabulary, docs, start)) == expected
    assert start.shares == pytest.approx([0.25] * 4, abs=0.03)


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y%m%d", "%Y_%m_%d", "v2.%Y.%m.%d", "dt=%Y-%m-%d", "%Y%m%d%H%M%S", "%d-%m-%Y"),
        *("%G-W%V", "2026-12-25T%m00", "scheduled__%Y-%m-%dT00.00.00"),
    ],
)
def test_a_backfill_never_moves_the_pointer_back_or_deletes_the_newest(tmp_path, spelling):
    days = [datetime(2026, 10, 25), datetime(2026, 11, 14), datetime(2026, 9, 28)]
    names = [day.strftime(spelling) for day in days]
    root = LocalLocation(tmp_path)
    for hour, name in enumerate(names):
        finished = f"2026-12-27T0{hour}:00:00+00:00"
        publish(root, name, finished, keep=1)
    assert (root / "latest.json").read_json() == {"run": names[1]}
    assert set(root.names()) == {"latest.json", *names[1:]}


@pytest.mark.parametrize(
    "names",
    [
        ["build-310415", "build-310499", "build-310577", "build-310650"],
        ["build-20310415", "build-20310499", "a20260101f", "7"],
        ["1987-03-01", "by-hand", "1987-03-02", "also-by-hand"],
        ["01-12-2026", "01-13-2026", "02-01-2026", "02-02-2026"],
    ],
)
def test_other_names_go_by_when_they_finished(tmp_path, names):
    root = LocalLocation(tmp_path)
    for name, day in zip(names, ["01-12", "01-13", "02-01", "02-02"], strict=True):
        finished = f"2026-{day}T01:00:00+00:00"
        publish(root, name, finished, keep=2)
        assert (root / "latest.json").read_json() == {"run": name}
    assert set(root.names()) == {"latest.json", *names[2:]}


def test_the_wrong_table_is_refused_and_a_published_one_can_be_rolled_back(tmp_path, command):
    first = night(None, tmp_path, 1, ("fruit", "space", "music"))
    wrong = "fruit", "sea", "law"
    with pytest.raises(GateError, match="--max-retired-share"):
        night(None, tmp_path, 2, wrong)
    night(None, tmp_path, 2, wrong, max_retired_share=1)
    assert command("rollback", "--model", tmp_path).returncode == 0
    night(None, tmp_path, 2, wrong, max_retired_share=1)  # as a scheduler may repeat it
    assert ldaspark.load(tmp_path).manifest == first.manifest
    assert ids(night(None, tmp_path, 3, ("fruit", "space", "music"), keep_runs=2)) == ids(first)
    assert ldaspark.rollback(None, tmp_path).manifest == first.manifest
    assert "no earlier run" in command("rollback", "--model", tmp_path).stderr


def test_a_topic_that_creeps_to_another_subject_loses_its_id(tmp_path):
    words = [f"w{number}x" for number in range(60)]
    random = np.random.default_rng(0)
    similarities = []
    for day in range(1, 8):
        sliding = [" ".join(random.choice(words[3 * day : 3 * day + 20], 30)) for _ in range(100)]
        texts = [*sliding, *planted.texts(200, ("sea", "law"))]
        model = ldaspark.train(None, texts, tmp_path, topics=3, run=f"n{day}", previous=tmp_path)
        if day > 1:
            changes = model.table("changes").to_pandas()
            similarities.append(changes.origin_similarity.min())
    assert min(similarities) >= 0.5
    assert similarities[0] > similarities[1] > similarities[2]
    assert model.manifest["next_topic_id"] == 4


def test_naming_a_topic_makes_it_its_own_origin(tmp_path):
    night(None, tmp_path, 1, planted.FOUR)
    before = origins.stored(night(None, tmp_path, 2, planted.FOUR))
    with backend_for(None) as backend:
        named = name_topics(backend, backend.locate(tmp_path), {1: "Mine"})
    assert origins.stored(named) == {**before, 1: origins.current(named)[1]} != before


def test_text_rules_are_inherited_and_a_flag_wins(tmp_path, caplog):
    caplog.set_level("INFO", "ldaspark")
    (tmp_path / "stop.txt").write_text("whale\ne-mail\n")
    first = night(
        None, tmp_path / "runs", 1, planted.FOUR, stem=True, stop_words=tmp_path / "stop.txt"
    )
    (tmp_path / "stop.txt").unlink()
    assert night(None, tmp_path / "runs", 2, planted.FOUR).rules == first.rules
    third = night(None, tmp_path / "runs", 3, planted.FOUR, stem=False)
    assert third.rules == first.rules._replace(stemmer=None)
    assert "--stem is now off; it was on." in caplog.text
