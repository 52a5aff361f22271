"""Text as people hold it: mail, Word files, PDFs, exports, and languages other than English."""

import io
import json
import lzma
import mailbox
import textwrap
from datetime import date, datetime
from email.message import EmailMessage

import docx
import pandas as pd
import planted
import pyarrow as pa
import pypdf
import pytest
from backports import zstd
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

import ldaspark
from ldaspark import InputError
from ldaspark.inputs import dates, document_files
from ldaspark.settings import TextSettings
from ldaspark.text.languages import rules_for
from ldaspark.text.tokenizer import unpack
from ldaspark.text.versions import tokenizer_for

TEXTS = planted.texts(8)
QUICK = {"topics": 2, "iterations": 2, "engine": "threads"}


def words(text, version=4, **settings):
    settings = {"language": "en"} | settings
    return unpack(
        tokenizer_for(rules_for(TextSettings.of(settings))._replace(version=version))(text)
    )


def rows(data, backend=None, folder=None, **settings):
    settings = QUICK | {"keep_columns": "text"} | settings
    model = (
        ldaspark.train(backend, data, folder, **settings)
        if folder
        else ldaspark.fit(data, **settings)
    )
    return model.table("doc_topics").to_pandas().sort_values("doc_id")


def texts_of(data, **settings):
    return [" ".join(text.split()) for text in rows(data, **settings).text]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("Fish &amp;amp; chips &amp;quot;hot&amp;quot;", {}, "fish chips hot"),
        (
            "<!--[if mso]><o:P>pixels</o:P><![endif]--><p>parcel</p><!-- a > b tracking -->",
            {},
            "parcel",
        ),
        (
            '<a title="a > zebra">link</a><style>p {color: red}</style><![endif]>shown',
            {},
            "link shown",
        ),
        (
            "size<limit holds; a <script> tag <!-- unclosed",
            {},
            "size limit holds script tag unclosed",
        ),
        ("Ticket: 123\nFrom: a@b.c\nSubject: Help\n\nprinter", {"strip": "quotes"}, "printer"),
        (
            "Case 77\nCase owner: Ann\nFrom: a@b.c\nTo: d@e.f\n\nprinter",
            {"strip": "quotes"},
            "printer",
        ),
        (
            "--- Forwarded message ---\nFrom: a@b.c\nDate: today\n\nprinter",
            {"strip": "quotes"},
            "printer",
        ),
        ("Thanks\nFrom: a@b.c\nSent: today\n\nprinter", {"strip": "quotes"}, "thanks"),
        ("RT @ann_b: trains @bob@toot.town u/carl", {"strip": "handles"}, "trains"),
        (
            "комп'ютер комп’ютер компʼютер комп`ютер",
            {"language": "uk"},
            " ".join(["комп'ютер"] * 4),
        ),
        ("col·legi l'escola", {"language": "ca"}, "col·legi escola"),
        ('צה״ל צה"ל', {"language": "he"}, 'צה"ל צה"ל'),
        ("война и деньги это люди", {"language": "ru"}, "война деньги люди"),
        ("trabajo para el estado", {"language": "es"}, "trabajo estado"),
        ("Menschen und die Zeit", {"language": "de"}, "menschen zeit"),
        ("o trabalho das pessoas", {"language": "pt"}, "trabalho pessoas"),
        ("harga minyak naik kerana permintaan", {"language": "ms"}, "harga minyak naik permintaan"),
        ("mūsų karas prieš šitas kainas", {"language": "lt"}, "karas kainas"),
        ("δηλαδη πολεμος επειδη", {"language": "el"}, "πολεμος"),
        ("جنگ میں لوگوں کا پیسہ نہیں", {"language": "ur"}, "جنگ لوگوں پیسہ"),
    ],
)
def test_text_rules(text, settings, expected):
    assert words(text, **settings) == expected.split()


def test_earlier_rules_stay_as_they_were():
    assert words("&amp;amp; комп'ютер", version=2) == ["amp", "комп", "ютер"]
    assert words("Ticket: 1\nFrom: a@b.c\nSubject: Help\n\nprinter", 2, strip="quotes") == [
        "ticket"
    ]


def test_handles_and_a_rule_that_removes_most_text_are_pointed_out():
    tweets = [f"@ann @bob @carl {text.split()[0]}" for text in TEXTS]
    assert "--strip handles" in " ".join(ldaspark.fit(tweets, 2, dry_run=True)["advice"])
    advice = ldaspark.fit(tweets, 2, dry_run=True, strip="handles")["advice"]
    assert "most of the text of about 100%" in " ".join(advice)


def message(number):
    mail = EmailMessage()
    mail["From"] = "Zoë <zoe@example.com>"
    mail["Subject"] = "Café"
    mail["Date"] = f"Mon, 0{number + 1} Feb 2026 10:00:00 +0100"
    if number % 2:
        mail.set_content(f"<p>{TEXTS[number]}</p>", subtype="html", cte="base64")
    else:
        mail.set_content(TEXTS[number], charset="iso-8859-1", cte="base64")
    mail.add_attachment(b"zebra", "application", "octet-stream")
    return mail


def word_file(text):
    document = docx.Document()
    document.add_paragraph(text.split(" ", 1)[0])
    document.add_table(1, 1).cell(0, 0).text = text.split(" ", 1)[1]
    document.save(data := io.BytesIO())
    return data.getvalue()


def pdf_file(text):
    writer = pypdf.PdfWriter()
    page = writer.add_blank_page(2000, 100)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    fonts = DictionaryObject({NameObject("/F"): font})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    content = DecodedStreamObject()
    content.set_data(f"BT /F 9 Tf 5 50 Td ({text}) Tj ET".encode())
    page.replace_contents(content)
    writer.write(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.slow
def test_a_folder_of_documents_of_several_kinds(either, tmp_path):
    cue = "1\n00:00:01,000 --> 00:00:02,000\n<i>{}</i>\n"
    files = {
        "0.eml": bytes(message(0)),
        "1.eml": bytes(message(1)),
        "2.docx": word_file(TEXTS[2]),
        "3.pdf": pdf_file(TEXTS[3]),
        "4.srt": cue.format(TEXTS[4]).encode(),
        "5.vtt": ("WEBVTT\n\n" + cue.replace(",", ".").format(TEXTS[5])).encode(),
        "6.txt": TEXTS[6].encode(),
        "7-scan.pdf": pdf_file(""),
        "8-damaged.docx": word_file(TEXTS[2])[:-99],
    }
    (tmp_path / "in").mkdir()
    for name, data in files.items():
        (tmp_path / "in" / name).write_bytes(data)
    found = rows(tmp_path / "in", either, tmp_path / "model")
    assert found.doc_id.tolist() == list(files)
    assert found.status.tolist() == ["ok"] * 7 + ["broken"] * 2
    assert [" ".join(text.split()) for text in found.text[:7]] == TEXTS[:7]


def test_an_mbox_gives_its_dates_senders_and_subjects(tmp_path, monkeypatch):
    box = mailbox.mbox(tmp_path / "list.mbox")
    for number in range(8):
        box.add(message(number))
    box.close()
    monkeypatch.setattr("ldaspark.inputs.parsing._CHUNK", 37)
    assert texts_of(tmp_path / "list.mbox") == TEXTS
    model = ldaspark.fit(
        tmp_path / "list.mbox", date_column="date", keep_columns="sender,subject", **QUICK
    )
    assert set(model.table("topics_over_time")["period"].to_pylist()) == {date(2026, 2, 1)}
    first = model.table("doc_topics").to_pylist()[0]
    assert (first["sender"], first["subject"]) == ("Zoë <zoe@example.com>", "Café")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_an_mbox_and_subtitles_may_have_any_line_ending(tmp_path, monkeypatch, ending):
    monkeypatch.setattr("ldaspark.inputs.parsing._CHUNK", 7)
    box = each("From ann Mon Jan  1 00:00:00 2024\nSubject: Hello\n\n{}\n\n")
    (tmp_path / "a.mbox").write_text(box, newline=ending)
    assert texts_of(tmp_path / "a.mbox") == TEXTS
    (tmp_path / "a.srt").write_text(
        each("1\n00:00:01,000 --> 00:00:02,000\n{}\n\n"), newline=ending
    )
    assert texts_of(tmp_path / "a.srt") == [" ".join(TEXTS)]


def test_a_document_past_the_limit_is_refused_while_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(document_files, "MAX_DOCUMENT_BYTES", 2_000_000)
    (tmp_path / "a.eml.xz").write_bytes(lzma.compress(b"a" * 5_000_000))
    with pytest.raises(InputError, match="over 2 MB"):
        rows(tmp_path)


def each(template):
    return "".join(template.format(text) for text in TEXTS)


JSON_LINES = each('{{"text": "{}"}}\n').encode()
PIECES = [{"text": [text[:3], {"type": "bold", "text": text[3:]}]} for text in TEXTS[:4]]
FILES = {
    "a.jsonl.zst": zstd.compress(JSON_LINES),
    "a.jsonl.xz": lzma.compress(JSON_LINES),
    "chat.json": json.dumps({"messages": [*PIECES, *({"text": text} for text in TEXTS[4:])]}),
    "break.csv": '"How likely\nare you?",text\n' + each("5,{}\n"),
    "qualtrics.csv": 'n,text\nN,Why?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n'
    + each("1,{}\n"),
    "gaps.csv": 'n,text\n,\nN,Why?\n \n"{""ImportId"":""a""}",b\n' + each("1,{}\n"),
    "monkey.csv": "n,text\n,Open-Ended Response\n" + each("1,{}\n"),
    "quotes.txt": "TI\ttext\n" + each('"Best" papers\t{}\t\n'),
    "records.ris": each("TY  - JOUR\nID  - 7\nAB  - {}\nER  - \n\n"),
    "pasted.ris": each("TY  - JOUR\nAB\xa0\xa0-\xa0{}\nER  - \n\n"),
    "science.txt": "FN Export\nVR 1.0\n" + each("PT J\nAU Ann\n   Bob\nAB {}\nER\n\n") + "EF",
    "pubmed.txt": each("PMID- 1\nOWN - NLM\nAB  - {}\n\n"),
    "objects.txt": JSON_LINES,
}


@pytest.mark.parametrize("name", FILES)
def test_exports(tmp_path, name):
    data = FILES[name]
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    assert texts_of(tmp_path / name) == TEXTS


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        (
            "a.txt",
            ("PT\tTI\tAB\n" + each("J\tTitle\t{}\n")).encode(),
            "columns are 'PT', 'TI', 'AB'",
        ),
        ("a.jsonl.zst", FILES["a.jsonl.zst"][:-9], "cut short"),
        ("a.jsonl.xz", b"not packed at all", "damaged"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        rows(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("2024.0", "en", datetime(2024, 1, 1)),
        ("mardi 1er février 2026 à 14h30", "fr", datetime(2026, 2, 1, 14)),
        ("5 fe\u0301vrier 2026", "fr", datetime(2026, 2, 5)),
        ("\uff12\uff10\uff12\uff14.\uff10", "en", datetime(2024, 1, 1)),
        ("3. März 2026, 14.30 Uhr", "de", datetime(2026, 3, 3, 14)),
        ("mar, 5 de enero de 2026", "es", datetime(2026, 1, 5)),
        ("7 марта 2026 г.", "ru", datetime(2026, 3, 7)),
        ("2026年3月7日", "ja", datetime(2026, 3, 7)),
        ("13.03.2026 14.30", "en", datetime(2026, 3, 13, 14)),
        ("2026-03-13 2.30 pm", "en", datetime(2026, 3, 13, 14)),
    ],
)
def test_dates(text, language, expected):
    assert dates.periods_of(pa.array([text]), "day-first", "hour", (language,)).to_pylist() == [
        expected
    ]


@pytest.mark.parametrize("frequency", ["D", "M"])
def test_pandas_periods_and_intervals(tmp_path, frequency):
    periods = pd.PeriodIndex(["2026-01-05"] * 4 + ["2026-03-05"] * 3 + [None], freq=frequency)
    frame = pd.DataFrame({"text": TEXTS, "when": periods})
    frame.to_parquet(tmp_path / "in.parquet")
    for data in (tmp_path / "in.parquet", frame):
        found = ldaspark.fit(data, date_column="when", **QUICK).table("topics_over_time")["period"]
        assert set(found.to_pylist()) == {date(2026, 1, 1), date(2026, 3, 1), None}
    frame["age"] = pd.cut(range(8), [0, 3, 9])
    groups = ldaspark.fit(frame, group_column="age", **QUICK).table("topics_by_group")["group"]
    assert set(groups.to_pylist()) == {"(0, 3]", "(3, 9]", None}


def test_a_date_among_texts_and_lists_of_one_text():
    assert texts_of([*TEXTS, date(2026, 1, 1)]) == [*TEXTS, "2026-01-01"]
    wrapped = [[text] for text in TEXTS]
    assert texts_of(wrapped) == texts_of(pd.DataFrame({"text": wrapped})) == TEXTS


CONDITIONS = {
    "rating >= 4": [0, 1, 5],
    "not (rating between 2 and 4) or shop is null": [1, 3, 4, 5],
    "lower(shop) like 'n%' and day >= date '2026-02-01'": [1, 2],
    'shop in ("south", "North") and month(day) <> 1': [2, 5],
    "`shop` rlike '^.o' and id / 2 > 1": [5],
}


@pytest.mark.parametrize("where", CONDITIONS)
@pytest.mark.slow
def test_where_gives_the_same_rows_everywhere(either, tmp_path, trained, where):
    columns = zip(
        ["4", "4.5", "", "1", "3", "10"],
        ["north", "north", "North", "west", None, "south"],
        strict=True,
    )
    lines = [
        json.dumps(
            {"id": at, "text": "apple", "rating": rating, "shop": shop, "day": f"2026-0{at + 1}-01"}
        )
        for at, (rating, shop) in enumerate(columns)
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(lines).replace('"rating": ""', '"rating": null'))
    found = planted.rows(ldaspark.infer(either, tmp_path / "in.jsonl", trained, where=where))
    assert sorted(row["doc_id"] for row in found) == CONDITIONS[where]


@pytest.mark.slow
def test_where_needs_no_java(command, tmp_path):
    (tmp_path / "in.csv").write_text("rating,text\n" + each("5,{0}\n1,{0}\n"))
    flags = "--input", tmp_path / "in.csv", "--topics", 2, "--dry-run", "--where"
    assert json.loads(command("train", *flags, "rating > 3", JAVA_HOME="/none").stdout)["rows"] == 8
    assert (
        "columns are rating, text"
        in command("train", *flags, "stars > 3", JAVA_HOME="/none").stderr
    )


@pytest.mark.parametrize("is_wrapped", [True, False])
def test_prose_that_is_wrapped_at_a_margin_is_pointed_out(tmp_path, caplog, is_wrapped):
    sentences = [" ".join(text.split()[:9]).capitalize() + "." for text in planted.texts(40)]
    lines = textwrap.wrap(" ".join(sentences), 72) if is_wrapped else sentences
    (tmp_path / "book.txt").write_text("\n".join(lines))
    assert len(rows(tmp_path / "book.txt")) == len(lines)
    assert ("wrapped at a margin" in caplog.text) == is_wrapped


def test_what_a_format_adds_to_a_text_is_taken_out(tmp_path):
    cues = ["apple pear", "apple pear\nplum fig", "plum fig\nlime"]
    rolling = "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n\n" for cue in cues)
    (tmp_path / "a.srt").write_text(rolling)
    assert texts_of(tmp_path / "a.srt") == ["apple pear plum fig lime"]
    box = "From ann Mon Jan  1 00:00:00 2024\nSubject: Hello\n\n>From apple to pear\n"
    (tmp_path / "a.mbox").write_text(box)
    assert texts_of(tmp_path / "a.mbox") == ["From apple to pear"]


def test_the_keywords_of_a_tagged_record_are_not_its_id(tmp_path):
    (tmp_path / "a.ris").write_text(FILES["records.ris"])
    found = rows(tmp_path / "a.ris", keep_columns="ID_tag")
    assert (found.doc_id.nunique(), set(found.ID_tag)) == (8, {"7"})
