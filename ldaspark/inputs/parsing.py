"""Text files to tables of rows. Both backends bring the bytes here.

Spark's own CSV and JSON readers replace undecodable bytes in silence, and do not say where a row broke.
"""

import io
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple, TypeVar

import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.inputs import containers, corpus_files, delimited, json_records
from ldaspark.inputs.decoding import decode, lines_of, newline_width
from ldaspark.inputs.files import COLUMNAR, UNSURE, compression_of, format_of, is_archive
from ldaspark.inputs.header import HEADER_WITHIN
from ldaspark.inputs.records import (
    BATCH_BYTES,
    BATCH_ROWS,
    BROKEN,
    ORIGIN,
    Record,
    UnreadLine,
    names_any,
    plain,
)
from ldaspark.storage.location import Location

Found = TypeVar("Found")

_TOKENS = pa.list_(pa.string())
FIXED_COLUMNS = {
    "lines": pa.schema({"text": pa.string()}),
    "text": pa.schema({"id": pa.string(), "text": pa.string()}),
    "mallet": pa.schema(dict.fromkeys(["id", "label", "text"], pa.string())),
    "ldac": pa.schema({"tokens": _TOKENS}),
    "uci": pa.schema({"id": pa.int64(), "tokens": _TOKENS}),
}
_ROW_A_LINE = "jsonl", "lines", "ldac", "mallet"
_SPLIT_BYTES = 32_000_000
_CHUNK = 1 << 20
_LISTED_KEYS = 30  # that are not in use, for error messages


class Opened(NamedTuple):
    """The bytes of a file, or of its lines from an offset on."""

    name: str
    offset: int
    chunks: Iterator[bytes]


class Splitting(NamedTuple):
    """Where the files of a format may be cut, which is all that a backend needs to know of it."""

    whole: frozenset[str]  # the files that are not made of lines
    at_any_line: bool  # whether each line is a row, so that any line can start a task
    encoding: str


class Survey(NamedTuple):
    """The types that each key's values have, and a broken row to show if there is no other."""

    kinds: dict[str, set[pa.DataType]]
    broken: str | None = None

    def schema(self) -> pa.Schema:
        if not self.kinds:
            raise InputError(self.broken or "The input has no rows. Check --input and --where.")
        return pa.schema(
            {key: json_records.common_type(kinds) for key, kinds in self.kinds.items()}
        )


def merge_surveys(surveys: Sequence[Survey]) -> Survey:
    """Merge surveys. Keys that differ only in case are one, under the spelling that sorts first."""
    spellings: dict[str, str] = {}
    kinds: dict[str, set[pa.DataType]] = {}
    for key, found in sorted(
        (pair for each in surveys for pair in each.kinds.items()), key=lambda pair: pair[0]
    ):
        kinds.setdefault(spellings.setdefault(plain(key), key), set()).update(found)
    return Survey(kinds, min(filter(None, (each.broken for each in surveys)), default=None))


class Parser(NamedTuple):
    base: str  # the files' folder, for messages
    kind: str | None  # None for archives, whose members' names will tell
    encoding: str
    wanted: tuple[str, ...]  # the columns of text, or the one of tokens
    tokens: bool
    delimiter: str | None
    quotes: str
    header: bool
    sheet: str | None
    max_bad_rows: int
    words: Sequence[str] = ()  # of a uci or ldac input

    def splitting(self, names: Iterable[str]) -> Splitting:
        is_lines = self.kind not in ("text", "xlsx", None)
        whole = frozenset(name for name in names if not is_lines or is_archive(name))
        return Splitting(
            whole, self.kind in _ROW_A_LINE and newline_width(self.encoding) == 1, self.encoding
        )

    def survey(self, files: Iterable[Opened], mentioned: str, first_only: bool = False) -> Survey:
        """Find the types of the keys in `mentioned`, and of a few others for error messages."""
        kinds: dict[str, set[pa.DataType]] = {}
        broken = None
        for file in files:
            for name, record in self._records(file):
                if isinstance(record, UnreadLine):
                    broken = broken or (self._reason(name, file, record) if record.reason else None)
                    continue
                for key, value in record.items():
                    if key and (first_only or len(kinds) < _LISTED_KEYS or plain(key) in mentioned):
                        found = kinds.setdefault(key, set())
                        found.update([] if value is None else [json_records.type_of(value)])
                if first_only:
                    return Survey(kinds)
        return Survey(kinds, broken)

    def tables(self, files: Iterable[Opened], schema: pa.Schema) -> Iterator[pa.Table]:
        """Yield the files' rows as tables, with these columns and those of ORIGIN."""
        exact = len(set(map(plain, schema.names))) < len(schema)
        rows: list[tuple[object, ...]] = []
        held = 0
        for file in files:
            for name, record in self._records(file):
                if isinstance(record, UnreadLine):
                    why = self._reason(name, file, record)
                    rows.append((*[None] * len(schema), file.name, file.offset, record.kind, why))
                else:
                    spelled = record if exact else {plain(k): v for k, v in record.items()}
                    values = [record.get(key, spelled.get(plain(key))) for key in schema.names]
                    held += sum(len(value) for value in values if isinstance(value, str | list))
                    rows.append((*values, file.name, file.offset, None, None))
                if held > BATCH_BYTES or len(rows) == BATCH_ROWS:
                    yield _table(rows, schema)
                    rows = []
                    held = 0
        if rows:
            yield _table(rows, schema)

    def _reason(self, name: str, file: Opened, unread: UnreadLine) -> str:
        line = f", line {unread.line}" if unread.line and not file.offset else ""
        return f"{self.base}/{name}{line}: {unread.reason}"

    def _records(self, file: Opened) -> Iterator[tuple[str, Record]]:
        """Yield a file's records, each after the name to report it under."""
        name = file.name
        bad_rows = 0
        with self._blaming(lambda: name):
            for name, kind, member in self._members(file):
                for record in self._parse(kind, member):
                    yield name, record
                    bad_rows += isinstance(record, UnreadLine) and record.kind == BROKEN
                    if bad_rows > self.max_bad_rows:
                        return

    @contextmanager
    def _blaming(self, name: Callable[[], str]) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.base}/{name()}: {error}") from None
        except (zlib.error, EOFError) as error:
            raise InputError(
                f"{self.base}/{name()} is damaged or cut short ({error}). Replace it."
            ) from None

    def _members(self, file: Opened) -> Iterator[tuple[str, str, Opened]]:
        if not is_archive(file.name):
            yield file.name, str(self.kind), file
            return
        members = containers.members(b"".join(file.chunks))
        if not members:
            raise InputError("it holds no file. Check --input.")
        kind = self.kind or format_of(list(members), len(members) == 1)
        if kind in COLUMNAR:
            raise InputError(f"it holds {kind} files, which are read only unpacked. Unpack it.")
        for name, chunks in members.items():
            packed = compression_of(name) or is_archive(name)
            if packed:
                raise InputError(f"it holds {name!r}, which is packed again. Unpack it.")
            yield f"{file.name}, in {name!r}", kind, Opened(name, 0, chunks)

    def _parse(self, kind: str, file: Opened) -> Iterator[Record]:
        if kind == "text":
            return iter([{"id": file.name, "text": decode(b"".join(file.chunks), self.encoding)}])
        if kind == "xlsx":
            return containers.parse_workbook(
                b"".join(file.chunks), self.wanted, self.sheet, self.header
            )
        lines = lines_of(file.chunks, self.encoding)
        if kind == UNSURE:
            opening = list(islice(lines, HEADER_WITHIN))
            kind = "tsv" if self._is_table(opening) else "lines"
            lines = chain(opening, lines)
        if kind in ("csv", "tsv"):
            delimiters = self.delimiter or ("\t,;|" if kind == "tsv" else ",;\t|")
            return delimited.parse(
                lines, self.wanted, delimited.Dialect(delimiters, self.quotes, self.header)
            )
        if kind == "jsonl" and not file.offset:  # an array, saved under the wrong name
            opening = list(islice(lines, 1))
            kind = "json" if "".join(opening).startswith("[") else kind
            lines = chain(opening, lines)
        if kind == "json":
            return json_records.parse(lines, self.wanted, self.tokens)
        if kind == "jsonl":
            return json_records.parse_lines(lines)
        if kind in ("uci", "ldac"):
            return (corpus_files.parse_uci if kind == "uci" else corpus_files.parse_ldac)(
                lines, self.words
            )
        return (corpus_files.parse_mallet if kind == "mallet" else corpus_files.parse_lines)(lines)

    def are_tables(self, files: Iterable[Opened]) -> list[bool]:
        """Tell, for each `.txt` file, whether it holds a table."""
        return [self._looking(self._opens_as_table, file) for file in files]

    def inner_formats(self, files: Iterable[Opened]) -> list[str]:
        """Return, for each archive, the format of the files in it."""
        return [self._looking(self._inner_format, file) for file in files]

    def _looking(self, look: Callable[[Opened], Found], file: Opened) -> Found:
        with self._blaming(lambda: file.name):
            return look(file)

    def _opens_as_table(self, file: Opened) -> bool:
        return self._is_table(list(islice(lines_of(file.chunks, self.encoding), HEADER_WITHIN)))

    def _inner_format(self, file: Opened) -> str:
        _, kind, member = next(self._members(file))
        return kind if kind != UNSURE else "tsv" if self._opens_as_table(member) else "lines"

    def _is_table(self, opening: Sequence[str]) -> bool:
        """Tell whether a `.txt` file is a table, as Excel saves one, and not a document on each line."""
        if self.delimiter or not self.header or self.wanted != ("text",):
            return True
        rows = (line.replace('"', "").split("\t") for line in opening)
        return any(
            len(cells) > 1 and names_any([*self.wanted, "id", "doc_id"], cells) for cells in rows
        )


def _table(rows: list[tuple[object, ...]], schema: pa.Schema) -> pa.Table:
    whole = pa.schema([*schema, *ORIGIN])
    columns = zip(zip(*rows, strict=True), whole.types, strict=True)
    return pa.table(
        [json_records.as_array(list(values), kind) for values, kind in columns], schema=whole
    )


def splits_of(file: Location, name: str, size: int, splitting: Splitting) -> list[range]:
    """Return the ranges of bytes that tasks can parse apart. One empty range means the whole file."""
    if (
        size > _SPLIT_BYTES
        and splitting.at_any_line
        and name not in splitting.whole
        and not compression_of(name)
    ):
        with file.open() as opened:
            opening = opened.read(_CHUNK)
        if newline_width(splitting.encoding, opening) == 1 and b"\n" in opening:
            return [range(at, min(at + _SPLIT_BYTES, size)) for at in range(0, size, _SPLIT_BYTES)]
    return [range(0)]


def chunks_of(stream: pa.NativeFile, name: str, split: range = range(0)) -> Iterator[bytes]:
    """Yield a file's bytes, unpacked; or with a `split`, those of the lines that start within it."""
    with stream:
        if split:
            lines = io.BufferedReader(stream, _CHUNK)
            lines.seek(max(split.start - 1, 0))
            if split.start:
                lines.readline()
            while (left := split.stop - lines.tell()) > 0 and (
                chunk := lines.read(min(left, _CHUNK))
            ):
                yield chunk if chunk.endswith(b"\n") else chunk + lines.readline()
            return
        codec = compression_of(name)
        unpacked = pa.CompressedInputStream(stream, codec) if codec else stream
        try:
            yield from iter(lambda: unpacked.read(_CHUNK), b"")
        except OSError as error:
            raise error if error.errno or not codec else EOFError(error) from None
