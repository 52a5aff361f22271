"""The files of one version of a Delta table, by the `deltalake` library."""

import tempfile
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from ldaspark.errors import InputError, NoRowsError
from ldaspark.storage.location import LocalLocation, Location

DELTA_LOG = "_delta_log"
_SIDECARS = "_sidecars"  # of a v2 checkpoint
_HARMLESS_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "columnMapping"}
_BY_SPARK = "Run on a Spark that has Delta's jars and its extension, which then reads the table"


class Version(NamedTuple):
    number: int
    sizes: dict[str, int]  # of its files, by their paths below the table
    partitions: pa.Table  # a row for each file, in the same order, typed as the table has them


def version_of(table: Location, number: int | None = None) -> Version:
    """Return a version of a table, which by default is the latest."""
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ModuleNotFoundError:
        raise InputError(
            f"{table} is a Delta table. Install ldaspark with its `delta` extra. Or: {_BY_SPARK}."
        ) from None
    with tempfile.TemporaryDirectory() as scratch:
        # A copy of the log, so that deltalake needs no access of its own to the file system.
        for name in _needed(table / DELTA_LOG, number):
            (LocalLocation(scratch) / DELTA_LOG / name).write((table / DELTA_LOG / name).read())
        try:
            delta = DeltaTable(scratch, version=number)
            features = set(delta.protocol().reader_features or ()) - _HARMLESS_FEATURES
            if delta.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
                features.add("columnMapping")
            if features:
                raise InputError(
                    f"The Delta table {table} uses {', '.join(sorted(features))}. {_BY_SPARK}."
                )
            files = pa.table(delta.get_add_actions(flatten=True))
        except DeltaError as error:
            reason = str(error).splitlines()[0]
            cure = _BY_SPARK if number is None else "Add --overwrite to start afresh on the latest"
            raise InputError(
                f"The Delta table {table} cannot be read ({reason}). {cure}."
            ) from None
    if not len(files):
        raise NoRowsError(f"The Delta table {table} has no rows. Check --input.")
    paths = [_file_of(table, path) for path in files["path"].to_pylist()]
    columns = delta.metadata().partition_columns
    return Version(
        delta.version(),
        dict(zip(paths, files["size_bytes"].to_pylist(), strict=True)),
        pa.table({column: files[f"partition.{column}"] for column in columns}),
    )


def _file_of(table: Location, path: str) -> str:
    """Return the file that a log's path names.

    Such paths are percent-encoded, but early releases of deltalake decode them.
    """
    decoded = unquote(path)
    return path if decoded != path and not (table / decoded).exists() else decoded


def _needed(log: Location, number: int | None) -> list[str]:
    """Return the log's files from its last checkpoint on, or all of them for a version before that."""
    first = ((log / "_last_checkpoint").read_json() or {}).get("version", 0)
    if number is not None and number < first:
        first = 0
    commits = [
        name
        for name in log.names()
        if name[:20].isdecimal() and int(name[:20]) >= first and not name.endswith(".crc")
    ]
    return [*commits, *(f"{_SIDECARS}/{name}" for name in (log / _SIDECARS).names())]
