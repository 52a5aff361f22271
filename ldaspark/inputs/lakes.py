"""Folders that hold deleted or uncommitted files beside the live ones, wherever they lie in the input."""

import posixpath
import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import PurePosixPath

from ldaspark.errors import InputError
from ldaspark.inputs import commit_logs
from ldaspark.inputs.commit_logs import DELTA_LOG, SINK_LOG, Committed
from ldaspark.inputs.files import Listing
from ldaspark.storage.location import Location

_LISTED_AT_ONCE = 16
_HIVE_DELTA = r"(delete_)?delta_\d{7,}_\d{7,}"


def committed_files(listing: Listing) -> Listing:
    """Keep only the files that the logs in their folders, and in the folders above, say are live."""
    root, above = _outermost_folder(listing.base)
    files_below: dict[str, list[str]] = defaultdict(list)  # paths from the root, by folder
    for name in listing.sizes:
        for folder in PurePosixPath(above + name).parents:
            files_below[f"{folder}/".removeprefix("./")].append(above + name)
    locations = {path: root / path.rstrip("/") if path else root for path in sorted(files_below)}
    with ThreadPoolExecutor(_LISTED_AT_ONCE) as pool:
        marks = dict(zip(locations, pool.map(_marks_in, locations.values()), strict=True))

    left_out: set[str] = set()
    partitions = dict(listing.partitions)
    for path, location in locations.items():
        files = {file.removeprefix(path) for file in files_below[path]}
        _refuse_other_formats(location, marks[path], files)
        if DELTA_LOG in marks[path] or SINK_LOG in marks[path]:
            committed = _read_log(location, marks[path], files)
            left_out |= {path + file for file in files - committed.keys()}
            for file in files & committed.keys():
                name = (path + file).removeprefix(above)
                partitions[name] = partitions.get(name, {}) | committed[file]
        else:
            own = [file for file in files if "/" not in file]
            left_out |= {
                path + file
                for file in commit_logs.left_out_by_transactions(location, marks[path], own)
            }

    live = [name for name in listing.sizes if above + name not in left_out]
    if left_out and not live:
        raise InputError(
            f"The log of the table at {root} lists none of these files as committed. Name the"
            " table's own folder, once it has rows."
        )
    partitions = {name: partitions[name] for name in live if partitions.get(name)}
    return listing.keeping(live)._replace(partitions=partitions)


def _outermost_folder(base: Location) -> tuple[Location, str]:
    """Return the table that a folder may be a part of, and the path from there down to the folder."""
    below = ""
    # Partitions, Iceberg's folder of data, and the two random characters of a Delta prefix.
    while "=" in base.name or base.name == "data" or (len(base.name) == 2 and base.name.isalnum()):
        below = posixpath.join(base.name, below)
        base = base.parent
    return base, below


def _marks_in(folder: Location) -> list[str]:
    with suppress(PermissionError):  # which a folder above the input may deny
        return folder.names_starting("_", ".hoodie", "metadata")
    return []


def _refuse_other_formats(folder: Location, marks: list[str], files: set[str]) -> None:
    metadata = (
        (folder / "metadata").names() if "metadata" in marks and DELTA_LOG not in marks else []
    )
    if ".hoodie" in marks:
        kind = "a Hudi"
    elif any(".metadata.json" in name for name in metadata):
        kind = "an Iceberg"
    elif any(re.match(_HIVE_DELTA, file) for file in files):
        kind = "a transactional Hive"
    else:
        return
    raise InputError(
        f"{folder} is {kind} table, whose files hold old rows too. Read it through Spark's"
        " catalog, with --format table."
    )


def _read_log(table: Location, marks: list[str], listed: set[str]) -> Committed:
    read = commit_logs.of_delta_table if DELTA_LOG in marks else commit_logs.of_streaming_sink
    committed = read(table)
    for path in committed:
        if path not in listed and not (table / path).exists():
            raise InputError(f"The table {table} lacks its file {path}. Restore it.")
    return committed
