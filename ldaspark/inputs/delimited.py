"""CSV and TSV."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from ldaspark.errors import InputError
from ldaspark.inputs.header import (
    HEADER_WITHIN,
    Header,
    find_header,
    further_header_rows,
    numbered_columns,
)
from ldaspark.inputs.records import SKIPPED, Record, UnreadLine, broken

_QUOTES: dict[str, dict[str, Any]] = {
    "double": {},
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}
_CURE = " If the file is sound, see --delimiter and --quotes (backslash, or none)."


class Dialect(NamedTuple):
    delimiters: str = ",;\t|"  # the likeliest first
    quotes: str | None = None  # `double`, unless the file reads as well with none
    header: bool = True
    ragged: bool = False  # a row may be shorter or longer than the header, as on a sheet


def parse(lines: Iterator[str], wanted: Sequence[str], dialect: Dialect) -> Iterator[Record]:
    csv.field_size_limit(2**31 - 1)
    opening = list(islice(lines, HEADER_WITHIN))
    if not "".join(opening).strip():
        return
    if dialect.header:
        header = find_header(opening, wanted, dialect.delimiters)
    else:
        header = numbered_columns(opening, dialect.delimiters, dialect.ragged)
    body = opening[header.line + header.height :]
    first_rows = (
        row for row in csv.reader(body, delimiter=header.delimiter) if "".join(row).strip()
    )
    further = (
        further_header_rows(header.columns, list(islice(first_rows, 2))) if dialect.header else 0
    )
    yield from [UnreadLine(SKIPPED)] * header.line
    read: list[str] = []  # the lines of the row being parsed

    def remembered() -> Iterator[str]:
        for line in chain(body, lines):
            read.append(line)
            yield line

    spaced = (
        f"{header.delimiter} " in opening[header.line] and dialect.header
    )  # typed as `id, text`
    rows = csv.reader(
        remembered(),
        delimiter=header.delimiter,
        skipinitialspace=spaced,
        strict=True,
        **_QUOTES[dialect.quotes or "double"],
    )
    width = len(header.columns)
    number = first_number = header.line + header.height + 1
    while True:
        read.clear()
        try:
            row = next(rows, None)
            if row is None:
                return
            if not dialect.quotes and len(read) > 1 and width > 1 and _are_plain_rows(read, header):
                raise InputError(
                    f"line {number} opens a quote that line {number + len(read) - 1} closes, and each"
                    " line between is a whole row too. Add --quotes none if those are rows, or"
                    " --quotes double if they are one text."
                )
            if len(row) == width + 1 and row[0] == "1" and row[-1] and number == first_number:
                raise InputError(
                    "its rows have one field more than its header, as when R writes row names. Save"
                    " it with row.names = FALSE."
                )
            if further and "".join(row).strip():
                further -= 1
                yield UnreadLine(SKIPPED)
            elif not "".join(read).strip() or (len(row) > 1 and not "".join(row).strip()):
                yield UnreadLine(SKIPPED)
            elif not dialect.ragged and not _fits(row, width):
                raise csv.Error(
                    f"{len(row)} fields where the {'header' if dialect.header else 'first row'} has {width}"
                )
            else:
                yield dict(zip(header.columns, row, strict=False))
        except csv.Error as error:
            reason = f"{error}" if "fields" in f"{error}" else "a quote is stray or never closed"
            # Many programs write tabs and no quoting, so that a quote is plain text.
            if _are_plain_rows(read, header):
                cells = (line.rstrip("\r\n").split("\t") for line in read)
                yield from (
                    dict(zip(header.columns, own, strict=False))
                    if any(own)
                    else UnreadLine(SKIPPED)
                    for own in cells
                )
            else:
                # A stray quote swallows the rows after it, so each line counts as a lost row.
                yield from [broken(number, reason, read[0], _CURE)] * len(read)
        number += len(read)


def _are_plain_rows(lines: Sequence[str], header: Header) -> bool:
    """Tell whether each line of a file with tabs is a whole row, if quotes are plain text."""
    width = len(header.columns)
    rows = [line.rstrip("\r\n").split("\t") for line in lines if line.strip()]
    return header.delimiter == "\t" and all(_fits(cells, width) for cells in rows)


def _fits(cells: Sequence[str], width: int) -> bool:
    return len(cells) >= width and not "".join(cells[width:]).strip()
