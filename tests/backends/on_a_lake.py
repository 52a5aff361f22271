"""Tests on Iceberg's and Delta's own runtimes. test_lakes.py runs them under a Spark that has both."""

import planted
import pytest
from servers import lakes

import ldaspark
from ldaspark.backends.spark.session import session
from ldaspark.steps import sample

SMALL = {"topics": 4, "iterations": 8}
PROPERTIES = {
    "lake.db": "'format-version' = '2', 'write.delete.mode' = 'merge-on-read'",
    "default": "'delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = 'name'",
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    properties = lakes.properties(str(tmp_path_factory.mktemp("warehouse")))
    with session("tests", "local[2]", properties | {"spark.sql.sources.default": "delta"}) as spark:
        spark.createDataFrame(enumerate(planted.texts()), "id long, body string").createTempView(
            "rows"
        )
        yield spark


@pytest.fixture(scope="module", params=PROPERTIES, ids=["iceberg", "delta"])
def database(request):
    return request.param


@pytest.fixture(scope="module")
def table(lake, database):
    """Its deleted rows are still in its files, which have another name for its text."""
    name = f"{database}.tickets"
    kind = "delta" if database == "default" else "iceberg"
    lake.sql(
        f"create table {name} using {kind} tblproperties ({PROPERTIES[database]}) as select * from rows"
    )
    lake.sql(f"delete from {name} where id % 10 = 0")
    lake.sql(f"alter table {name} rename column body to text")
    return name


def expected():
    rows = [(number, text) for number, text in enumerate(planted.texts()) if number % 10]
    columns = dict(zip(["id", "text"], map(list, zip(*rows, strict=True)), strict=True))
    return ldaspark.fit(columns, **SMALL).manifest["checksums"]


def current_snapshot(lake, table):
    if table.startswith("lake"):
        return lake.sql(f"select snapshot_id from {table}.refs").first()[0]
    return lake.sql(f"describe history {table} limit 1").first().version


def test_deletes_and_renames_are_read_and_a_rerun_replaces_its_rows(
    lake, database, table, tmp_path
):
    settings = {"format": "table", "output_tables": f"{database}.bi", "overwrite": True} | SMALL
    models = [ldaspark.train(lake, table, tmp_path, run="a", **settings) for _ in range(2)]
    assert models[1].manifest["checksums"] == expected()
    assert models[1].manifest["input"]["snapshot"] == current_snapshot(lake, table)
    published = lake.sql(f"select model_id, count(*) from {database}.bi_doc_topics group by all")
    assert published.collect() == [(models[1].manifest["model_id"], 216)]
    described = dict(
        row[:2] for row in lake.sql(f"describe extended {database}.bi_topics").collect()
    )
    assert described["Provider"] == ("delta" if database == "default" else "iceberg")


def test_a_delta_folder_is_read_by_the_session(lake, tmp_path):
    folder = tmp_path / "table"
    options = {"delta.enableDeletionVectors": "true"}
    lake.sql("select id, body as text from rows").write.save(str(folder), "delta", **options)
    lake.sql(f"delete from delta.`{folder}` where id % 10 = 0")
    assert list(folder.glob("deletion_vector*"))
    model = ldaspark.train(lake, folder, tmp_path / "model", **SMALL)
    assert (model.manifest["checksums"], model.manifest["input"]["snapshot"]) == (expected(), 1)


def test_a_v2_checkpoint_is_read_with_no_spark(lake, tmp_path):
    options = {"delta.checkpointPolicy": "v2", "delta.checkpointInterval": "1"}
    for part in ("id % 10 between 1 and 4", "id % 10 > 4"):
        rows = lake.sql(f"select id, body as text from rows where {part}")
        rows.write.save(str(tmp_path), "delta", "append", **options)
    assert list(tmp_path.glob("_delta_log/_sidecars/*"))
    assert ldaspark.fit(tmp_path, **SMALL).manifest["checksums"] == expected()


def test_a_run_resumes_on_its_snapshot(lake, table, tmp_path, monkeypatch, caplog):
    def stop(state, _):
        if state.sweeps == 6:
            raise KeyboardInterrupt

    lake.sql(f"insert into {table} values (0, null)")
    began = current_snapshot(lake, table)
    settings = {"format": "table", "checkpoint_interval": 4} | SMALL
    with monkeypatch.context() as patched:
        patched.setattr(sample, "_log_progress", stop)
        with pytest.raises(KeyboardInterrupt):
            ldaspark.train(lake, table, tmp_path, **settings)
    lake.sql(f"delete from {table} where id < 100")
    with caplog.at_level("INFO"):
        model = ldaspark.train(lake, table, tmp_path, **settings)
    assert "Resuming after sweep 4" in caplog.text
    assert (model.manifest["checksums"], model.manifest["input"]["snapshot"]) == (expected(), began)
