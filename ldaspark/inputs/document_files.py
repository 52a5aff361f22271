"""Files that are each one document: plain text, Word, PDF and subtitles."""

import html
import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from itertools import groupby

from ldaspark.errors import InputError
from ldaspark.inputs import containers, mail
from ldaspark.inputs.decoding import decode
from ldaspark.inputs.records import BROKEN, Record, UnreadLine
from ldaspark.settings.limits import MAX_DOCUMENT_BYTES

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # a broken file is reported once, as a row


_NOTES = "word/footnotes.xml", "word/endnotes.xml"
_UNSHOWN = "local-name() = 'Fallback' or self::w:moveFrom or self::w:del"
_SHOWN_RUNS = f"(./w:r | ./*/w:r | ./*/*/w:r)[not(ancestor::*[{_UNSHOWN}])]"
# WebVTT's cue is the lines after its times, up to an empty one. Its id, notes and styles lie outside.
_CUE = re.compile(r"-->.*((?:\n(?!.*-->).+)*)")
_CUE_TAG = re.compile(r"<rt>.*?</rt>|<[^<>]*>")


def plain_text(data: bytes, encoding: str) -> dict[str, str]:
    return {"text": decode(data, encoding)}


def word(data: bytes, encoding: str) -> dict[str, str]:
    """Read every paragraph, also of tables, text boxes and notes, with tracked changes accepted."""
    import docx
    from docx.oxml import parse_xml
    from docx.oxml.ns import qn

    archive = containers.opened(data, MAX_DOCUMENT_BYTES, "Save it as text")
    notes = [parse_xml(archive.read(name)) for name in _NOTES if name in archive.namelist()]
    paragraphs = (
        paragraph
        for part in [docx.Document(io.BytesIO(data)).element.body, *notes]
        for paragraph in part.iterfind(".//{*}p")
        if paragraph.tag == qn("w:p")
    )
    runs = (paragraph.xpath(_SHOWN_RUNS) for paragraph in paragraphs)
    return {"text": "\n".join("".join(run.text for run in own) for own in runs if own)}


def pdf(data: bytes, encoding: str) -> dict[str, str]:
    import pypdf

    text = "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages)
    if not text.strip():
        raise ValueError("it has no text layer, as in a scan")
    return {"text": text}


def subtitles(data: bytes, encoding: str) -> dict[str, str]:
    import pysubs2

    text = io.StringIO(decode(data, encoding), newline=None).read()
    if text.lstrip().startswith("WEBVTT"):
        cues = [html.unescape(_CUE_TAG.sub("", cue)) for cue in _CUE.findall(text)]
    else:
        cues = [event.plaintext for event in pysubs2.SSAFile.from_string(text) if event.is_text]
    lines = filter(None, (line.strip() for cue in cues for line in cue.splitlines()))
    # Automatic captions roll: each repeats the line before it.
    return {"text": "\n".join(line for line, _ in groupby(lines))}


Reader = Callable[[bytes, str], dict[str, str]]
_LIBRARIES: dict[Reader, str] = {word: "docx", pdf: "pypdf", subtitles: "pysubs2"}


def parse(read: Reader, name: str, chunks: Iterable[bytes], encoding: str) -> Record:
    """Read one file. If it cannot be read it becomes a broken row, which keeps the file's name."""
    if read in _LIBRARIES and not find_spec(_LIBRARIES[read]):
        raise InputError("it needs more libraries. Install ldaspark with its `documents` extra.")
    data = containers.whole(chunks, MAX_DOCUMENT_BYTES)
    if read is plain_text:
        return {"id": name} | read(data, encoding)
    try:
        return {"id": name} | read(data, encoding)
    except MemoryError:
        raise
    except (
        Exception
    ) as error:  # each library has its own errors for a damaged file, and lets others through
        return UnreadLine(BROKEN, 0, f"it cannot be read ({str(error)[:200].rstrip('.')}).", name)


def parse_mbox(name: str, chunks: Iterable[bytes], encoding: str) -> Iterator[Record]:
    for number, data in enumerate(mail.messages(chunks), 1):
        yield parse(mail.read, f"{name}#{number}", [data], encoding)
