"""CSV and TSV."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from ldaspark.formats.records import SKIPPED, Flaw, Record, broken, find_columns, plain

HEADER_WITHIN = 50  # lines
_QUOTES: dict[str, dict[str, Any]] = {
    "double": {},
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}
_CURE = " If the file is sound, see --delimiter and --quotes (backslash, or none)."


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    columns: list[str]


def find_header(lines: Sequence[str], wanted: Sequence[str], delimiters: str) -> Header:
    """The line that names the wanted columns, under whichever delimiter finds them."""
    csv.field_size_limit(2**31 - 1)
    candidates = [
        Header(number, delimiter, [cell.strip() for cell in cells])
        for number, line in enumerate(lines[:HEADER_WITHIN])
        for delimiter in delimiters
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != " ")
    ]
    names = {plain(part) for name in wanted for part in (name, *name.split(","))}
    named = [header for header in candidates if names & set(map(plain, header.columns))]
    # Without a match, the error lists the columns of the first line.
    near = [each for each in named or candidates if each.line == (named or candidates)[0].line]
    header = max(near, key=lambda each: len(each.columns), default=Header(0, ",", []))
    find_columns(wanted, header.columns, "--text-column")
    return header


def parse(
    lines: Iterator[str], wanted: Sequence[str], delimiters: str, quotes: str
) -> Iterator[Record]:
    opening = list(islice(lines, HEADER_WITHIN))
    if not "".join(opening).strip():
        return
    header = find_header(opening, wanted, delimiters)
    yield from [Flaw(SKIPPED)] * header.line
    read: list[str] = []  # the lines of the row being parsed

    def remembered() -> Iterator[str]:
        for line in chain(opening[header.line + 1 :], lines):
            read.append(line)
            yield line

    spaced = f"{header.delimiter} " in opening[header.line]  # typed as `id, text`
    rows = csv.reader(
        remembered(),
        delimiter=header.delimiter,
        skipinitialspace=spaced,
        strict=True,
        **_QUOTES[quotes],
    )
    width, number = len(header.columns), header.line + 2
    while True:
        read.clear()
        try:
            row = next(rows, None)
            if row is None:
                return
            if not "".join(read).strip() or (len(row) > 1 and not "".join(row).strip()):
                yield Flaw(SKIPPED)
            elif len(row) < width or "".join(row[width:]).strip():
                raise csv.Error(f"{len(row)} fields where the header has {width}")
            else:
                yield dict(zip(header.columns, row, strict=False))
        except csv.Error as error:
            reason = f"{error}" if "fields" in f"{error}" else "a quote is stray or never closed"
            # A stray quote swallows the rows after it, so each line counts as a lost row.
            yield from [broken(number, reason, read[0], _CURE)] * len(read)
        number += len(read)
