"""Every Spark SQL type: merely present, kept, and as the id, the date and the group."""

from contextlib import contextmanager
from datetime import date

import planted
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
from pyspark.ml.functions import array_to_vector
from pyspark.sql import functions as sql

import ldaspark
from ldaspark import InputError

SHAPE = "X'0101000000000000000000F03F0000000000000040'"
EVERYWHERE = {
    "boolean": "id > 0",
    **{
        name: f"cast(id as {name})"
        for name in ("tinyint", "smallint", "int", "bigint", "float", "double")
    },
    "decimal": "cast(id + 0.25 as decimal(38, 10))",
    "string": "concat('2026-03-0', id + 1)",
    "varchar": "cast(id as varchar(3))",
    "binary": "X'FF00'",
    "date": "date'2026-03-01'",
    "instant": "timestamp'2026-02-28 20:00:00.000001Z'",
    "clock": "timestamp_ntz'2026-03-01 04:00:00'",
    "days": "interval '3' day",
    "seconds": "interval '1 02:03:04.5' day to second",
    "years": "interval '2' year",
    "months": "interval '1-2' year to month",
    "list": "array(timestamp'2026-03-01', null)",
    "map": "map('a', 1.5)",
    "struct": "named_struct('at', timestamp'2026-03-01', 'price', 1.50, 'inner', struct(id))",
    "deep": "named_struct('terms', map('a', array(interval '2' year)), 'wait', interval '3' hour)",
}
FROM_SPARK_4 = {
    "variant": """parse_json('{"a": [1, "b"]}')""",
    "variants": "array(parse_json('1'))",
    "collated": "'Ab' collate utf8_lcase",
    "time": "time'12:01:02.5'",
    "geometry": f"st_geomfromwkb({SHAPE})",
    "geography": f"st_geogfromwkb({SHAPE})",
}
TYPES = EVERYWHERE | (FROM_SPARK_4 if pyspark.__version__ >= "4" else {})
# Spark cannot store these, so they keep their types only in a DataFrame.
UNSTORED = {"void": "null"} | (
    {"calendar": "make_interval(1, 2, 3)"} if pyspark.__version__ >= "4" else {}
)


@contextmanager
def configured(session, **properties):
    for key, value in properties.items():
        session.conf.set(key, value)
    try:
        yield
    finally:
        for key in properties:
            session.conf.unset(key)


@pytest.fixture
def frame(on_spark):
    """Two rows of values and one of nulls."""
    features = {"spark.sql.timeType.enabled": "true", "spark.sql.geospatial.enabled": "true"}
    with configured(on_spark, **features):
        columns = [
            f"if(id < 2, {value}, null) as c_{name}" for name, value in (TYPES | UNSTORED).items()
        ]
        rows = on_spark.range(3, numPartitions=1).selectExpr("id", "'apple plum' as text", *columns)
        yield rows.withColumn("c_vector", array_to_vector(sql.array(rows.id.cast("double"))))


def shown(frame, names, key):
    """Types and values, as Spark itself prints them."""
    printed = [f"st_asbinary({name})" if "geo" in name else name for name in names]
    printed = [f"cast(cast({each} as string) as binary)" for each in printed]
    columns = zip(*frame.orderBy(key).selectExpr(*printed).collect(), strict=True)
    types = dict(frame.dtypes)
    return {name: (types[name], values) for name, values in zip(names, columns, strict=True)}


@pytest.mark.slow
def test_every_type_is_kept_with_its_value_and_type(
    on_spark, frame, trained, tmp_path, mounted, request
):
    names = [name for name in frame.columns if name.startswith("c_")]
    stored = [name for name in names if name[2:] not in UNSTORED]
    scores = ldaspark.infer(on_spark, frame, trained, keep_columns=names)
    assert shown(scores, names, "doc_id") == shown(frame, names, "id")

    outputs = [str(tmp_path / "scores")]
    if "connect" not in request.node.name:
        outputs.append(f"viewfs://tests/data/{tmp_path.name}")
    for output in outputs:
        ldaspark.infer(on_spark, frame, trained, output, keep_columns=names)
        written = on_spark.read.parquet(f"{output}/doc_topics")
        assert shown(written, stored, "doc_id") == shown(frame, stored, "id")

    frame.select("id", "text", *stored).write.parquet(str(tmp_path / "table"))
    ldaspark.infer(None, tmp_path / "table", trained, tmp_path / "local", keep_columns=stored)
    written = on_spark.read.parquet(str(tmp_path / "local/doc_topics"))
    assert shown(written, stored, "doc_id") == shown(frame, stored, "id")


def test_a_column_that_is_merely_present_never_matters(on_spark, frame, trained):
    twice = frame.selectExpr("*", "c_int", "named_struct('a', 1, 'a', 2) as same_names")
    expected = planted.rows(ldaspark.infer(None, ["apple plum"] * 3, trained))
    assert (
        planted.rows(ldaspark.infer(on_spark, twice, trained, where="c_bigint is null or id < 2"))
        == expected
    )


def test_files_that_disagree_on_an_unused_column(either, trained, tmp_path):
    for name, extra in [("a", [[1]]), ("b", [{"x": 1}])]:
        pq.write_table(pa.table({"text": ["apple"], "extra": extra}), tmp_path / f"{name}.parquet")
    assert len(planted.rows(ldaspark.infer(either, tmp_path, trained))) == 2
    with pytest.raises(InputError, match=r"'extra' holds .* in b\.parquet"):
        ldaspark.infer(either, tmp_path, trained, keep_columns="extra")


def test_every_type_serves_as_id_date_and_group_or_is_refused(spark, trained, tmp_path):
    """On a file that Spark wrote, since a Spark job for each would take minutes."""
    features = {"spark.sql.timeType.enabled": "true", "spark.sql.geospatial.enabled": "true"}
    with configured(spark, **features):
        columns = [f"if(id < 2, {value}, null) as c_{name}" for name, value in TYPES.items()]
        spark.range(3).selectExpr("'apple' as text", *columns).write.parquet(str(tmp_path / "in"))
    served = {"id_column": set(), "date_column": set(), "group_column": set()}
    for role in served:
        for name in TYPES:
            try:
                ldaspark.infer(
                    None,
                    tmp_path / "in",
                    trained,
                    tmp_path / f"{role}{name}",
                    **{role: f"c_{name}"},
                )
                served[role].add(name)
            except InputError as error:
                assert f"--{role.replace('_', '-')}" in str(error)  # noqa: PT017
    assert served["date_column"] == {"string", "date", "instant", "clock"}
    plain = set(EVERYWHERE) - {"days", "seconds", "years", "months", "deep"}
    assert served["group_column"] - {"collated"} == plain
    assert served["id_column"] - {"collated"} == plain - {"map"}


@pytest.mark.parametrize(
    ("zone", "day"),
    [("GMT+08:00", 1), ("+8", 1), ("CTT", 1), ("UTC-3", 28), ("Z", 28), ("Europe/Oslo", 28)],
)
def test_an_instant_falls_on_its_day_in_the_sessions_zone(on_spark, trained, tmp_path, zone, day):
    with configured(on_spark, **{"spark.sql.session.timeZone": zone}):
        frame = on_spark.sql(f"select 'apple' as text, {EVERYWHERE['instant']} as at")
        roles = dict.fromkeys(["id_column", "date_column", "group_column"], "at")
        ldaspark.infer(on_spark, frame, trained, tmp_path, period="day", **roles)
    assert set(planted.table(tmp_path, "topics_over_time").period) == {
        date(2026, 3 if day == 1 else 2, day)
    }
