"""A change to a folder that happens whole or not at all.

Tables are first staged under `_ldaspark/`. Writing the plan there commits the change. Every step of
a plan can be repeated, so whoever takes the lock next completes a change that was cut short.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from pydantic import JsonValue, model_validator

from ldaspark.errors import InputError
from ldaspark.storage.location import Location
from ldaspark.storage.lock import Lock
from ldaspark.storage.manifest import MANIFEST, JsonObject, Record, manifest_name

log = logging.getLogger(__name__)

WORK = "_ldaspark"
REFUSED = "_refused"
STAGED = "staged"
CHECKPOINTS = "checkpoints"
CLAIMS = "claims"
_PLAN = "plan.json"
_CLEARED = "cleared.json"  # present once the plan's old tables are gone
_AT_ONCE = 16  # requests to an object store


class Publication(Record):
    """Staged tables that replace those of one output."""

    folder: str = ""  # below the locked folder
    staged: str = STAGED  # below its work folder
    manifest: JsonObject
    stale: list[str]  # what is deleted from the output first
    refused: bool = False  # whether the tables go to the output's `_refused/`
    partial: bool = False  # whether they replace only some of a finished output's tables

    def target(self, owner: Location) -> Location:
        folder = below(owner, self.folder)
        return folder / REFUSED if self.refused else folder


class Removal(Record):
    """What one output wrote, which is to be deleted."""

    folder: str
    tables: list[str]


class Change(Record):
    """The plan of a change. Its fields are carried out in this order."""

    publications: list[Publication] = []
    files: JsonObject = {}  # JSON files to write, by path; null deletes one
    removals: list[Removal] = []

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: JsonObject) -> JsonObject:
        """Read the plan of an output before format 5, which was a single publication."""
        return {"publications": [stored]} if "manifest" in stored else stored


class Transaction:
    """The right to change a folder, or one partition of its tables, while its lock is held."""

    def __init__(self, folder: Location, lock: Lock, partition: str | None = None) -> None:
        self.folder = folder
        self.lock = lock
        self.partition = partition
        self.work = _work(folder, partition)
        self.recovered: Change | None = None  # the interrupted change that `recover` completed

    def recover(self, keeps_staged: bool = False) -> None:
        """Complete an interrupted change, and delete what was staged and never committed."""
        if change := _plan_in(self.work):
            log.info("Completing an interrupted change to %s.", self.folder)
            self._carry_out(change)
            self.recovered = change
        for name in self.work.names():
            if name.startswith(STAGED) and not (keeps_staged and name == STAGED):
                (self.work / name).delete()

    def commit(self, change: Change) -> None:
        self._confirmed((self.work / _CLEARED).delete)
        self._confirmed((self.work / _PLAN).write_json, change.as_json())
        self._carry_out(change)

    def _carry_out(self, change: Change) -> None:
        if change.publications and not (self.work / _CLEARED).exists():
            for publication in change.publications:
                self._clear(publication)
            self._confirmed((self.work / _CLEARED).write, b"true")
        for publication in change.publications:
            self._fill(publication)
        for path, value in change.files.items():
            self._put(self.folder / path, value)
        for removal in change.removals:
            self._confirmed(_remove_output, self.folder / removal.folder, removal.tables)
        staged = (publication.staged for publication in change.publications)
        for name in [*staged, _PLAN, _CLEARED]:
            self._confirmed((self.work / name).delete)
        self.work.prune()

    def _clear(self, publication: Publication) -> None:
        target = publication.target(self.folder)
        if not target.is_link():
            self._confirmed((target / manifest_name(self.partition)).delete)
        folder = below(self.folder, publication.folder)
        self._confirmed(remove_tables, folder, publication.stale, self.partition)

    def _fill(self, publication: Publication) -> None:
        staged = self.work / publication.staged
        target = publication.target(self.folder)
        if self.partition:
            self._confirmed(_move_partition, staged, target, self.partition)
        else:
            self._confirmed(_move, staged, target)
        self._put(target / manifest_name(self.partition), publication.manifest)
        if not publication.partial:
            work = _work(below(self.folder, publication.folder), self.partition)
            self._confirmed((work / CHECKPOINTS).delete)
            work.prune()

    def _put(self, file: Location, value: JsonValue) -> None:
        if value is None:
            self._confirmed(file.delete)
        else:
            self._confirmed(file.write_json, value)

    def _confirmed(self, change: Callable[..., None], *arguments: object) -> None:
        self.lock.confirm()
        change(*arguments)


@contextmanager
def transaction(
    folder: Location, partition: str | None = None, keeps_staged: bool = False
) -> Iterator[Transaction]:
    """Lock a folder, and complete any change to it that was interrupted."""
    with locked(folder, partition) as lock:
        opened = Transaction(folder, lock, partition)
        opened.recover(keeps_staged)
        yield opened


@contextmanager
def locked(folder: Location, partition: str | None = None) -> Iterator[Lock]:
    """Hold a folder's lock. A run that leaves nothing to resume from leaves nothing at all."""
    existed = folder.exists()
    work = _work(folder, partition)
    lock = Lock(work / CLAIMS, folder)
    try:
        lock.acquire()
    except (PermissionError, NotADirectoryError) as error:
        raise InputError(
            f"Cannot write to {folder} ({error.strerror or error}). Choose another --output."
        ) from None
    try:
        yield lock
    except Exception:
        lock.confirm()  # a run that was taken over fails in many ways, all with that one cause
        raise
    finally:
        lock.release()
        with suppress(OSError):
            for leftover in [work / CLAIMS, work, folder / WORK, *([] if existed else [folder])]:
                leftover.prune()


def pending_publication(folder: Location) -> tuple[JsonObject, Location] | None:
    """Return the manifest and the staging folder of a committed change that has not filled this folder."""
    for owner in (folder, folder.parent, folder.parent.parent):
        with suppress(PermissionError):  # A reader may be allowed no further than the model.
            for publication in (_plan_in(owner / WORK) or Change()).publications:
                if publication.target(owner).uri == folder.uri:
                    return publication.manifest, owner / WORK / publication.staged
    return None


def below(folder: Location, path: str) -> Location:
    return folder / path if path else folder


def remove_tables(folder: Location, names: Iterable[str], partition: str | None = None) -> None:
    """Delete tables by name. Only what lies directly in the folder can go, whatever a manifest says."""

    def remove(name: str) -> None:
        if partition and (folder / name).is_link():
            raise InputError(f"{folder / name} is a link, which ldaspark did not make. Remove it.")
        (folder / name / partition if partition else folder / name).delete()

    _each(remove, set(names) & set(folder.names()))


def _plan_in(work: Location) -> Change | None:
    stored = (work / _PLAN).read_json()
    return Change.model_validate(stored) if stored else None


def _work(folder: Location, partition: str | None) -> Location:
    if (work := folder / WORK).is_link():
        raise InputError(f"{work} is a link, which ldaspark did not make. Remove it.")
    return work / partition if partition else work


def _remove_output(folder: Location, tables: Iterable[str]) -> None:
    """Delete what a run wrote. Anything that someone has put beside it stays."""
    (folder / MANIFEST).delete()
    remove_tables(folder, [*tables, WORK])
    folder.prune()
    if folder.name == REFUSED:
        folder.parent.prune()


def _move(source: Location, target: Location) -> None:
    """Move a folder's contents. On an object store, an earlier try may have moved a part of them."""
    begun = set(target.names())

    def move(name: str) -> None:
        if begun and name not in begun:
            (source / name).rename(target / name)
        elif begun and (source / name).is_folder():
            _move(source / name, target / name)
        else:
            (source / name).move_to(target / name)

    _each(move, source.names())


def _move_partition(source: Location, target: Location, partition: str) -> None:
    """Move one partition of each table. Another run may be creating the tables' own folders."""
    _each(
        lambda table: _move(source / table / partition, target / table / partition), source.names()
    )


def _each(change: Callable[[str], None], names: Iterable[str]) -> None:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(change, sorted(names)))
