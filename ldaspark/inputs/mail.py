"""Mail: one message's text and headers, and the messages of an mbox."""

import email
import email.policy
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email.header import decode_header
from email.message import EmailMessage

import webencodings

from ldaspark.errors import InputError
from ldaspark.settings.limits import MAX_DOCUMENT_BYTES, size
from ldaspark.text import markup

COLUMNS = "date", "sender", "subject"
_HEADERS = "date", "from", "subject"
# A message starts at a line of `From `, if that has a time or a header follows it. Lines may end as
# on Unix, on Windows or on old Macs.
_END = rb"(?:\r?\n|\r(?=[^\n]))"
_SEPARATOR = re.compile(
    rb"From (?<![^\r\n]From )(?:\S* [^\r\n]*\d\d:\d\d[^\r\n]*%b|[^\r\n]*%b(?=[\w-]+: ))"
    % (_END, _END)
)
_LONGEST_SEPARATOR = 1000  # bytes
_ESCAPED_FROM = re.compile(rb"(?<![^\r\n])>(?=>*From )")
# The WHATWG standard reads these as wider sets than Python's codecs of the same names have.
_WIDER = {"gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "big5": "big5hkscs"}


def read(data: bytes, encoding: str) -> dict[str, str]:
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    message = email.message_from_bytes(data, policy=email.policy.default)
    if not message.keys():
        raise ValueError("it has no mail headers")
    raw = {name.lower(): value for name, value in reversed(list(message.raw_items()))}
    found = {"text": "\n".join(_texts(message, encoding))}
    for column, header in zip(COLUMNS, _HEADERS, strict=True):
        with suppress(
            ValueError, LookupError, email.errors.HeaderParseError
        ):  # which costs no body
            found[column] = _header_text(raw[header], encoding)
    return found


def _texts(part: EmailMessage, encoding: str) -> Iterator[str]:
    """Yield all the text that a reader is shown: each inline part, and one of any alternatives."""
    if part.is_attachment():
        return
    if part.get_content_maintype() == "multipart":
        inner = [each for each in part.iter_parts() if isinstance(each, EmailMessage)]
        if part.get_content_subtype() == "alternative":
            inner.sort(key=lambda each: each.get_content_type() != "text/plain")
            alternatives = ("\n".join(_texts(each, encoding)) for each in inner)
            yield next(filter(str.strip, alternatives), "")
        else:
            yield from (text for each in inner for text in _texts(each, encoding))
    elif part.get_content_type() in ("text/plain", "text/html"):
        payload = part.get_payload(decode=True)
        assert isinstance(payload, bytes)
        text = _decoded(payload, part.get_content_charset(), encoding)
        yield markup.text_of(text) if part.get_content_subtype() == "html" else text


def _header_text(raw: str, encoding: str) -> str:
    line = " ".join(raw.encode("ascii", "surrogateescape").decode(encoding, "replace").split())
    return "".join(
        piece if isinstance(piece, str) else _decoded(piece, charset, "raw-unicode-escape")
        for piece, charset in decode_header(line)
    )


def _decoded(data: bytes, charset: str | None, default: str) -> str:
    """Decode as browsers and mail programs do, for which Latin-1 means Windows-1252."""
    if not charset or charset == "us-ascii":
        return data.decode(default, "replace")
    known = webencodings.lookup(charset)
    if not known or known.name == "replacement":  # which only a browser must refuse
        return data.decode(charset, "replace")
    return data.decode(_WIDER.get(known.name, known.codec_info.name), "replace")


def opens_an_mbox(text: str) -> bool:
    return bool(_SEPARATOR.match(text.lstrip().encode(errors="replace")))


def messages(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut an mbox into its messages."""
    held = bytearray()
    for chunk in chunks:
        searched = max(len(held) - _LONGEST_SEPARATOR, 0)
        held += chunk
        start = 0
        for first, end in [found.span() for found in _SEPARATOR.finditer(held, searched)]:
            if held[start:first].strip():
                yield _ESCAPED_FROM.sub(b"", held[start:first])
            start = end
        del held[:start]
        if len(held) > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"a message is over {size(MAX_DOCUMENT_BYTES)}, which is the limit. Remove it."
            )
    if held.strip():
        yield _ESCAPED_FROM.sub(b"", held)
