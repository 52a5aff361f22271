"""A table of rows to a batch of tokens, with a status for every row."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.corpus import hashes
from ldaspark.corpus.batches import (
    BROKEN,
    EMPTY,
    NO_WORDS,
    NULL,
    OK,
    RowMetadata,
    Run,
    Tokenised,
    check_lengths,
    no_columns,
)
from ldaspark.corpus.columns import Columns
from ldaspark.errors import InputError
from ldaspark.inputs.decoding import decode
from ldaspark.inputs.records import FILE, MISSING, OFFSET, PROBLEM, REASON, SKIPPED
from ldaspark.text.rules import TextRules
from ldaspark.text.stripping import without_quotes
from ldaspark.text.tokenizer import Tokenizer, pack
from ldaspark.text.vocabulary import Tokens

# A list as Python, numpy or JSON prints it.
_QUOTED = "|".join(rf"{quote}(?:[^{quote}\\\n]|\\.)*+{quote}" for quote in "'\"")
_PRINTED_LIST = re.compile(rf"\s*+\[\s*+(?:(?:{_QUOTED})\s*+,?\s*+)*+\]\s*+")
_LOOKED_AT = 200  # texts of a batch, for quoted replies


class Tokenising(NamedTuple):
    """The function from a table of rows to a batch of tokens, with all that it depends on."""

    columns: Columns
    rules: TextRules
    encoding: str  # of a binary column
    typed_in: bool  # the cells of a CSV file or a sheet, in which NA means no value
    holdout: float = 0

    def tokenise(self, item: tuple[int, pa.Table]) -> Tokenised:
        """Tokenise one table, which comes with its number in the partition that read it."""
        number, read = item
        table = read.filter(pc.not_equal(read[PROBLEM].fill_null(""), SKIPPED))
        broken = table[PROBLEM].is_valid().to_numpy()
        packed, found, doc_hashes, counts = (
            self._of_tokens if self.columns.tokens else self._of_texts
        )(table)
        statuses = np.where(broken, BROKEN, found).astype(np.int8)
        tokens = Tokens.of(packed)
        keys = hashes.of_bytes(packed)
        check_lengths(tokens.documents.lengths)
        # By content, so that copies of a text fall on one side, and on the same side every night.
        held_out = (keys % 1_000_000 < round(self.holdout * 1_000_000)) & (statuses == OK)
        name = self.columns.id
        ids = table[name].combine_chunks() if name else pa.nulls(len(table), pa.int64())
        digests = hashes.digests(keys, ids) if name else keys
        metadata = RowMetadata(
            ids,
            doc_hashes,
            keys,
            digests,
            statuses,
            held_out,
            np.zeros_like(held_out),
            self._kept(table),
        )
        counts |= {"skipped_lines": len(read) - len(table)}
        runs = [] if name else _runs(table, number)
        return Tokenised(metadata, tokens, runs, counts, pc.min(table[REASON]).as_py())

    def texts(self, table: pa.Table) -> Iterator[list[str]]:
        """Yield each row's texts, without those that are missing."""
        columns = [self._decoded(table[name]) for name in self.columns.texts]
        return ([text for text in row if text is not None] for row in zip(*columns, strict=True))

    def _decoded(self, column: pa.ChunkedArray) -> list[str | None]:
        encoding = "utf-8"
        if pa.types.is_binary(column.type):
            encoding = self.encoding
        elif _is_utf8(column):
            marks = MISSING if self.typed_in and self.rules.version > 1 else ()
            texts = column.to_pylist()
            return [
                None if text and len(text) < 9 and text.strip() in marks else text for text in texts
            ]
        try:
            return [None if data is None else decode(data, encoding) for data in _bytes(column)]
        except InputError as error:
            raise InputError(f"A row of the input: {error}") from None

    def _of_texts(self, table: pa.Table) -> tuple[list[bytes], list[int], Any, dict[str, int]]:
        tokenizer = _tokenizer(self.rules, get_ident())
        rows = list(self.texts(table))
        each = iter(tokenizer.many(chain.from_iterable(rows)))
        packed = [b"".join(islice(each, len(texts))) for texts in rows]
        statuses = [
            OK if tokens else NULL if not texts else NO_WORDS if "".join(texts).strip() else EMPTY
            for tokens, texts in zip(packed, rows, strict=True)
        ]
        doc_hashes = [hashes.SEED] * len(table)
        for name in self.columns.texts:
            is_raw = int(pa.types.is_binary(table[name].type)).to_bytes(4, "little")
            pairs = zip(_bytes(table[name]), doc_hashes, strict=True)
            doc_hashes = [hashes.chained((data, is_raw), seed) for data, seed in pairs]
        some = ["\n".join(texts) for texts in rows[:: len(rows) // _LOOKED_AT + 1]]
        quoting = sum(
            "\n" in text and len(without_quotes(text).split()) < 0.8 * len(text.split())
            for text in some
        )
        counts = {"quoting": len(rows) * quoting // max(len(some), 1)}
        return packed, statuses, hashes.signed(doc_hashes), counts

    def _of_tokens(self, table: pa.Table) -> tuple[list[bytes], list[int], Any, dict[str, int]]:
        column = table[self.columns.tokens]
        if column.type == pa.string():
            rows = [None if text is None else self._split(text) for text in self._decoded(column)]
        else:
            column = column.cast(pa.list_(pa.string()))
            if not _is_utf8(column):
                raise InputError(
                    "A token of the input is not utf-8 text. Save the tokens as UTF-8."
                )
            rows = column.to_pylist()
        packed = [pack(tokens or ()) for tokens in rows]
        statuses = [
            OK if data else NULL if row is None else EMPTY
            for data, row in zip(packed, rows, strict=True)
        ]
        encoded = (
            [token.encode(errors="replace") for token in row or () if token is not None]
            for row in rows
        )
        return packed, statuses, hashes.signed(map(hashes.chained, encoded)), {}

    def _split(self, text: str) -> Sequence[str]:
        if self.rules.version > 1 and _PRINTED_LIST.fullmatch(text):
            return [_unquoted(token) for token in re.findall(_QUOTED, text)]
        return re.split(r"\s+", text, flags=re.ASCII)

    def _kept(self, table: pa.Table) -> pa.StructArray:
        if not self.columns.kept:
            return no_columns(len(table))
        arrays = [table[name].combine_chunks() for name in self.columns.kept]
        return pa.StructArray.from_arrays(arrays, self.columns.kept)


@lru_cache(maxsize=8)
def _tokenizer(rules: TextRules, thread: int) -> Tokenizer:
    """Return this thread's tokeniser, so that what it remembers outlives a batch."""
    return Tokenizer(rules)


def _bytes(column: pa.ChunkedArray) -> list[bytes | None]:
    return list(column.cast(pa.binary()).to_pylist())


def _is_utf8(column: pa.ChunkedArray) -> bool:
    """Tell whether a column's strings are valid UTF-8, which neither Spark nor Parquet checks."""
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _unquoted(token: str) -> str:
    try:
        return str(ast.literal_eval(token)) if "\\" in token else token[1:-1]
    except (SyntaxError, ValueError):
        return token[1:-1]


def _runs(table: pa.Table, batch: int) -> list[Run]:
    origins = zip(table[FILE].to_pylist(), table[OFFSET].to_pylist(), strict=True)
    return [Run(*origin, batch, sum(1 for _ in rows)) for origin, rows in groupby(origins)]
