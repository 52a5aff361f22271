"""Which line of a table is its header, and what parts its cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ldaspark.errors import InputError
from ldaspark.inputs.records import find_columns, names_any, plain

HEADER_WITHIN = 50  # lines
_TITLES_OF_A_LIST = 3  # lines above a header of one column
_NAME = re.compile(r"(?:[^\W\d]\S*(?: \S+){0,3})?")


class Header(NamedTuple):
    line: int  # from 0; −1 where there is none
    delimiter: str
    columns: list[str]
    height: int = 1  # in lines, since a quoted name may hold a line break


def find_header(lines: Sequence[str], wanted: Sequence[str], delimiters: str) -> Header:
    """Find the line that names the wanted columns, and the delimiter under which it does."""
    candidates = [
        Header(number, delimiter, cells, height)
        for number in range(min(len(lines), HEADER_WITHIN))
        for delimiter in delimiters
        for height, cells in _first_row(lines[number:], delimiter)
    ]
    named = [each for each in candidates if names_any(wanted, each.columns)]
    named = [each for each in named if not _is_data(each, lines, candidates)]
    # Without a match, the error lists the columns of the first line of a table.
    tables = (each for each in candidates if _table_end(each, lines) > each.line + 1)
    first = (named or list(islice(tables, 1)) or candidates)[:1]
    near = [each for each in named or candidates if each.line == first[0].line]
    header = max(near, key=lambda each: len(each.columns), default=Header(0, ",", []))
    try:
        find_columns(wanted, header.columns, "--text-column")
    except InputError as error:
        cure = "" if named else " If it has no header, add --no-header and number them from 1."
        raise InputError(f"{error}{cure}") from None
    return header


def numbered_columns(lines: Sequence[str], delimiters: str, ragged: bool) -> Header:
    """Name the columns of a table with no header, by the first delimiter that gives even rows."""
    widths = {
        delimiter: [len(cells) for _, cells in _rows(lines, delimiter) if any(cells)]
        for delimiter in delimiters
    }
    whole = slice(-1 if len(lines) == HEADER_WITHIN else None)  # the last row may be cut short
    even = [each for each, found in widths.items() if len(set(found[whole])) == 1 and found[0] > 1]
    delimiter = (even or delimiters)[0]
    width = max(widths[delimiter][: None if ragged else 1], default=1)
    return Header(-1, delimiter, [str(number + 1) for number in range(width)])


def _rows(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row, after the number of lines up to its end."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    return ((rows.line_num, [cell.strip() for cell in row]) for row in rows)


def _first_row(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Return the row that the lines start with. It goes on to later lines only if its quotes close there."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
    try:
        cells = next(rows)
    except csv.Error:
        return _rows(lines[:1], delimiter)
    return iter([(rows.line_num, [" ".join(cell.strip().splitlines()) for cell in cells])])


def _table_end(start: Header, lines: Sequence[str]) -> int:
    """Return the line after the last of the rows of equal width that start with this one."""
    end = start.line
    if len(start.columns) > 1 and all(start.columns[1:]):
        for taken, cells in _rows(lines[start.line :], start.delimiter):
            if len(cells) != len(start.columns) or not any(cells):
                break
            end = start.line + taken
    return end


def _is_names(cells: Sequence[str]) -> bool:
    return all(len(cell) <= 40 and _NAME.fullmatch(cell) for cell in cells)


def _is_data(found: Header, lines: Sequence[str], candidates: Sequence[Header]) -> bool:
    """Tell whether a line that holds a wanted name is only a row of a table that began above it."""
    above = [each for each in candidates if each.line < found.line]
    starts = [each for each in above if _table_end(each, lines) > found.line]
    if not starts:
        titles = {each.line for each in above if any(each.columns)}
        return len(found.columns) == 1 and len(titles) > _TITLES_OF_A_LIST
    # A title can have as many cells as the header, but it is seldom made of names as well.
    ids = [{"id", "doc_id"} & set(map(plain, each.columns)) for each in (found, starts[0])]
    is_title = not _is_names(starts[0].columns) or bool(ids[0] and not ids[1])
    next_to_it = found.line - starts[0].line <= _TITLES_OF_A_LIST
    return not (is_title and next_to_it and len(found.columns) > 1 and _is_names(found.columns))


def further_header_rows(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """Return how many of the first two rows only describe the columns, as those of survey tools do."""
    for number, cells in enumerate(rows, 1):
        if any(cell.replace(" ", "").startswith(('{"ImportId"', "{'ImportId'")) for cell in cells):
            return number
    first = rows[0] if rows else ()
    # Qualtrics spells out its own columns' names, and SurveyMonkey names each question's kind of answer.
    is_spelled_out = any(
        (name, cell)
        in (("ResponseId", "Response ID"), ("StartDate", "Start Date"), ("V1", "ResponseID"))
        for name, cell in zip(columns, first, strict=False)
    )
    return int(is_spelled_out or ("Open-Ended Response" in first and not first[0]))
