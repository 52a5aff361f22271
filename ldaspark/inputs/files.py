"""Which files a path means, and the columns that their folders' names give."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from ldaspark.inputs.columnar import with_nested
from ldaspark.storage.location import Location

_PATTERN = re.compile(r"[*?\[{]")
_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
COLUMNAR = "parquet", "orc"


class Listing(NamedTuple):
    """The files of an input, in the order of their names."""

    base: Location  # the folder that the names start from
    sizes: dict[str, int]  # by name; 0 where only Spark can tell
    alone: bool  # the path named this one file
    partitions: dict[str, dict[str, object]]  # by name, for the files that have any
    version: int | None = None  # of a Delta table
    partition_types: pa.Schema | None = None  # where a table's log states them

    def keeping(self, names: Iterable[str]) -> "Listing":
        return self._replace(sizes={name: self.sizes[name] for name in names})


def split_pattern(path: str) -> tuple[str, str]:
    """Split a path into the folder before its first wildcard, and the rest, which may be empty."""
    wildcard = _PATTERN.search(path)
    cut = path.rfind("/", 0, wildcard.start()) + 1 if wildcard else len(path)
    return path[:cut] or ".", path[cut:]


def listing_of(base: Location, files: Mapping[str, int], alone: bool = False) -> Listing:
    sizes = dict(sorted(files.items()))
    partitions: dict[str, dict[str, object]] = {}
    for name in sizes:
        pairs = (folder.split("=", 1) for folder in name.split("/")[:-1] if "=" in folder[1:])
        if found := {unquote(k): None if v == _NULL_FOLDER else unquote(v) for k, v in pairs}:
            partitions[name] = dict(found)
    return Listing(base, sizes, alone, partitions)


def partition_table(listing: Listing) -> pa.Table:
    """Return each file's partition values.

    Those from folders' names are numbers or dates only if that keeps their spelling.
    """
    names = dict.fromkeys(name for found in listing.partitions.values() for name in found)
    rows = [listing.partitions.get(file, {}) for file in listing.sizes]
    if listing.partition_types:
        return pa.Table.from_pylist(rows, with_nested(listing.partition_types))
    return pa.table({name: _typed([row.get(name) for row in rows]) for name in names})


def _typed(values: list[object]) -> pa.Array:
    if not any(isinstance(value, str) for value in values) and any(v is not None for v in values):
        return pa.array(values)
    values = [None if value is None else str(value) for value in values]
    kinds: list[tuple[Any, pa.DataType]] = [
        (int, pa.int32()),
        (int, pa.int64()),
        (date.fromisoformat, pa.date32()),
    ]
    for convert, kind in kinds:
        try:
            converted = [None if value is None else convert(value) for value in values]
            if [None if value is None else str(value) for value in converted] == values:
                return pa.array(converted, kind)
        except (ValueError, OverflowError):
            continue
    return pa.array(values, pa.string())


def is_archive(name: str) -> bool:
    return name.lower().endswith(".zip")


def compression_of(name: str) -> str | None:
    return {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd", "xz": "xz"}.get(
        name.lower().rpartition(".")[2]
    )
