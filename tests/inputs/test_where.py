"""`--where` with no Spark, against Spark itself."""

import json
import random
import time
from datetime import UTC, date, datetime
from decimal import Decimal

import planted
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as sql

import ldaspark
from ldaspark.errors import NeedsSparkError
from ldaspark.inputs import columnar, conditions
from ldaspark.inputs.local_filter import filter_for

TEXTS = [
    *(
        "ok",
        "ok\n",
        "OK",
        " ok ",
        "\tok",
        "\xa0ok",
        "a\rb",
        "straße",
        "İ",
        "ΟΔΟΣ",
        "ǆ",
        "😀k",
        "",
        "%",
        "é",
    ),
    *(
        "4",
        "4.5",
        " 7 ",
        "-0.0000000000005",
        "1e2",
        "1_0",
        "NaN",
        "٤",
        "9" * 30,
        ".5",
        "5.",
        "0x10",
    ),
    *(
        "2024-03",
        "2024",
        "24-03-01",
        "2024-3-1",
        "2024-01-01 x",
        "2024-01-01T",
        "2024-02-30",
        "2024-03 x",
    ),
    *("12024-01-01", " 2024-01-02", "true", "Y", "0", " no", "on"),
]
MOMENTS = [datetime(2024, 1, 1), datetime(2023, 12, 31, 23, 30), datetime(1969, 12, 31, 12)]
COLUMNS = {
    "s": (pa.string(), TEXTS),
    "i": (pa.int64(), [0, 4, -7, 2**24 + 1, 2**53 + 1]),
    "f": (pa.float32(), [0.7, 4.0, -0.0, float("nan"), float("inf"), 2.0**24]),
    "d": (pa.float64(), [0.7, 4.5, float("nan"), -float("inf")]),
    "m": (pa.decimal128(6, 2), [Decimal("0.70"), Decimal("4.50")]),
    "b": (pa.bool_(), [True, False]),
    "dt": (pa.date32(), [date(2024, 1, 1), date(2026, 12, 24)]),
    "ts": (pa.timestamp("us"), MOMENTS),
    "tz": (pa.timestamp("us", "UTC"), [each.replace(tzinfo=UTC) for each in MOMENTS]),
    "meta": (pa.struct({"lang": pa.string()}), [{"lang": "en"}, {"lang": None}]),
}
SIDES = [
    *(
        "s",
        "s",
        "s",
        "i",
        "f",
        "d",
        "m",
        "b",
        "dt",
        "ts",
        "tz",
        "meta.lang",
        "lower(s)",
        "upper(s)",
        "trim(s)",
    ),
    *(
        "length(s)",
        "year(s)",
        "month(dt)",
        "day(ts)",
        "year(tz)",
        "i % 3",
        "i / 2",
        "cast(ts as date)",
    ),
    "cast(i as timestamp)",
]
LITERALS = [
    *(
        "4",
        "0.7",
        "4.5",
        "-7",
        "0",
        "100",
        "16777217",
        "2024",
        "12",
        "true",
        "'ok'",
        "'en'",
        "'STRASSE'",
        "'i̇'",
    ),
    *(
        "'οδος'",
        "''",
        "'2024-01-01'",
        "'2023-12-31 23:30'",
        "'24-01-01'",
        "date '2024-01-01'",
        "i",
        "dt",
    ),
]
PATTERNS = {
    "like": ["ok", "_k", "%k%", "a_b", "2026-12%", "%"],
    "not like": ["ok%"],
    "ilike": ["Ok", "STRA%"],
    "rlike": ["ok$", "^ok", "a.b", "^[0-9]+-", "(o|O)k?", "[^a-z]"],
}


def condition(chance):
    side, literal, other = chance.choice(SIDES), *chance.choices(LITERALS, k=2)
    kind = chance.choice(list(PATTERNS))
    return chance.choice(
        [
            *[f"{side} {chance.choice(['=', '!=', '<', '<=', '>', '>='])} {literal}"] * 5,
            f"{literal} < {side}",
            f"{side} in ({literal}, {other})",
            f"not ({side} between {literal} and {other})",
            f"{side} is not null or b",
            f"{side} {kind} '{chance.choice(PATTERNS[kind])}'",
            f"{chance.choice(['contains', 'startswith', 'endswith'])}({side}, 'k') and not b",
        ]
    )


def test_whatever_runs_locally_keeps_the_rows_that_spark_keeps(spark, tmp_path):
    chance = random.Random(0)
    count = len(TEXTS) + 1
    table = pa.table(
        {
            name: pa.array(([*values, None] * count)[:count], kind)
            for name, (kind, values) in COLUMNS.items()
        }
        | {"row": range(count)}
    )
    kept = {}
    for where in sorted({condition(chance) for _ in range(2500)}):
        try:
            keep = filter_for(where, table.schema, ())
        except NeedsSparkError:
            continue
        kept[where] = keep(columnar.with_origin(table, "", 0))["row"].to_pylist()
    assert len(kept) > 400

    pq.write_table(table, tmp_path / "rows.parquet")
    tests = [sql.expr(conditions.for_files(where, table.schema)) for where in kept]
    rows = spark.read.parquet(str(tmp_path)).select("row", *tests).collect()
    by_spark = {where: [row[0] for row in rows if row[at]] for at, where in enumerate(kept, 1)}
    assert {
        where: (kept[where], found) for where, found in by_spark.items() if found != kept[where]
    } == {}


def test_an_instant_is_left_to_spark_on_a_machine_that_is_not_in_utc(monkeypatch):
    monkeypatch.setattr(time, "timezone", -3600)
    schema = pa.schema({"at": pa.timestamp("us", "UTC")})
    with pytest.raises(NeedsSparkError):
        filter_for("at > '2026-01-01'", schema, ())


def test_a_partitions_date_is_like_text_and_a_nested_key_has_its_dotted_name(
    either, trained, tmp_path
):
    for day in ("2026-11-30", "2026-12-01"):
        rows = (
            {"id": f"{day} {lang}", "text": "apple", "meta": {"lang": lang}}
            for lang in ("en", "de")
        )
        (tmp_path / f"dt={day}").mkdir()
        (tmp_path / f"dt={day}/a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = ldaspark.infer(
        either, tmp_path, trained, where="dt like '2026-12%' and meta.lang = 'en'"
    )
    assert [row["doc_id"] for row in planted.rows(found)] == ["2026-12-01 en"]


@pytest.mark.process
@pytest.mark.slow
def test_the_command_moves_to_spark_for_what_only_spark_evaluates(command, corpus_file):
    result = command(
        "train", "--input", corpus_file, "--topics", 2, "--dry-run", "--where", "id rlike '0$'"
    )
    assert json.loads(result.stdout)["rows"] == 25
