"""Files as people save them, through real Spark."""

import gzip
import json
from contextlib import ExitStack

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

from ldaspark import InputError
from ldaspark.settings import InputSettings, TrainSettings
from ldaspark.spark import corpus, rows
from ldaspark.spark.failures import explained
from ldaspark.text.rules import TextRules
from ldaspark.text.tokenizer import unpack

RECORDS = [{"id": "007", "text": 'café "noir"\nbitter'}, {"id": "008", "text": "path\\"}]
EXPECTED = [("007", "café noir bitter"), ("008", "path")]
CSV = 'id,text\n007,"café ""noir""\nbitter"\n008,"path\\"\n'
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def read(spark, data, **settings):
    with explained(), ExitStack() as stack:
        loaded = rows.load(spark, data, InputSettings.of(settings), TextRules(), stack)
        found = [
            (row.doc_id, " ".join(unpack(bytes(row.tokens)))) for row in loaded.frame.collect()
        ]
        return sorted(found, key=lambda row: (row[0] is None, row)), loaded.report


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
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_saved_files_read_as_clean_ones(spark, tmp_path, name, data, settings):
    assert read(spark, write(tmp_path, {name: data}), **settings)[0] == EXPECTED


def test_orc_and_catalog_tables(spark, tmp_path):
    orc.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "a.orc")
    assert read(spark, tmp_path / "a.orc")[0] == EXPECTED
    spark.createDataFrame(RECORDS).write.saveAsTable("reviews")
    assert read(spark, "reviews", format="table", where="id = '008'")[0] == EXPECTED[1:]
    with pytest.raises(InputError, match="no table 'nope'"):
        read(spark, "nope", format="table")


def test_a_folder_of_files_keeps_empty_ones(spark, tmp_path):
    write(
        tmp_path,
        {"a b%20é.txt": "\ufeffone\ntwo", "sub/b.txt.gz": gzip.compress(b"three"), "empty.txt": ""},
    )
    assert read(spark, tmp_path)[0] == [
        ("a b%20é.txt", "one two"),
        ("empty.txt", ""),
        ("sub/b.txt.gz", "three"),
    ]


def test_rows_without_ids_are_numbered_by_file_and_line_however_they_are_split(spark, tmp_path):
    words = [a + b for a in "abcdef" for b in "ghijklm"]
    write(tmp_path, {"a.log": "first\n\n", "b.log": "\n".join(words), "c.other": "no"})
    spark.conf.set("spark.sql.files.maxPartitionBytes", 40)
    try:
        assert read(spark, tmp_path / "*.log", format="lines")[0] == list(
            enumerate(["first", "", *words])
        )
        file = write(
            tmp_path, {"a.csv": "text\n\n" + "".join(f'"{word}\n{word}"\n' for word in words)}
        )
        assert read(spark, file)[0] == [(i, f"{word} {word}") for i, word in enumerate(words)]
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_partitions_joined_columns_and_headers_in_another_order(spark, tmp_path):
    files = {
        "dt=2026-01-01/a.csv": b"\xff never opened",
        "dt=2026-01-02/a.csv": "id,subject,body\n1,hello,world\n",
        "dt=2026-01-02/b.csv": "Body,id,subject\nthere,2,hi\n",
    }
    write(tmp_path, files)
    found, _ = read(spark, tmp_path, text_column="subject,body", where="dt = '2026-01-02'")
    assert found == [("1", "hello world"), ("2", "hi there")]


def test_tokens_and_bag_formats(spark, tmp_path):
    words = write(tmp_path, {"vocab": "The\nNew York\n"})
    uci = write(tmp_path, {"docword.x.txt": "2\n2\n2\n1 1 2\n1 2 1\n"})
    assert read(spark, uci, vocabulary_file=words)[0] == [(1, "The The New York"), (2, "")]
    assert read(spark, write(tmp_path, {"a.ldac": "1 1:2\n"}))[0] == [(0, "1 1")]
    frame = spark.createDataFrame([(["A", None, "b!"],)], "words array<string>")
    assert read(spark, frame, tokens_column="words")[0] == [(0, "A b!")]


def test_broken_rows_and_odd_ids_are_counted(spark, tmp_path, caplog):
    file = write(
        tmp_path,
        {
            "a.jsonl": '{"id": 1, "text": "aa"}\n{"id": 1, "text": "bb"}\n{"id": 2, "te\n{"text": "cc"}\n'
        },
    )
    with pytest.raises(InputError, match=r"a\.jsonl, line 3.*\"te.*--max-bad-rows"):
        read(spark, file)
    found, report = read(spark, file, max_bad_rows=1)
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
        ({"a.csv": CSV}, {"where": "dya > 1"}, "--where"),
        ({"a.csv": CSV, "b.json": "{}"}, {}, "mixes formats"),
        ({"a.xlsx": "PK"}, {}, "--format"),
        ({"a.parquet": "not parquet at all"}, {}, "damaged or of another format"),
        ({"a.csv.gz": gzip.compress(CSV.encode())[:30]}, {}, "damaged or cut short"),
        ({"_SUCCESS": ""}, {}, "no files"),
    ],
)
def test_bad_input_names_cause_and_cure(spark, tmp_path, files, settings, message):
    write(tmp_path, files)
    with pytest.raises(InputError, match=message):
        read(spark, tmp_path, **settings)


def test_parquet_strings_that_are_not_utf8_are_refused(spark, tmp_path):
    pq.write_table(
        pa.table({"text": pa.array([b"caf\xe9"]).view(pa.string())}), tmp_path / "a.parquet"
    )
    with pytest.raises(InputError, match="not utf-8"):
        read(spark, tmp_path / "a.parquet")


def prepare(spark, texts, **settings):
    with ExitStack() as stack:
        frame = spark.createDataFrame([(text,) for text in texts], "text string")
        return corpus.prepare(spark, frame, TrainSettings.of({"topics": 2} | settings), stack)


def test_stems_phrases_pruning_and_the_cap(spark):
    fillers = [a + b + "x" for a in "bcd" for b in "fghjk"]
    texts = [
        f"running New York {word} runs {word} running everywhere{'' if i else ' unique'}"
        for i, word in enumerate(fillers)
    ]
    texts += [f"{word} running" for word in fillers]
    found = prepare(spark, texts, stem=True, phrases=True, min_doc_count=2, max_vocabulary=4)
    assert ("new", "york") in found.rules.phrases
    assert found.lexicon.pruning["rare"]["commonest"] == "unique"
    assert found.lexicon.pruning["over_cap"]["words"] > 0
    found = prepare(
        spark, ["runs running zebra apple", "running mango"], stem=True, max_vocabulary=3
    )
    assert found.lexicon.words == ["running", "apple", "mango"]
    assert (found.lexicon.counts[0], found.lexicon.doc_counts[0]) == (3, 2)


def test_warnings_for_empty_rows_and_the_wrong_language(spark, caplog):
    prepare(spark, ["der Hund und die Katze ist nicht mit dem Ball", "", "the"])
    assert "--language de" in caplog.text
    assert "Most rows end up empty" in caplog.text


def test_an_empty_corpus_or_vocabulary_is_refused(spark):
    with pytest.raises(InputError, match="corpus is empty"):
        prepare(spark, ["the", None])
    with pytest.raises(InputError, match=r"vocabulary is empty.*--min-doc-count"):
        prepare(spark, ["apple", "pear"], min_doc_count=2)
