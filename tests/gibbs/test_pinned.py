"""One small model, bit for bit. A change of its hash is a change of the chain: say why."""

import hashlib

import planted
import pytest

import ldaspark

HASHES = {
    "random": "b9c549adcbe9dc92965a6eb00fb2fcaf679c48fb5bbceceef2cf4eccb4db6b08",
    "anchors": "1a5bb311c59ade52ac604d9d33758f8dc9446c74cee0c744bd432f2151bd60de",
}


@pytest.mark.parametrize("init", HASHES)
def test_the_small_model_is_unchanged(either, corpus_file, tmp_path, init):
    ldaspark.train(either, corpus_file, tmp_path, init=init, **planted.SMALL)
    assert hashlib.sha256(ldaspark.load(tmp_path).topic_word.tobytes()).hexdigest() == HASHES[init]


def test_a_partitioned_catalog_table_gives_the_same_model(on_spark, corpus_file, tmp_path):
    """CI runs this on the oldest Spark and libraries, and on the newest."""
    rows = on_spark.read.parquet(str(corpus_file)).selectExpr(
        "id",
        "named_struct('body', text, 'price', 1.50) as review",
        "timestamp(day) as created",
        "status",
    )
    rows.write.saveAsTable("shop_reviews", mode="overwrite", partitionBy="status")
    columns = {
        "text_column": "review.body",
        "keep_columns": "review",
        "date_column": "created",
        "group_column": "status",
    }
    model = ldaspark.train(
        on_spark, "shop_reviews", tmp_path, format="table", **columns, **planted.SMALL
    )
    assert hashlib.sha256(model.topic_word.tobytes()).hexdigest() == HASHES["anchors"]
    assert len(model.table("topics_over_time")) == 3 * 4
