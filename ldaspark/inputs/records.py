"""What every parser yields, and how it finds the columns that the user named."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ldaspark.errors import InputError, suggestion

SKIPPED = "skipped"
BROKEN = "broken"
# Columns that a table of rows has beside the user's: where a row is from, and what is wrong with it.
FILE, OFFSET, PROBLEM, REASON = (
    f"_ldaspark_{name}" for name in ("file", "offset", "problem", "reason")
)
ORIGIN = pa.schema(
    {FILE: pa.string(), OFFSET: pa.int64(), PROBLEM: pa.string(), REASON: pa.string()}
)
# What R, databases and spreadsheets write in a cell that has no value.
MISSING = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "\\N"})
# a table of rows ends at whichever comes first
BATCH_BYTES = 10_000_000
BATCH_ROWS = 50_000


class UnreadLine(NamedTuple):
    """A line that gives no record. It is SKIPPED if it is blank or a title, and otherwise BROKEN."""

    kind: str
    line: int = 0
    reason: str = ""
    id: str | None = None  # of a file that is one document


Record = dict[str, Any] | UnreadLine


def broken(line: int, reason: str, example: str, cure: str = "") -> UnreadLine:
    return UnreadLine(BROKEN, line, f"{reason}: {example.strip()[:120]!r}.{cure}")


def plain(name: str) -> str:
    """Return a column's name without the case and outer spaces, which do not count in matching."""
    return name.strip().casefold()


def names_any(wanted: Iterable[str], columns: Iterable[str]) -> bool:
    """Tell whether one of the columns is wanted, where `a,b` may mean two."""
    names = {plain(part) for name in wanted for part in (name, *name.split(","))}
    return not names.isdisjoint(map(plain, columns))


def find_column(name: str, columns: Sequence[str], flag: str) -> str:
    near = [column for column in columns if plain(column) == plain(name)]
    found = [column for column in near if column == name] or near
    if len(found) > 1:
        raise InputError(f"The input has {len(found)} columns named {name!r}. Rename all but one.")
    if not found:
        raise InputError(
            f"The input has no column {name!r}.{suggestion(name, columns)} Its columns are"
            f" {', '.join(map(repr, columns[:20])) or 'none'}; name one with {flag}."
        )
    return found[0]


def find_columns(names: Iterable[str], columns: Sequence[str], flag: str) -> list[str]:
    """Find columns as `find_column` does, where `a,b` means two unless there is one of that name."""
    whole = {plain(column) for column in columns}
    parts = (
        part for name in names for part in ([name] if plain(name) in whole else name.split(","))
    )
    return [find_column(part, columns, flag) for part in parts]
