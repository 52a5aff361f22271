"""Bytes to lines of text."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ldaspark.errors import InputError


def _undecodable(encoding: str, example: bytes) -> str:
    return (
        f"it is not {encoding} text, near {example!r}. Name its encoding with --encoding"
        " (Excel and Windows often save cp1252 or utf-16)."
    )


def decode(data: bytes, encoding: str) -> str:
    """A whole document or a small file."""
    with _strictly(encoding):
        return _opening(data.decode(encoding), encoding)


def newline_width(encoding: str) -> int:
    return len("\n\n".encode(encoding)) - len("\n".encode(encoding))


def lines_of(pieces: Iterable[bytes], encoding: str) -> Iterator[str]:
    """The lines of a file that Spark has cut at every byte 10, with their endings."""
    stream = io.BufferedReader(_Stream(_rejoined(pieces, encoding)))
    lines = io.TextIOWrapper(stream, encoding, newline="")
    with _strictly(encoding):
        yield from filter(None, [_opening(lines.readline(), encoding)])
        yield from lines


@contextmanager
def _strictly(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        start = getattr(error, "start", 0)
        example = getattr(error, "object", b"")[max(start - 15, 0) : start + 15]
        raise InputError(_undecodable(encoding, example)) from None


def _opening(text: str, encoding: str) -> str:
    if text.count("\0", 0, 60) > 3:  # UTF-16 without its mark is valid UTF-8
        raise InputError(_undecodable(encoding, text[:12].encode()))
    return text.removeprefix("\ufeff")


def _rejoined(pieces: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    size = 0
    for number, piece in enumerate(pieces):
        size += len(piece) + bool(number)
        yield b"\n" + piece if number else piece
    # In UTF-16, a last byte 10 belongs only where it completes a character.
    if (size + 1) % newline_width(encoding) == 0:
        yield b"\n"


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
