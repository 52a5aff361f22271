"""Zip archives, and Excel's workbooks, which are zip archives too."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from ldaspark.errors import InputError
from ldaspark.inputs import delimited
from ldaspark.inputs.header import HEADER_WITHIN
from ldaspark.inputs.records import Record, names_any, plain
from ldaspark.settings.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES, MAX_WORKBOOK_BYTES, size
from ldaspark.storage.location import is_hidden

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

_SHEET_ROWS = 1 << 20  # Excel's own limit


def members(data: bytes) -> dict[str, Iterator[bytes]]:
    """Return the chunks of each file in an archive, by name. Nothing is unpacked to a disk."""
    archive = opened(data, MAX_ARCHIVE_BYTES, "Unpack it")

    def chunks(info: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            with archive.open(info) as file:  # it yields no more than the declared size
                yield from iter(partial(file.read, 1 << 20), b"")
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise InputError(f"it cannot be unpacked ({error}). Unpack it yourself.") from None

    found = {}
    for info in sorted(archive.infolist(), key=lambda info: info.filename):
        parts = [part for part in info.filename.split("/") if part not in (".", "..")]
        if not info.is_dir() and not any(map(is_hidden, parts)):
            if info.filename in found:
                raise InputError(f"it holds two files named {info.filename!r}. Keep one.")
            found[info.filename] = chunks(info)
    return found


def parse_workbook(
    data: bytes, wanted: Sequence[str], sheet: str | None, header: bool
) -> Iterator[Record]:
    import openpyxl

    opened(data, MAX_WORKBOOK_BYTES, "Save the sheet as CSV")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other things unread
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        lines = map(_as_line, _cells(_chosen(book.worksheets, sheet, wanted if header else ())))
        yield from delimited.parse(lines, wanted, delimited.Dialect(",", "double", header, True))
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, SyntaxError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"it is no sound workbook ({error}). Save it again as .xlsx.") from None


def whole(chunks: Iterable[bytes], limit: int) -> bytes:
    """Join a file's chunks, and stop as soon as they pass the limit."""
    held = io.BytesIO()
    for chunk in chunks:
        if held.tell() + len(chunk) > limit:
            raise InputError(
                f"it is over {size(limit)}, which is the limit for its kind. Split it."
            )
        held.write(chunk)
    return held.getvalue()


def opened(data: bytes, limit: int, cure: str) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise InputError(
            "it is damaged, locked by a password, or of another format. Save it again, or see --format."
        ) from None
    if len(archive.infolist()) > MAX_ARCHIVE_FILES:
        raise InputError(f"it holds over {MAX_ARCHIVE_FILES:,} files, which is the limit. {cure}.")
    if (unpacked := sum(info.file_size for info in archive.infolist())) > limit:
        raise InputError(
            f"it unpacks to {size(unpacked)}, past the limit of {size(limit)}. {cure}."
        )
    return archive


def _chosen(sheets: list["Worksheet"], name: str | None, wanted: Sequence[str]) -> "Worksheet":
    """Return the named sheet, or the only one that can be meant."""
    if name:
        numbered = [sheet for number, sheet in enumerate(sheets, 1) if str(number) == name]
        found = [sheet for sheet in sheets if plain(sheet.title) == plain(name)] or numbered
    else:
        visible = (sheet for sheet in sheets if sheet.sheet_state == "visible")
        tops = {s: [c for row in islice(_cells(s), HEADER_WITHIN) for c in row] for s in visible}
        found = [sheet for sheet, cells in tops.items() if any(cells)] or sheets[:1]
        found = [sheet for sheet in found if names_any(wanted, tops.get(sheet, ()))] or found
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in found or sheets)
        lack = f"it has no sheet {name!r}, only" if name else "it has the sheets"
        raise InputError(f"{lack} {titles}. Name one with --sheet.")
    return found[0]


def _cells(sheet: "Worksheet") -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    for row in islice(sheet.iter_rows(values_only=True), _SHEET_ROWS):
        yield list(map(_as_text, row))


def _as_text(value: object) -> str:
    if isinstance(value, str):
        from openpyxl.utils.escape import unescape

        return str(unescape(value))  # a carriage return is stored as _x000D_
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _as_line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
