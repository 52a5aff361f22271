"""What the logs of Structured Streaming and of Databricks's committer say is committed."""

import json
import re
from collections.abc import Collection
from itertools import takewhile
from urllib.parse import unquote

from ldaspark.errors import InputError
from ldaspark.storage.location import Location

SINK_LOG = "_spark_metadata"
TRANSACTION_MARK = re.compile(r"_(started|committed)_(.+)")


def of_streaming_sink(sink: Location) -> set[str]:
    """Read the log's last compacted batch, which holds all before it, and the batches since."""
    log = sink / SINK_LOG
    names = [name for name in log.names() if re.fullmatch(r"\d+(\.compact)?", name)]
    batches = {int(name.partition(".")[0]): name for name in names}
    first = max((number for number, name in batches.items() if "." in name), default=0)
    committed = set[str]()
    for number in range(first, max(batches, default=-1) + 1):
        try:
            heading, *lines = (log / batches[number]).read().decode().splitlines()
            if heading != "v1":
                raise ValueError(heading)
            committed |= {_below(sink, json.loads(line)["path"]) for line in lines}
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
