"""Files that a careless reader would get wrong in silence."""

import io
import json
import zipfile
from base64 import b64encode
from email.message import EmailMessage

import docx
import planted
import pyarrow as pa
import pyarrow.parquet as pq
import pypdf
import pytest
from deltalake import write_deltalake
from docx.oxml import parse_xml
from test_documents import pdf_file, rows, texts_of

import ldaspark
from ldaspark import InputError
from ldaspark.inputs import delta

TEXTS = planted.texts(6)
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def saved(folder, name, data):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder / name


def test_two_inch_marks_in_a_tsv_file_lose_no_row(tmp_path):
    cells = ['"apple', *TEXTS, 'screen 15"']
    lines = ["id\ttext", *(f"{number}\t{cell}" for number, cell in enumerate(cells))]
    file = saved(tmp_path, "a.tsv", "\n".join(lines))
    with pytest.raises(InputError, match="--quotes none"):
        rows(file)
    assert texts_of(file, quotes="none") == cells
    assert len(rows(file, quotes="double")) == 1


def test_the_row_names_of_r_are_named(tmp_path):
    lines = ['"id"\t"text"', *(f'"{n}"\t"r{n}"\t"{text}"' for n, text in enumerate(TEXTS, 1))]
    with pytest.raises(InputError, match="row names"):
        rows(saved(tmp_path, "a.tsv", "\n".join(lines)))


def test_each_line_may_be_a_page_of_records(tmp_path):
    records = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
    pages = (json.dumps(records[first : first + 2]) for first in range(0, 6, 2))
    assert texts_of(saved(tmp_path, "a.jsonl", "\n".join(pages))) == TEXTS


def test_an_mbox_needs_no_empty_line_between_messages(tmp_path):
    messages = (f"From a@b.c Thu Jan  1 09:00:00 2026\nFrom: a@b.c\n\n{text}\n" for text in TEXTS)
    assert texts_of(saved(tmp_path, "a.mbox", "".join(messages))) == TEXTS


def test_mail_keeps_the_text_after_a_picture(tmp_path):
    message = EmailMessage()
    message["From"] = "a@b.c"
    message.set_content("apple before")
    message.add_attachment(b"GIF89a", "image", "gif", disposition="inline")
    message.add_attachment("pear after", disposition="inline")
    message.add_attachment("attached plum", filename="notes.txt")
    assert texts_of(saved(tmp_path, "a.eml", bytes(message))) == ["apple before pear after"]


@pytest.mark.parametrize(
    ("declared", "real", "text"),
    [
        ("iso-8859-1", "cp1252", "cœur"),
        ("gb2312", "gbk", "朱镕基"),
        ("shift_jis", "cp932", "髙橋"),
        pytest.param("ks_c_5601-1987", "cp949", "똠방각하", marks=pytest.mark.dev),
    ],
)
def test_a_charset_means_what_it_means_to_a_browser(tmp_path, declared, real, text):
    if real == "cp949":
        pytest.importorskip("kiwipiepy")  # Korean needs its extra.
    head = f"From: a@b.c\nContent-Type: text/plain; charset={declared}\n"
    body = b64encode(f"apple {text}".encode(real)).decode()
    file = saved(tmp_path, "a.eml", f"{head}Content-Transfer-Encoding: base64\n\n{body}")
    assert texts_of(file) == [f"apple {text}"]


def test_a_wrapped_abstract_may_start_a_line_with_er(tmp_path):
    record = "TY  - JOUR\nTI  - Cells\nAB  - We study\nER stress and\nDNA repair\nER  - \n\n"
    found = texts_of(saved(tmp_path, "a.ris", record * 2))
    assert found == ["Cells We study ER stress and DNA repair"] * 2


def test_rolling_captions_count_once_and_cue_ids_not_at_all(tmp_path):
    captions = (
        "WEBVTT\n\nNOTE a remark\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
        "apple<00:01.500><c> pear</c>\n\nsecond\n00:02.000 --> 00:03.000\napple pear\nplum &amp; fig\n"
    )
    assert texts_of(saved(tmp_path, "a.vtt", captions)) == ["apple pear plum & fig"]


def test_a_tracked_move_counts_once_and_a_footnote_counts(tmp_path):
    document = docx.Document()
    for kind in ("moveFrom", "moveTo"):
        moved = f"<w:{kind} {WORD}><w:r><w:t>apple moved</w:t></w:r></w:{kind}>"
        document.add_paragraph()._p.append(parse_xml(moved))
    document.save(tmp_path / "a.docx")
    note = "<w:footnote><w:p><w:r><w:t>pear noted</w:t></w:r></w:p></w:footnote>"
    with zipfile.ZipFile(tmp_path / "a.docx", "a") as archive:
        archive.writestr("word/footnotes.xml", f"<w:footnotes {WORD}>{note}</w:footnotes>")
    assert texts_of(tmp_path / "a.docx") == ["apple moved pear noted"]


def test_a_pdf_under_aes_with_no_password_is_read(tmp_path):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf_file(TEXTS[0])))
    writer.encrypt("", "the owner's", algorithm="AES-256")
    writer.write(tmp_path / "a.pdf")
    assert texts_of(tmp_path / "a.pdf") == TEXTS[:1]


def test_a_vector_may_be_the_one_item_of_an_array(tmp_path):
    vectors = [[1.0, number, -number] for number in range(6)]
    pq.write_table(pa.table({"text": TEXTS, "v": [[v] for v in vectors]}), tmp_path / "a.parquet")
    wrapped = ldaspark.fit(tmp_path / "a.parquet", 2, embedding_column="v", iterations=2)
    assert wrapped.digest == ldaspark.fit(TEXTS, 2, embeddings=vectors, iterations=2).digest


def test_a_delta_commit_while_the_log_is_read_loses_no_row(tmp_path, monkeypatch):
    table = pa.table({"id": range(6), "text": TEXTS, "paid": [True, False] * 3})
    write_deltalake(tmp_path, table, partition_by="paid")
    needed = delta._needed

    def after_a_commit(*arguments):
        write_deltalake(tmp_path, table, partition_by="paid", mode="overwrite")
        return needed(*arguments)

    monkeypatch.setattr(delta, "_needed", after_a_commit)
    found = rows(tmp_path, keep_columns="paid")
    assert (found.doc_id.tolist(), found.paid.tolist()) == ([*range(6)], [True, False] * 3)
