import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldaspark import InputError
from ldaspark.inputs import corpus_files, delimited, json_records
from ldaspark.inputs.decoding import lines_of
from ldaspark.inputs.records import BROKEN, SKIPPED, UnreadLine

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), max_size=20)
TRICKY = st.text('ab ,;\t"\\\n\ré', max_size=12)
BAGS = st.lists(st.dictionaries(st.integers(0, 4), st.integers(1, 3)), min_size=1, max_size=5)
WORDS = list("vwxyz")


def lines(text, encoding="utf-8"):
    data = text.encode(encoding)
    return lines_of([data[at : at + 7] for at in range(0, len(data), 7)], encoding)


def parse_csv(text, quotes="double"):
    return list(delimited.parse(lines(text), ["text"], delimited.Dialect(quotes=quotes)))


@given(
    st.lists(TEXT, min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]),
)
def test_lines_survive_being_cut_anywhere(rows, encoding):
    text = "\n".join(rows) + "\n"
    assert "".join(lines(text, encoding)) == text


@given(
    st.lists(TRICKY), st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
)
def test_csv_round_trip(texts, delimiter, quoting):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(
        [("id", "text"), *(("007", t) for t in texts)]
    )
    assert parse_csv(file.getvalue()) == [{"id": "007", "text": text} for text in texts]


@given(st.text('ab,"\n', max_size=40))
def test_no_csv_line_goes_unreported(body):
    found = parse_csv(f"id,text\n{body}\n")
    spanned = sum(
        1 if isinstance(row, UnreadLine) else 1 + "".join(row.values()).count("\n") for row in found
    )
    quoted_blanks = '"' in body  # a blank row or a spare field can itself span lines
    assert spanned == body.count("\n") + 1 or (
        quoted_blanks and 0 < spanned <= body.count("\n") + 1
    )


def test_titles_blank_rows_and_typed_headers():
    found = parse_csv('\ufeffExport of 3 May;\r\n\r\nID; Text \r\n1; "a; b"\r\n;\r\n')
    assert found == [
        UnreadLine(SKIPPED),
        UnreadLine(SKIPPED),
        {"ID": "1", "Text": "a; b"},
        UnreadLine(SKIPPED),
    ]


def test_broken_rows_name_their_line_and_the_flags():
    _, extra, good, unclosed, _ = parse_csv('id,text\n1,"a\nb"\n2,c,d\n3,e\n4,"f\n5,g\n')
    assert (extra.line, unclosed.line, good["id"]) == (4, 6, "3")
    assert "'2,c,d'" in extra.reason
    assert "--quotes" in unclosed.reason
    assert parse_csv('text\n"a \\"b\\""\n', "backslash") == [{"text": 'a "b"'}]
    assert parse_csv('id\ttext\n1\t"a" b\n', "none") == [{"id": "1", "text": '"a" b'}]


@pytest.mark.parametrize("data", ["café".encode("cp1252"), "id,text".encode("utf-16-le")])
def test_undecodable_text_points_to_the_flag(data):
    with pytest.raises(InputError, match="--encoding"):
        list(lines_of([data], "utf-8"))


@given(st.lists(TEXT, min_size=1), st.booleans())
def test_json_round_trip(texts, as_array):
    records = [{"meta": {"n": i}, "text": text} for i, text in enumerate(texts)]
    text = (
        json.dumps(records, indent=1)
        if as_array
        else "\n".join(json.dumps(r, ensure_ascii=False) for r in records)
    )
    assert list(json_records.parse(lines(text), ["text"])) == [
        {"meta.n": i, "text": t} for i, t in enumerate(texts)
    ]


@given(BAGS)
def test_bag_formats_round_trip(bags):
    expected = [[WORDS[word] for word, count in bag.items() for _ in range(count)] for bag in bags]
    ldac = "\n".join(
        " ".join([str(len(bag)), *(f"{w}:{c}" for w, c in bag.items())]) for bag in bags
    )
    cells = [f"{doc + 1} {w + 1} {c}" for doc, bag in enumerate(bags) for w, c in bag.items()]
    uci = "\n".join([str(len(bags)), "5", str(len(cells)), *cells])
    assert [row["tokens"] for row in corpus_files.parse_ldac(lines(ldac), WORDS)] == expected
    assert [row["tokens"] for row in corpus_files.parse_uci(lines(uci), WORDS)] == expected


@given(st.lists(st.text("ab ,", max_size=9), min_size=1), st.sampled_from(" \t,"))
def test_mallet_round_trip(texts, gap):
    found = corpus_files.parse_mallet(lines("\n".join(f"007{gap}x{gap}w{text}" for text in texts)))
    assert list(found) == [
        {"id": "007", "label": "x", "text": f"w{text}".strip()} for text in texts
    ]


def test_bad_lines_are_flaws():
    assert {
        row.kind
        for row in corpus_files.parse_ldac(lines("2 0:1\n1 9:1\n1 0:-1\nx\n1 0:99999999999"), WORDS)
    } == {BROKEN}
    assert {row.kind for row in json_records.parse_lines(lines('{"a": \n[1]\n{} {}'))} == {BROKEN}
    with pytest.raises(InputError, match="cut short"):
        list(corpus_files.parse_uci(lines("2\n5\n3\n1 1 1"), WORDS))
