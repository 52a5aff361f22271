"""What the logs of Delta, of Structured Streaming and of Databricks's committer say is committed.

Each reader returns the committed files by their paths below the folder, with the values of their
partition columns.
"""

import json
import re
import tempfile
from collections.abc import Collection
from itertools import takewhile
from urllib.parse import unquote

import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.storage.location import LocalLocation, Location

DELTA_LOG = "_delta_log"
SINK_LOG = "_spark_metadata"
TRANSACTION_MARK = re.compile(r"_(started|committed)_(.+)")
_HARMLESS_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "columnMapping"}

Committed = dict[str, dict[str, str | None]]


def of_delta_table(table: Location) -> Committed:
    by_spark = f"Let Spark's Delta library read it: --format table --input 'delta.`{table}`'"
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ModuleNotFoundError:
        raise InputError(
            f"{table} is a Delta table. Install ldaspark with its `delta` extra. Or: {by_spark}."
        ) from None
    with tempfile.TemporaryDirectory() as scratch:
        # A copy of the log, so that deltalake needs no access of its own to the file system.
        copy = LocalLocation(scratch)
        for name in _since_last_checkpoint(table / DELTA_LOG):
            (copy / DELTA_LOG / name).write((table / DELTA_LOG / name).read())
        try:
            delta = DeltaTable(str(copy.path))
            features = set(delta.protocol().reader_features or ()) - _HARMLESS_FEATURES
            if delta.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
                features.add("columnMapping")
            if features:
                raise InputError(
                    f"The Delta table {table} uses {', '.join(sorted(features))}. {by_spark}."
                )
            actions = pa.table(delta.get_add_actions(flatten=True)).to_pylist()
        except DeltaError as error:
            reason = str(error).splitlines()[0]
            raise InputError(
                f"The Delta table {table} cannot be read ({reason}). {by_spark}."
            ) from None
    columns = delta.metadata().partition_columns
    return {
        _file_of(table, action["path"]): {
            column: None
            if action[f"partition.{column}"] is None
            else str(action[f"partition.{column}"])
            for column in columns
        }
        for action in actions
    }


def _file_of(table: Location, path: str) -> str:
    """Return the file that a log's path names.

    Such paths are percent-encoded, but early releases of deltalake decode them.
    """
    decoded = unquote(path)
    return path if decoded != path and not (table / decoded).exists() else decoded


def _since_last_checkpoint(log: Location) -> list[str]:
    first = ((log / "_last_checkpoint").read_json() or {}).get("version", 0)
    return [
        name
        for name in log.names()
        if name[:20].isdecimal() and int(name[:20]) >= first and not name.endswith(".crc")
    ]


def of_streaming_sink(sink: Location) -> Committed:
    """Read the log's last compacted batch, which holds all before it, and the batches since."""
    log = sink / SINK_LOG
    names = [name for name in log.names() if re.fullmatch(r"\d+(\.compact)?", name)]
    batches = {int(name.partition(".")[0]): name for name in names}
    first = max((number for number, name in batches.items() if "." in name), default=0)
    committed: Committed = {}
    for number in range(first, max(batches, default=-1) + 1):
        try:
            heading, *lines = (log / batches[number]).read().decode().splitlines()
            if heading != "v1":
                raise ValueError(heading)
            committed |= {_below(sink, json.loads(line)["path"]): {} for line in lines}
        except (KeyError, ValueError):
            raise InputError(
                f"Batch {number} of the log {log} is missing or unreadable. Restore it."
            ) from None
    return committed


def _below(sink: Location, uri: str) -> str:
    """Return the part of a logged address that lies below the folder.

    The folder may have been moved or mounted elsewhere.
    """
    *folders, name = unquote(uri).split("/")
    partitions = list(
        takewhile(lambda folder: "=" in folder and folder != sink.name, reversed(folders))
    )
    return "/".join([*reversed(partitions), name])


def left_out_by_transactions(
    folder: Location, marks: Collection[str], files: Collection[str]
) -> set[str]:
    """Return those of a folder's files that Databricks's marks say are uncommitted or removed."""
    transactions = set[str]()
    added = set[str]()
    removed = set[str]()
    for mark in filter(None, map(TRANSACTION_MARK.fullmatch, marks)):
        transactions.add(mark[2])
        if mark[1] == "committed":
            changes = (folder / mark[0]).read_json()
            if not isinstance(changes, dict):
                raise InputError(
                    f"{folder / mark[0]} does not say which files are committed. Read the folder"
                    " as a DataFrame or a table, on Databricks."
                )
            added.update(changes.get("added", ()))
            removed.update(changes.get("removed", ()))
    writers = {name: re.search(r"-tid-(\d+)-", name) for name in files}
    tracked = {name for name, writer in writers.items() if writer and writer[1] in transactions}
    return (tracked - added) | (removed & set(files))
