"""Table formats whose folders hold deleted rows beside the live ones."""

import tempfile
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.inputs.files import Listing
from ldaspark.storage.place import LocalPlace, Place

_LOG = "_delta_log"
_CATALOG = "Read it through Spark's catalog, with --format table"
_HARMLESS = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "columnMapping"}


def live_files(listing: Listing) -> Listing:
    """The files of the current version, if the input is a Delta table or lies in one."""
    if listing.alone:
        return listing
    base = listing.base
    for folder, below in _folders_above(base):
        names = folder.names()
        metadata = (folder / "metadata").names() if "metadata" in names else []
        if ".hoodie" in names or any(name.endswith(".metadata.json") for name in metadata):
            kind = "a Hudi" if ".hoodie" in names else "an Iceberg"
            raise InputError(
                f"{folder} is {kind} table, whose files hold old rows too. {_CATALOG}."
            )
        if _LOG in names:
            return _current(listing, folder, below)
    for name in sorted({name.partition("/")[0] for name in listing.sizes if "/" in name})[:100]:
        if "=" not in name and {_LOG, ".hoodie"} & set((base / name).names()):
            raise InputError(f"{base / name} is a table of its own. Name it alone as --input.")
    return listing


def _folders_above(base: Place) -> list[tuple[Place, str]]:
    """The folder, and those that it may be a partition of, each with the path down to it."""
    found, below = [(base, "")], ""
    while "=" in base.name or base.name == "data":
        base, below = base.parent, f"{base.name}/{below}"
        found.append((base, below))
    return found


def _current(listing: Listing, table: Place, below: str) -> Listing:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ModuleNotFoundError:
        raise InputError(
            f"{table} is a Delta table. Install ldaspark with its `delta` extra. Or: {_CATALOG}."
        ) from None

    with tempfile.TemporaryDirectory() as scratch:
        # A copy of the log, so that deltalake needs no access of its own to the file system.
        copy = LocalPlace(scratch)
        for name in _needed(table / _LOG):
            (copy / _LOG / name).write((table / _LOG / name).read())
        try:
            delta = DeltaTable(str(copy.path))
            features = set(delta.protocol().reader_features or ()) - _HARMLESS
            if delta.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
                features.add("columnMapping")
            if features:
                raise InputError(
                    f"The Delta table {table} uses {', '.join(sorted(features))}. {_CATALOG}."
                )
            actions: list[dict[str, Any]] = pa.table(
                delta.get_add_actions(flatten=True)
            ).to_pylist()
        except DeltaError as error:
            reason = str(error).splitlines()[0]
            raise InputError(
                f"The Delta table {table} cannot be read ({reason}). {_CATALOG}."
            ) from None
    columns, partitions = delta.metadata().partition_columns, {}
    for action in actions:
        name = unquote(action["path"])
        if name.removeprefix(below) not in listing.sizes and not (table / name).exists():
            raise InputError(f"The Delta table {table} lacks its file {name}. Restore it.")
        values = {column: action[f"partition.{column}"] for column in columns}
        partitions[name.removeprefix(below)] = {
            column: None if value is None else str(value) for column, value in values.items()
        }
    live = [name for name in listing.sizes if name in partitions]
    return listing.keeping(live)._replace(partitions=partitions)


def _needed(log: Place) -> list[str]:
    """The log's files from its last checkpoint on."""
    first = ((log / "_last_checkpoint").read_json() or {}).get("version", 0)
    return [
        name
        for name in log.names()
        if name[:20].isdecimal() and int(name[:20]) >= first and not name.endswith(".crc")
    ]
