"""The driver program of test_file_systems.py: a JVM's file systems are fixed when it starts."""

import json
import sys
from pathlib import Path

import planted
import races

import ldaspark
from ldaspark.backends.choice import backend_for
from ldaspark.backends.spark.session import session
from ldaspark.commands.name import name_topics
from ldaspark.storage.manifest import ModelManifest
from ldaspark.storage.output import claimed

url, properties, corpus, trained, request_log = sys.argv[1:]


def requests_to_publish(folder, files):
    with claimed(folder, "model", overwrite=False) as output:
        with output.staging() as staged:
            for number in range(files):
                (staged / "table" / str(number)).write(b"rows")
        before = Path(request_log).read_text().count("\n")
        output.publish(ModelManifest())
        return Path(request_log).read_text().count("\n") - before


with session("tests", "local[2]", json.loads(properties)) as started:
    spark = started.getActiveSession()
    with backend_for(spark) as backend:
        home, local = backend.locate(url), ldaspark.load(trained)
        (home / "in/corpus.parquet").write(Path(corpus).read_bytes())
        (home / "stop.txt").write(b"apple")
        (home / "new.csv").write(b"text\nplum\n")
        model = ldaspark.train(
            spark,
            f"{url}/in",
            f"{url}/model",
            checkpoint_interval=20,
            **planted.SMALL,
            **planted.EXTRAS,
        )
        assert model.manifest["checksums"] == local.manifest["checksums"]
        for name in ("doc_topics", "assignments"):
            assert (
                model.table(name).sort_by("doc_id").to_pylist()
                == local.table(name).sort_by("doc_id").to_pylist()
            )

        # On HDFS a bare path is in the user's home, and `file:` still means this machine.
        bare = "" if url.startswith("hdfs") else f"{url}/"
        for day, stop_words in enumerate([f"{bare}stop.txt", f"file:{__file__}"], 1):
            nightly = {
                "run": f"2026-03-0{day}",
                "previous": f"{bare}runs",
                "keep_runs": 1,
                "stop_words": stop_words,
            }
            night = ldaspark.train(
                spark, f"{url}/in", f"{bare}runs", topics=4, iterations=4, **nightly
            )
            assert "apple" not in night.vocabulary  # which this file holds too
        assert (home / "runs").names() == ["2026-03-02", "_ldaspark_runs", "latest.json"]
        name_topics(backend, home / "runs", {night.topic_ids[0]: "Mine"})
        assert ldaspark.load(f"{url}/runs").names[0] == "Mine"
        assert (
            ldaspark.infer(spark, f"{url}/new.csv", f"{url}/runs", f"{url}/scores").first().status
            == "ok"
        )
        if request_log:
            few, many = (requests_to_publish(home / str(files), files) for files in (1, 41))
            assert few + 40 <= many < few + 40 * 4, (few, many)
        local.save(f"{url}/saved")
        assert ldaspark.load(f"{url}/saved").table("doc_topics") == local.table("doc_topics")
        races.races(home / "races")
        races.backfill(home / "backfill")
