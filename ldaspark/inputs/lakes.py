"""Folders that hold deleted or uncommitted files beside the live ones, wherever they lie in the input."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import PurePosixPath

from ldaspark.errors import InputError
from ldaspark.inputs import commit_logs, delta
from ldaspark.inputs.commit_logs import SINK_LOG
from ldaspark.inputs.delta import DELTA_LOG
from ldaspark.inputs.files import Listing
from ldaspark.storage.location import Location

_LISTED_AT_ONCE = 16
_HIVE_DELTA = r"(delete_)?delta_\d{7,}_\d{7,}"


def delta_table(folder: Location, version: int | None) -> Listing:
    """List a Delta table by its log alone, so that a commit in the meantime changes nothing."""
    found = delta.version_of(folder, version)
    partitions = dict(zip(found.sizes, found.partitions.to_pylist(), strict=False))
    return Listing(
        folder,
        dict(sorted(found.sizes.items())),
        False,
        partitions,
        found.number,
        found.partitions.schema,
    )


def committed_files(list_files: Callable[[], Listing]) -> Listing:
    """Return the files that the logs in their folders, and in the folders above, say are live.

    The files are listed again after any log is read. A writer adds files before it commits them, so
    that second listing has all that the log names.
    """
    listing = list_files()
    root, above = _outermost_folder(listing.base)
    files_below = _files_by_folder(listing, above)
    locations = {path: root / path.rstrip("/") if path else root for path in sorted(files_below)}
    with ThreadPoolExecutor(_LISTED_AT_ONCE) as pool:
        marks = dict(zip(locations, pool.map(_marks_in, locations.values()), strict=True))
    logs = {
        path: _read_log(location, marks[path])
        for path, location in locations.items()
        if DELTA_LOG in marks[path] or SINK_LOG in marks[path]
    }
    if logs:
        listing = list_files()
        files_below = _files_by_folder(listing, above)

    left_out: set[str] = set()
    partitions = dict(listing.partitions)
    for path, location in locations.items():
        files = files_below[path]
        _refuse_other_formats(location, marks[path], files)
        if (committed := logs.get(path)) is None:
            own = [file for file in files if "/" not in file]
            dead = commit_logs.left_out_by_transactions(location, marks[path], own)
        else:
            _check_present(location, committed.keys() - files)
            dead = files - committed.keys()
            for file in files - dead:
                name = (path + file).removeprefix(above)
                partitions[name] = partitions.get(name, {}) | committed[file]
        left_out |= {path + file for file in dead}

    live = [name for name in listing.sizes if above + name not in left_out]
    if left_out and not live:
        raise InputError(
            f"The log of the table at {root} lists none of these files as committed. Name the"
            " table's own folder, once it has rows."
        )
    partitions = {name: partitions[name] for name in live if partitions.get(name)}
    return listing.keeping(live)._replace(partitions=partitions)


def _files_by_folder(listing: Listing, above: str) -> dict[str, set[str]]:
    """Return the files below each folder. A folder is named by its path from the outermost one."""
    found: dict[str, set[str]] = defaultdict(set)
    for name in listing.sizes:
        for folder in PurePosixPath(above + name).parents:
            path = f"{folder}/".removeprefix("./")
            found[path].add((above + name).removeprefix(path))
    return found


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


def _read_log(table: Location, marks: list[str]) -> dict[str, dict[str, object]]:
    """Return the committed files, each with the values of its partition columns."""
    if DELTA_LOG not in marks:
        return {name: {} for name in commit_logs.of_streaming_sink(table)}
    listing = delta_table(table, None)
    return {name: listing.partitions.get(name, {}) for name in listing.sizes}


def _check_present(table: Location, paths: set[str]) -> None:
    for path in sorted(paths):
        if not (table / path).exists():
            raise InputError(f"The table {table} lacks its file {path}. Restore it.")
