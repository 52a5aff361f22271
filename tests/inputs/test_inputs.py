"""Files as people save them, through each backend, and through a file system of Hadoop's."""

import gzip
import io
import json
import uuid
import zipfile
from datetime import date, datetime

import deltalake
import openpyxl
import pandas as pd
import planted
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import SESSIONS
from pyarrow import orc

import ldaspark
from ldaspark import InputError
from ldaspark.backends.choice import backend_for
from ldaspark.backends.opening import source_of
from ldaspark.corpus.batches import STATUSES
from ldaspark.inputs import containers, parsing
from ldaspark.settings import InputSettings, TrainSettings
from ldaspark.steps import count, tokenise
from ldaspark.steps.read import read as read_input
from ldaspark.steps.shard import make_shards
from ldaspark.text.rules import TextRules

RECORDS = [{"id": "007", "text": 'café "noir"\nbitter'}, {"id": "008", "text": "path\\"}]
EXPECTED = [("007", "café noir bitter"), ("008", "path")]
CSV = 'id,text\n007,"café ""noir""\nbitter"\n008,"path\\"\n'
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def described(batch, kept):
    spellings, documents, _ = batch.tokens
    for at, (doc_id, carried) in enumerate(
        zip(batch.metadata.ids.to_pylist(), batch.metadata.kept.to_pylist(), strict=True)
    ):
        words = " ".join(spellings[word] for word in documents.between(at, at + 1).words)
        status = STATUSES[batch.metadata.statuses[at]]
        yield doc_id, words or (None if status == "null_text" else ""), *map(carried.get, kept)


def read(spark, data, **settings):
    """Each row's id, words and kept values; and the report."""
    with backend_for(spark) as backend:
        chosen = InputSettings.of(settings)
        loaded = tokenise.tokenise(
            read_input(source_of(backend, data, chosen), chosen), TextRules()
        )
        found = [
            row
            for batch in loaded.batches.collect()
            for row in described(batch, loaded.input.columns.kept)
        ]
        return sorted(
            found, key=lambda row: (row[0] is None, row[0], row[1] or "")
        ), loaded.summary.report


@pytest.fixture(params=["local", *SESSIONS, pytest.param("hadoop", marks=pytest.mark.spark)])
def reading(request, mounted):
    """A new folder, and a way to read a path in it."""
    spark = (
        None
        if request.param == "local"
        else request.getfixturevalue(request.param.replace("hadoop", "spark"))
    )
    folder = mounted / uuid.uuid4().hex
    folder.mkdir()

    def read_there(path, **settings):
        there = (
            f"viewfs://tests/data/{path.relative_to(mounted)}"
            if request.param == "hadoop"
            else path
        )
        return read(spark, there, **settings)[0]

    return folder, read_there


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def archive(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return data.getvalue()


def columnar(table, write=pq.write_table):
    data = io.BytesIO()
    write(pa.Table.from_pylist(table) if isinstance(table, list) else table, data)
    return data.getvalue()


SHEET = [["id", "text"], *(list(record.values()) for record in RECORDS)]
FRAME = pd.DataFrame(RECORDS)


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / next(iter(files))


@pytest.mark.parametrize(
    ("name", "data", "settings"),
    [
        ("a [1] 100%.csv", CSV, {}),
        (
            "a.CSV",
            "\ufeffReviews\r\n\r\n"
            + CSV.replace("id,text", "ID, Text ").replace(",", ";").replace("\n", "\r\n")
            + ";\r\n",
            {},
        ),
        (
            "a.tsv.gz",
            gzip.compress(CSV.replace(",", "\t").encode("utf-16")),
            {"encoding": "utf-16"},
        ),
        (
            "a.csv",
            CSV.replace("text", "the.body x").encode("cp1252"),
            {"encoding": "cp1252", "text_column": "the.body x"},
        ),
        ("a.jsonl", "\ufeff" + JSONL + "\n", {}),
        ("a.json", json.dumps(RECORDS, indent=2), {}),
        ("a.txt", "007 x café noir bitter\n008\ty\tpath\n", {"format": "mallet"}),
        ("array.jsonl", json.dumps(RECORDS, indent=2), {}),
        ("a.orc", columnar(RECORDS, orc.write_table), {}),
        ("a.xlsx", workbook(Notes=[["by the shop"]], Data=[["Export"], [], *SHEET]), {}),
        ("b.xlsx", workbook(Old=SHEET[:2], New=SHEET), {"sheet": "new"}),
        ("a.zip", archive({"../up/a.csv": CSV, "__MACOSX/._a.csv": "junk"}), {}),
        ("unicode.txt", CSV.replace(",", "\t").encode("utf-16"), {}),
        ("none.csv", CSV.partition("\n")[2], {"header": False, "text_column": 2, "id_column": 1}),
        ("doc.csv", CSV.replace("id,", "doc_id,"), {}),
        ("jq.json", "\n".join(json.dumps(each, indent=2) for each in RECORDS), {}),
        ("api.json", json.dumps({"count": 2, "data": {"items": RECORDS}}), {}),
        *(
            (f"{orient}.json", FRAME.to_json(orient=orient), {})
            for orient in ("columns", "index", "split", "table")
        ),
        (
            "nested.parquet",
            columnar([{"id": r["id"], "mail": {"body": r["text"]}} for r in RECORDS]),
            {"text_column": "mail.body"},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_saved_files_read_as_clean_ones(reading, name, data, settings):
    folder, read_there = reading
    assert read_there(write(folder, {name: data}), **settings) == EXPECTED


@pytest.mark.slow
def test_catalog_tables(on_spark):
    on_spark.createDataFrame(RECORDS).write.saveAsTable("reviews", mode="overwrite")
    assert read(on_spark, "reviews", format="table", where="id = '008'")[0] == EXPECTED[1:]
    with pytest.raises(InputError, match="no table 'nope'"):
        read(on_spark, "nope", format="table")


def test_a_folder_of_files_keeps_empty_ones(reading):
    tmp_path, read_there = reading
    write(
        tmp_path,
        {
            "a b%20é.txt": "\ufeffone\ntwo",
            "sub/b.txt.gz": gzip.compress("three".encode("utf-16")),
            "empty.txt": "",
        },
    )
    assert read_there(tmp_path) == [
        ("a b%20é.txt", "one two"),
        ("empty.txt", ""),
        ("sub/b.txt.gz", "three"),
    ]


def test_rows_without_ids_are_numbered_by_file_and_line_however_they_are_split(
    reading, monkeypatch, request
):
    (folder, read_there), words = reading, [a + b for a in "abcdef" for b in "ghijklm"]
    monkeypatch.setattr(parsing, "_SPLIT_BYTES", 40)
    if "hadoop" in request.node.name:
        monkeypatch.setattr("ldaspark.backends.spark.hadoop_files.WHOLE_BYTES", 10)
        conf = request.getfixturevalue("spark").conf
        conf.set("spark.sql.files.maxPartitionBytes", 40)
        request.addfinalizer(lambda: conf.unset("spark.sql.files.maxPartitionBytes"))
    write(folder, {"a.log": "first\n\n", "b.log": "\n".join(words), "c.other": "no"})
    assert read_there(folder / "*.log", format="lines") == list(enumerate(["first", "", *words]))
    text = "text\n\n" + "".join(f'"{word}\n{word}"\n' for word in words)
    for encoding in ("utf-8", "utf-16"):
        found = read_there(write(folder, {"a.csv": text.encode(encoding)}))
        assert found == [(i, f"{word} {word}") for i, word in enumerate(words)]


def test_partition_values_keep_their_spelling_and_schemas_evolve(reading):
    folder, read_there = reading
    old, new = [{"id": 1, "text": "aa"}], [{"id": 2, "text": "bb", "channel": "web"}]
    write(
        folder,
        {
            "store=012/day=2026-01-02/a.parquet": columnar(old),
            "store=12/day=2026-01-03/a.parquet": columnar(new),
        },
    )
    assert read_there(folder, keep_columns="store,day,channel") == [
        (1, "aa", "012", date(2026, 1, 2), None),
        (2, "bb", "12", date(2026, 1, 3), "web"),
    ]


def test_a_delta_table_is_read_at_its_current_version(reading):
    folder, read_there = reading
    table = pa.table({"id": [1, 2, 3], "text": ["aa", "bb", "cc"], "shop": ["a b", "x", "x"]})
    for _ in range(2):
        deltalake.write_deltalake(folder, table, mode="overwrite", partition_by="shop")
    deltalake.DeltaTable(folder).delete("id = 2")
    assert read_there(folder, keep_columns="shop") == [(1, "aa", "a b"), (3, "cc", "x")]


def test_lists_of_tokens_with_gaps_keep_their_words_and_sparks_hash(spark):
    lists = [["é", "", "b", "é"], None, [], [None, ""], ["b", None, "c d"]]
    table = pa.table({"id": range(5), "words": lists})
    words = [(0, "é b é"), (1, None), (2, ""), (3, ""), (4, "b c d")]
    assert read(None, table, tokens_column="words")[0] == words

    chosen = InputSettings.of({"tokens_column": "words"})
    with backend_for(None) as backend:
        given = read_input(source_of(backend, table, chosen), chosen)
        (batch,) = tokenise.tokenise(given, TextRules()).batches.collect()
    frame = spark.createDataFrame([(row,) for row in lists], "words array<string>")
    hashed = frame.selectExpr("xxhash64(words)").collect()
    assert batch.metadata.doc_hashes.tolist() == [row[0] for row in hashed]


def test_cells_as_tools_write_them(either, tmp_path):
    file = write(tmp_path, {"a.csv": "text\nNA\nNULL\nN/A\n\\N\nNA meeting\n"})
    assert read(either, file)[0] == list(enumerate([None] * 4 + ["na meeting"]))
    file = write(tmp_path, {"b.csv": "words\n\"['train', \"\"o'clock\"\"]\"\n['aa' 'bb']\n[]\n"})
    assert read(either, file, tokens_column="words")[0] == list(
        enumerate(["train o'clock", "aa bb", ""])
    )
    times = pa.array([datetime(2026, 1, 2, 3)], pa.timestamp("ns"))
    file = write(tmp_path, {"a:b*?.parquet": columnar(pa.table({"text": ["aa"], "at": times}))})
    assert read(either, file, keep_columns="at")[0] == [(0, "aa", datetime(2026, 1, 2, 3))]


@pytest.mark.parametrize(
    ("where", "ids"),
    [("rating >= 4", "bcd"), ("rating between 4 and 5 and id != 'b'", "c"), ("rating = '10'", "d")],
)
def test_a_csv_files_numbers_compare_as_numbers(on_spark, tmp_path, where, ids):
    file = write(
        tmp_path, {"a.csv": "id,rating,text\na,3.9,x\nb,4,x\nc,4.5,x\nd,10,x\ne,,x\nf,NA,x\n"}
    )
    assert "".join(row[0] for row in read(on_spark, file, where=where)[0]) == ids
    with pytest.raises(InputError, match=r"--where.*columns are id, rating, text"):
        read(on_spark, file, where="dya > 1")
    assert "".join(row[0] for row in read(None, file, where=where)[0]) == ids
    with pytest.raises(InputError, match="needs Spark"):
        read(None, file, where="soundex(text) = 'X000'")


@pytest.mark.parametrize(
    ("name", "limit"), [("a.zip", "MAX_ARCHIVE_BYTES"), ("a.xlsx", "MAX_WORKBOOK_BYTES")]
)
def test_a_container_past_the_limit_is_refused(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(containers, limit, 10**6)
    with pytest.raises(InputError, match="unpacks to 2 MB, past the limit"):
        read(None, write(tmp_path, {name: archive({"a.csv": "a" * 2 * 10**6})}))


def test_partitions_joined_columns_and_headers_in_another_order(on_spark, tmp_path):
    files = {
        "dt=2026-01-01/a.csv": b"\xff never opened",
        "dt=2026-01-02/a.csv": "id,subject,body\n1,hello,world\n",
        "dt=2026-01-02/b.csv": "Body,id,subject\nthere,2,hi\n",
    }
    write(tmp_path, files)
    found, _ = read(on_spark, tmp_path, text_column="subject,body", where="dt = '2026-01-02'")
    assert found == [("1", "hello world"), ("2", "hi there")]


def test_tokens_and_bag_formats(either, tmp_path):
    words = write(tmp_path, {"vocab": "The\nNew York\n"})
    uci = write(tmp_path, {"docword.x.txt": "2\n2\n2\n1 1 2\n1 2 1\n"})
    assert read(either, uci, vocabulary_file=words)[0] == [(1, "The The New York"), (2, "")]
    assert read(either, write(tmp_path, {"a.ldac": "1 1:2\n"}))[0] == [(0, "1 1")]
    frame = (
        either.createDataFrame([(["A", None, "b!"],)], "words array<string>")
        if either
        else {"words": [["A", None, "b!"]]}
    )
    assert read(either, frame, tokens_column="words")[0] == [(0, "A b!")]


def test_broken_rows_and_odd_ids_are_counted(either, tmp_path, caplog):
    file = write(
        tmp_path,
        {
            "a.jsonl": '{"id": 1, "text": "aa"}\n{"id": 1, "text": "bb"}\n{"id": 2, "te\n{"text": "cc"}\n'
        },
    )
    with pytest.raises(InputError, match=r"a\.jsonl, line 3.*\"te.*--max-bad-rows"):
        read(either, file)
    found, report = read(either, file, max_bad_rows=1)
    assert found == [(1, "aa"), (1, "bb"), (None, ""), (None, "cc")]
    assert report == {
        "rows": 4,
        "broken_rows": 1,
        "skipped_lines": 0,
        "null_ids": 1,
        "duplicate_ids": 1,
    }
    assert "duplicate id" in caplog.text


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        ({"a.csv": "id,texts\n1,a\n"}, {}, "no column 'text'. Did you mean 'texts'"),
        (
            {"a.csv": "text\n" + "ok\n" * 60 + "x\n", "b.csv": b"text\ncaf\xe9\n"},
            {"max_bad_rows": 9},
            r"b\.csv.*--encoding",
        ),
        ({"a.txt": b"caf\xe9"}, {}, r"a\.txt.*--encoding"),
        ({"a.tsv": "1\tlate train\n2\tgood beans\n"}, {}, "--no-header"),
        ({"a.csv": "id,type,body\n1,mail,aa\n2,text,bb\n"}, {}, "'id', 'type', 'body'"),
        ({"a.xlsx": workbook(Old=SHEET, New=SHEET)}, {}, "'Old', 'New'. Name one with --sheet"),
        ({"a.json": "[" * 100_000}, {}, "nested too deeply"),
        (
            {"data/a.parquet": columnar(RECORDS), "metadata/v1.metadata.json": "{}"},
            {},
            "Iceberg.*--format table",
        ),
        (
            {"a.parquet": columnar(RECORDS), ".hoodie/hoodie.properties": ""},
            {},
            "Hudi.*--format table",
        ),
        ({"a.csv": CSV, "b.json": "{}"}, {}, "mixes formats"),
        ({"a.xlsx": "PK"}, {}, "--format"),
        ({"a.parquet": "not parquet at all"}, {}, "damaged or of another format"),
        ({"a.csv.gz": gzip.compress(CSV.encode())[:30]}, {}, "damaged or cut short"),
        ({"_SUCCESS": ""}, {}, "no files"),
    ],
)
def test_bad_input_names_cause_and_cure(either, tmp_path, files, settings, message):
    write(tmp_path, files)
    with pytest.raises(InputError, match=message):
        read(either, tmp_path, **settings)


def test_parquet_strings_that_are_not_utf8_are_refused(either, tmp_path):
    pq.write_table(
        pa.table({"text": pa.array([b"caf\xe9"]).view(pa.string())}), tmp_path / "a.parquet"
    )
    with pytest.raises(InputError, match="not utf-8"):
        read(either, tmp_path / "a.parquet")


def prepare(spark, texts, **settings):
    with backend_for(spark) as backend:
        chosen = TrainSettings.of({"topics": 2} | settings)
        given = read_input(source_of(backend, texts, chosen), chosen)
        documents = tokenise.tokenise_for_training(
            backend, given, tokenise.text_rules(backend, given, chosen), chosen
        )
        return make_shards(
            backend, documents, count.count_words(backend, documents, chosen), chosen
        )


def test_stems_phrases_pruning_and_the_cap(either):
    fillers = [a + b + "x" for a in "bcd" for b in "fghjk"]
    texts = [
        f"running New York {word} runs {word} running everywhere{'' if i else ' unique'}"
        for i, word in enumerate(fillers)
    ]
    texts += [f"{word} running" for word in fillers]
    found = prepare(either, texts, stem=True, phrases=True, min_doc_count=2, max_vocabulary=4)
    assert ("new", "york") in found.vocabulary.rules.phrases
    assert found.vocabulary.pruning["rare"]["commonest"] == "unique"
    assert found.vocabulary.pruning["over_cap"]["words"] > 0
    found = prepare(
        either, ["runs running zebra apple", "running mango"], stem=True, max_vocabulary=3
    )
    assert found.vocabulary.words == ["running", "apple", "mango"]
    assert (found.vocabulary.counts[0], found.vocabulary.doc_counts[0]) == (3, 2)


def test_warnings_for_empty_rows_and_the_wrong_language(either, caplog):
    prepare(either, ["der Hund und die Katze ist nicht mit dem Ball", "", "the"], language="en")
    assert "--language de" in caplog.text
    assert "Most rows end up empty" in caplog.text


def test_an_empty_corpus_or_vocabulary_is_refused(either):
    with pytest.raises(InputError, match="corpus is empty"):
        prepare(either, ["the", None])
    with pytest.raises(InputError, match=r"vocabulary is empty.*--min-doc-count"):
        prepare(either, ["apple", "pear"], min_doc_count=2)


@pytest.mark.parametrize("path", ["", "lake/*/rev*", "lake/shop/reviews/*.parquet", "*/*/*/part-*"])
def test_a_delta_table_gives_its_current_rows_wherever_it_lies(reading, path):
    folder, read_there = reading
    table = folder / "lake/shop/reviews"
    deltalake.write_deltalake(table, pa.table({"id": [1, 2], "text": ["aa", "bb"]}))
    deltalake.DeltaTable(table).delete("id = 2")
    assert read_there(folder / path) == [(1, "aa")]


def test_a_streaming_sink_gives_its_committed_rows(reading):
    folder, read_there = reading

    status = {
        "action": "add",
        "size": 1,
        "isDir": False,
        "modificationTime": 0,
        "blockReplication": 1,
        "blockSize": 1,
    }

    def batch(*names):
        entries = (
            {"path": f"s3a://moved/sink/day=a%20b/{name}.parquet"} | status for name in names
        )
        return "\n".join(["v1", *map(json.dumps, entries)])

    files = {
        f"x/sink/day=a b/{name}.parquet": columnar([{"id": name, "text": "aa"}]) for name in "abcd"
    }
    log = {"8": batch("d"), "9.compact": batch("a", "b"), "10": batch("c"), ".11.tmp": batch("d")}
    write(folder, files | {f"x/sink/_spark_metadata/{name}": text for name, text in log.items()})
    for path in ("", "x/sink", "x/sink/day=a b", "x/*/*/*.parquet"):
        assert [row[0] for row in read_there(folder / path)] == ["a", "b", "c"]


def test_databricks_marks_say_which_files_count(reading):
    folder, read_there = reading
    names = {
        role: f"part-0-tid-{transaction}-{role}.parquet"
        for role, transaction in [
            ("replaced", 1),
            ("live", 2),
            ("retried", 2),
            ("running", 3),
            ("vacuumed", 4),
        ]
    }
    files = {name: columnar([{"id": role, "text": "aa"}]) for role, name in names.items()}
    files |= dict.fromkeys(["_started_1", "_started_2", "_started_3"], "")
    files["_committed_1"] = json.dumps({"added": [names["replaced"]], "removed": []})
    files["_committed_2"] = json.dumps({"added": [names["live"]], "removed": [names["replaced"]]})
    write(folder / "a/b", files)
    assert [row[0] for row in read_there(folder)] == ["live", "vacuumed"]


@pytest.mark.parametrize(
    ("mark", "kind"),
    [
        (".hoodie/x", "Hudi"),
        ("metadata/1.metadata.json", "Iceberg"),
        ("delta_0000001_0000001/a.parquet", "Hive"),
    ],
)
def test_other_table_formats_are_refused_at_any_depth(reading, mark, kind):
    folder, read_there = reading
    write(folder / "a/b", {"data/a.parquet": columnar(RECORDS), mark: ""})
    with pytest.raises(InputError, match=f"{kind}.*--format table"):
        read_there(folder)


@pytest.mark.parametrize(
    ("pattern", "ids"),
    [("*.csv", "ab"), ("{a,x/c}.csv", "ac"), ("[^a].csv", "b"), ("?", "cd"), ("x/*/d*", "d")],
)
def test_patterns_mean_what_they_mean_to_hadoop(reading, pattern, ids):
    folder, read_there = reading
    names = ["a.csv", "b.csv", "x/c.csv", "x/y/d.csv", "_e.csv", "x/_temporary/d.csv"]
    write(folder, {name: f"id,text\n{name[-5]},aa\n" for name in names})
    assert "".join(row[0] for row in read_there(folder / pattern)) == ids


def test_a_time_counts_in_its_columns_own_zone_on_every_file_system(reading):
    folder, read_there = reading
    instant = pd.Timestamp("2026-03-01 07:00", tz="Asia/Tokyo")
    frame = pd.DataFrame(
        {"text": ["aa"], "at": [instant], "month": pd.period_range("2026-03", periods=1, freq="M")}
    )
    frame.to_parquet(folder / "a.parquet", coerce_timestamps="us")
    (row,) = read_there(folder / "a.parquet", keep_columns="at,month")
    assert (row[2].replace(tzinfo=None), row[3]) == (datetime(2026, 3, 1, 7), datetime(2026, 3, 1))


def test_empty_partitions_cost_no_tasks_and_keep_the_rows_numbers(spark, tmp_path):
    texts = planted.texts(30)
    frame = spark.createDataFrame(
        spark.sparkContext.parallelize([(t,) for t in texts], 60), "text string"
    )
    model = ldaspark.train(spark, frame, tmp_path, topics=2, iterations=2, keep_columns="text")
    assert model.table("doc_topics").sort_by("doc_id")["text"].to_pylist() == texts
    assert len(list((tmp_path / "doc_topics").glob("*.parquet"))) <= 8
