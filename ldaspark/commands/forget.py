"""Removing some documents' rows and text from everything that ldaspark wrote below a folder."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from ldaspark.errors import InputError
from ldaspark.execution.backend import Backend, write_now
from ldaspark.execution.file_sources import stored_table
from ldaspark.execution.source import Relation
from ldaspark.storage.location import Location
from ldaspark.storage.lock import Lock
from ldaspark.storage.manifest import PARTITIONS, Manifest, manifest_name, manifest_of
from ldaspark.storage.output import WORK, Output, locked
from ldaspark.storage.part_files import Rows
from ldaspark.storage.root_of_runs import is_root
from ldaspark.tables import forgetting

log = logging.getLogger(__name__)


class Forgotten(NamedTuple):
    removed: dict[str, int]  # rows, by the table's path
    not_found: list[str]  # ids that no table had


def forget(backend: Backend, folder: Location, given: Iterable[object]) -> Forgotten:
    """Each output's tables are replaced together, by a plan that a repeated command completes."""
    ids = {each for value in given for each in (str(value), str(value).strip()) if each.strip()}
    if not ids:
        raise InputError("There is no id to forget. Give --ids a file with one id a line.")
    marks = (folder / WORK).exists(), (folder / PARTITIONS).exists(), manifest_of(folder)
    if not folder.is_folder() or not (
        any(marks) or is_root(folder) or _has_a_manifest_inside(folder)
    ):
        raise InputError(f"{folder} is no model, root of runs or folder of scores. Check the path.")
    shared = backend.broadcast(pa.array(sorted(ids), pa.string()))
    found: dict[str, Counter[str]] = {}
    catalogs = set()
    with locked(folder) as lock:
        for output, manifest in _outputs(folder, lock):
            found |= _forget_in(backend, output, manifest, shared)
            catalogs.add(manifest.get("settings", {}).get("output_tables"))
    for prefix in sorted(filter(None, catalogs)):
        log.warning(
            "The catalog's tables %s_* are copies. Delete these documents there too.", prefix
        )
    seen = {each.strip() for counts in found.values() for each in counts}
    removed = {path: counts.total() for path, counts in found.items()}
    return Forgotten(removed, sorted({each.strip() for each in ids} - seen))


def _has_a_manifest_inside(folder: Location) -> bool:
    return any(manifest_of(child) for child in _children(folder))


def _children(folder: Location) -> list[Location]:
    children = (folder / name for name in folder.names() if name not in (WORK, PARTITIONS))
    return [child for child in children if child.is_folder() and not child.is_link()]


def _outputs(folder: Location, lock: Lock, depth: int = 0) -> Iterator[tuple[Output, Manifest]]:
    """Yield the folder's own output, its partitions, and those of its runs and refused models."""
    names = [
        name.removesuffix(".json")
        for name in (folder / PARTITIONS).names()
        if name.endswith(".json")
    ]
    for partition in sorted({*names, *(name for name in (folder / WORK).names() if "=" in name)}):
        with locked(folder, partition) as own:
            yield from _recovered(Output(folder, own, partition=partition), partition)
    yield from _recovered(Output(folder, lock), None)
    tables = (manifest_of(folder) or {}).get("tables", [])
    is_selection = (manifest_of(folder) or {}).get("ldaspark") == "selection"
    for child in _children(folder) if depth < 2 and not names else ():
        if is_selection or child.name not in tables:
            yield from _outputs(child, lock, depth + 1)


def _recovered(output: Output, partition: str | None) -> Iterator[tuple[Output, Manifest]]:
    """Complete what was being published, and delete what was only staged, which holds ids too."""
    output.recover()
    output.staged.delete()
    manifest = manifest_of(output.folder, manifest_name(partition))
    if manifest and manifest["ldaspark"] in ("model", "scores"):
        yield output, manifest


def _forget_in(
    backend: Backend, output: Output, manifest: Manifest, ids: Callable[[], pa.Array]
) -> dict[str, Counter[str]]:
    partition = manifest.get("settings", {}).get("partition")
    names = [name for name in manifest["tables"] if not name.endswith(".json")]
    found = {}
    with output.staging() as staged:
        for path in [f"{name}/{partition}" if partition else name for name in names]:
            if not (output.folder / path).names():  # Its owner has removed it.
                continue
            stored = stored_table(backend, output.folder / path)
            if counts := _count(stored, ids):
                found[str(output.folder / path)] = counts
                columns = stored.schema.names
                kept = stored.read(stored.schema).map(partial(_kept_rows, path, columns, ids))
                write_now(backend, kept, staged, {path: stored.schema})
    if found:
        output.publish(manifest, partial=True)
    return found


def _count(stored: Relation, ids: Callable[[], pa.Array]) -> Counter[str]:
    if not (names := forgetting.id_columns(stored.schema)):
        return Counter()
    tables = stored.read(pa.schema(map(stored.schema.field, names)))
    counts = tables.map(lambda table: Counter(forgetting.found_in(ids(), table)))
    return counts.reduce(lambda parts: sum(parts, Counter()))


def _kept_rows(path: str, columns: list[str], ids: Callable[[], pa.Array], table: pa.Table) -> Rows:
    return Rows(path, forgetting.without(ids(), table.select(columns)))
