"""Bytes to lines of text. A byte-order mark, where there is one, says which encoding it is."""

import codecs
import io
from collections.abc import Iterable, Iterator

import webencodings

from ldaspark.errors import InputError
from ldaspark.settings.limits import MAX_LINE_CHARACTERS
from ldaspark.storage.location import Location


def decode(data: bytes, encoding: str) -> str:
    """Decode a whole document."""
    return "".join(_texts([data], encoding))


def lines_of(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    """Decode chunks of bytes into lines, which keep their endings."""
    rest: list[str] = []
    held = 0
    for text in _texts(chunks, encoding):
        rest.append(text)
        held += len(text)
        if held > MAX_LINE_CHARACTERS:
            raise InputError(
                f"a line has over {MAX_LINE_CHARACTERS:,} characters, which is the limit. Split it."
            )
        if "\n" in text or "\r" in text:
            *lines, last = io.StringIO("".join(rest), newline="").readlines()
            yield from lines
            rest = [last]
            held = len(last)
    if len(rest) > 1 and rest[0].endswith(("\n", "\r")):
        yield rest.pop(0)
    yield from filter(None, ["".join(rest)])


def read_text(file: Location, flag: str) -> str:
    """Read a small file of the user's, which the flag named."""
    if not file.exists() or file.is_folder():
        raise InputError(f"{flag}: there is no file {file}. Check the path.")
    try:
        return decode(file.read(), "utf-8")
    except InputError:
        raise InputError(f"{flag}: {file} is not UTF-8 text. Save it as UTF-8.") from None


def newline_width(encoding: str, opening: bytes = b"") -> int:
    """Return the number of bytes in a line feed, for a file that starts with `opening`."""
    width = len("\n\n".encode(encoding)) - len("\n".encode(encoding))
    return max(width, 2 if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else 1)


def _texts(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    try:
        if encoding.startswith("utf-32"):  # whose mark starts like UTF-16's
            texts = codecs.iterdecode(chunks, encoding)
        else:
            unmarked = webencodings.Encoding(encoding, codecs.lookup(encoding))
            texts = webencodings.iter_decode(chunks, unmarked, errors="strict")[0]
        first = next(texts, "")
        if first.count("\0", 0, 60) > 3:  # UTF-16 without its mark is valid UTF-8
            raise _undecodable(encoding, first[:12].encode())
        yield from filter(None, [first.removeprefix("\ufeff")])
        yield from texts
    except UnicodeError as error:
        start = getattr(error, "start", 0)
        example = getattr(error, "object", b"")[max(start - 15, 0) : start + 15]
        raise _undecodable(encoding, example) from None


def _undecodable(encoding: str, example: bytes) -> InputError:
    return InputError(
        f"it is not {encoding} text, near {example!r}. Name its encoding with --encoding"
        " (Excel and Windows often save cp1252 or utf-16)."
    )
