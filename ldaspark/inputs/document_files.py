"""Files that are each one document: plain text, mail, Word, PDF and subtitles."""

import email
import email.policy
import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from ldaspark.errors import InputError
from ldaspark.inputs import containers
from ldaspark.inputs.decoding import decode
from ldaspark.inputs.records import BROKEN, Record, UnreadLine
from ldaspark.settings.limits import MAX_DOCUMENT_BYTES, size
from ldaspark.text import markup

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # a broken file is reported once, as a row

MAIL_COLUMNS = "date", "sender", "subject"
# Lines may end as on Unix, on Windows or on old Macs.
_MBOX_SEPARATOR = re.compile(
    rb"From (?<![^\r\n]From )\S* [^\r\n]*\d\d:\d\d[^\r\n]*(?:\r?\n|\r(?=[^\n]))"
)
_LONGEST_SEPARATOR = 1000  # bytes
_ESCAPED_FROM = re.compile(rb"(?<![^\r\n])>(?=>*From )")


class _UnreadableError(Exception):
    """A file that is sound as far as its library can tell, but gives no text."""


def plain_text(data: bytes, encoding: str) -> dict[str, Any]:
    return {"text": decode(data, encoding)}


def mail(data: bytes, encoding: str) -> dict[str, Any]:
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
    )
    if not message.keys():
        raise _UnreadableError("it has no mail headers")
    found: dict[str, Any] = {"text": ""}
    for column, header in zip(MAIL_COLUMNS, ["date", "from", "subject"], strict=True):
        with suppress(ValueError, LookupError, AttributeError):  # one bad header costs no body
            found[column] = message[header] and str(message[header])
    if body := message.get_body(("plain", "html")):
        payload: Any = body.get_payload(decode=True)
        charset = body.get_content_charset() or encoding
        text = payload.decode(encoding if charset == "us-ascii" else charset, "replace")
        found["text"] = markup.text_of(text) if body.get_content_subtype() == "html" else text
    return found


def word(data: bytes, encoding: str) -> dict[str, Any]:
    import docx

    containers.opened(data, MAX_DOCUMENT_BYTES, "Save it as text")
    body = docx.Document(io.BytesIO(data)).element.body
    # Every paragraph, also those in tables and text boxes, and with tracked insertions.
    paragraphs = body.xpath(".//w:p[not(ancestor::*[local-name() = 'Fallback'])]")
    runs = (paragraph.xpath("./w:r | ./*/w:r | ./*/*/w:r") for paragraph in paragraphs)
    return {"text": "\n".join("".join(run.text for run in own) for own in runs)}


def pdf(data: bytes, encoding: str) -> dict[str, Any]:
    import pypdf

    text = "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages)
    if not text.strip():
        raise _UnreadableError("it has no text layer, as in a scan")
    return {"text": text}


def subtitles(data: bytes, encoding: str) -> dict[str, Any]:
    import pysubs2

    events = pysubs2.SSAFile.from_file(io.StringIO(decode(data, encoding), newline=None))
    lines = [line for event in events if event.is_text for line in event.plaintext.splitlines()]
    # Automatic captions roll: each repeats the line before it.
    return {
        "text": "\n".join(
            line for line, last in zip(lines, ["", *lines], strict=False) if line != last
        )
    }


Reader = Callable[[bytes, str], dict[str, Any]]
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
    for number, data in enumerate(_messages(chunks), 1):
        yield parse(mail, f"{name}#{number}", [_ESCAPED_FROM.sub(b"", data)], encoding)


def _messages(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = bytearray()
    for chunk in chunks:
        searched = max(len(held) - _LONGEST_SEPARATOR, 0)
        held += chunk
        start = 0
        for first, end in [found.span() for found in _MBOX_SEPARATOR.finditer(held, searched)]:
            if held[start:first].strip():
                yield bytes(held[start:first])
            start = end
        del held[:start]
        if len(held) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"a message is over {size(MAX_DOCUMENT_BYTES)}, which is the limit. Remove it."
            )
    if held.strip():
        yield bytes(held)
