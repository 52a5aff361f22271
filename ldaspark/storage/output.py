"""An output folder: claimed before any work, and published whole.

Each run writes its tables in a folder of its own under `_ldaspark/`. Publishing first records a
plan there; each later step can be repeated, so a run that dies part-way is completed by the next.
The manifest goes last.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from ldaspark.errors import InputError
from ldaspark.storage.location import Location, plain_uri
from ldaspark.storage.lock import Lock
from ldaspark.storage.manifest import LATEST, PARTITIONS, Manifest, manifest_name, manifest_of, now

log = logging.getLogger(__name__)

WORK = "_ldaspark"
REFUSED = "_refused"
_STAGED = "staged"
_LEFT_BY_DESKTOPS = ".DS_Store", "Thumbs.db", "desktop.ini"
_AT_ONCE = 16  # requests to an object store


def check_apart(folder: Location, inputs: Sequence[str]) -> None:
    """Refuse an output that holds the input, or that would be read as a part of it."""
    output, *others = (plain_uri(uri) + "/" for uri in [folder.uri, *inputs])
    if any(uri.startswith(output) for uri in others):
        raise InputError(f"The output {folder} holds the input. Choose another --output.")
    if any(output.startswith(uri) for uri in others):
        raise InputError(f"The output {folder} is inside the input. Choose another --output.")


def check_ours(folder: Location, marks: Sequence[str] = (WORK, REFUSED, PARTITIONS)) -> None:
    if folder.is_file():
        raise InputError(f"The output {folder} is a file. Choose another --output.")
    names = [name for name in folder.names() if name not in _LEFT_BY_DESKTOPS]
    if names and not set(marks) & set(names) and not manifest_of(folder):
        cure = "Add --run NAME" if LATEST in names else "Choose a new or empty --output"
        raise InputError(f"{folder} holds {names[0]!r} and is no ldaspark model or table. {cure}.")


def check_free(folder: Location, kind: str, overwrite: bool, partition: str | None = None) -> None:
    if manifest_of(folder) if partition else (folder / PARTITIONS).exists():
        cure = "Drop" if partition else "Add"
        raise InputError(
            f"{folder} has another layout. {cure} --partition, or choose another --output."
        )
    manifest = manifest_of(folder, manifest_name(partition))
    if manifest and manifest["ldaspark"] != kind:
        raise InputError(
            f"{folder} holds another job's output ({manifest['ldaspark']}). Choose another --output."
        )
    if manifest and not overwrite:
        what = f"{partition} in {folder}" if partition else folder
        raise InputError(f"{what} already exists. Add --overwrite, or choose another --output.")


def remove_tables(folder: Location, names: Iterable[str], partition: str | None = None) -> None:
    """Delete tables by name. Only what lies directly in the folder can go, whatever a manifest says."""

    def remove(name: str) -> None:
        if partition and (folder / name).is_link():
            raise InputError(f"{folder / name} is a link, which ldaspark did not make. Remove it.")
        (folder / name / partition if partition else folder / name).delete()

    _each(remove, set(names) & set(folder.names()))


@contextmanager
def locked(folder: Location, partition: str | None = None) -> Iterator[Lock]:
    """Hold an output's lock. A run that leaves nothing to resume from leaves nothing at all."""
    existed = folder.exists()
    work = _work(folder, partition)
    lock = Lock(work / "claims", folder)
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
            for leftover in [work / "claims", work, folder / WORK, *([] if existed else [folder])]:
                leftover.prune()


def _work(folder: Location, partition: str | None) -> Location:
    if (work := folder / WORK).is_link():
        raise InputError(f"{work} is a link, which ldaspark did not make. Remove it.")
    return work / partition if partition else work


class Output:
    """An output folder that this run has locked, with its staging folder and its checkpoints.

    With `keeps_staged`, what is staged outlives the run, for the next one to go on with.
    """

    def __init__(
        self, folder: Location, lock: Lock, keeps_staged: bool = False, partition: str | None = None
    ) -> None:
        self.folder = folder
        self.lock = lock
        self._work = _work(folder, partition)
        self._partition = partition
        self._manifest = manifest_name(partition)
        self._staged_name = _STAGED if keeps_staged else f"{_STAGED}-{lock.token}"
        self.staged = self._work / self._staged_name
        self.checkpoints = self._work / "checkpoints"
        self._plan = self._work / "plan.json"
        self._cleared = self._work / "cleared.json"
        # A published run that has a report or catalog tables to write counts as interrupted until `finish`.
        self.has_more_to_write = False
        self._unfinished = self._work / "unfinished.json"

    def recover(self) -> Manifest | None:
        """Complete an interrupted publication, and return its manifest."""
        plan = self._plan.read_json()
        if plan:
            log.info("Completing the interrupted publication of %s.", self.folder)
            self._carry_out(plan)
        for name in self._work.names():
            if name.startswith(_STAGED) and name != self._staged_name:
                (self._work / name).delete()
        if self._unfinished.exists() and not plan:
            manifest = manifest_of(self.folder) or {}
            return manifest if manifest.get("finished") == self._unfinished.read_json() else None
        is_whole = plan and not plan["refused"] and not plan.get("partial")
        return dict(plan["manifest"]) if is_whole else None

    def finish(self) -> None:
        self._unfinished.delete()
        self._work.prune()

    def check_room_for(self, tables: Iterable[str]) -> None:
        """Refuse if one of these tables would replace something that ldaspark did not write."""
        old = manifest_of(self.folder, self._manifest) or {}
        for name in sorted(set(tables) & set(self.folder.names()) - set(old.get("tables", []))):
            target = self.folder / name / self._partition if self._partition else self.folder / name
            if target.is_file() or target.names():
                raise InputError(
                    f"This run writes {target}, which exists and is not ldaspark's. Move it, or"
                    " choose another --output."
                )

    @contextmanager
    def staging(self) -> Iterator[Location]:
        self.lock.confirm()
        self.staged.delete()
        try:
            yield self.staged
        except BaseException:
            with suppress(OSError):  # on a full disk, this gives the space back
                self.staged.delete()
            raise

    def publish(self, manifest: Manifest, refused: bool = False, partial: bool = False) -> Manifest:
        """Replace the old tables by the staged ones. With `partial`, the other old tables stay."""
        names = self.staged.names()
        stale = set()
        if not refused:
            self.check_room_for(names)
        if not partial:
            manifest = {"finished": now()} | manifest | {"tables": names}
            old = manifest_of(self.folder, self._manifest) or {}
            stale |= {REFUSED, *old.get("tables", [])}
        plan = {
            "manifest": manifest,
            "staged": self._staged_name,
            "refused": refused,
            "partial": partial,
            "stale": [REFUSED] if refused else sorted({*stale, *names}),
        }
        if self.has_more_to_write and not refused:
            self._confirmed(self._unfinished.write_json, manifest["finished"])
        self._confirmed(self._cleared.delete)
        self._confirmed(self._plan.write_json, plan)
        self._carry_out(plan)
        return manifest

    def _confirmed(self, change: Callable[..., None], *arguments: Any) -> None:
        self.lock.confirm()
        change(*arguments)

    def _carry_out(self, plan: dict[str, Any]) -> None:
        target = self.folder / REFUSED if plan["refused"] else self.folder
        staged = self._work / plan.get("staged", _STAGED)
        manifest = target / self._manifest
        if not self._cleared.exists():
            # With the same manifest the model itself is unchanged, and still opens if this is cut short.
            if not target.is_link() and manifest.read_json() != plan["manifest"]:
                self._confirmed(manifest.delete)
            self._confirmed(remove_tables, self.folder, plan["stale"], self._partition)
            self._confirmed(self._cleared.write, b"true")
        if self._partition:
            self._confirmed(_move_partition, staged, target, self._partition)
        else:
            self._confirmed(_move, staged, target)
        self._confirmed(manifest.write_json, plan["manifest"])
        scratch = [] if plan.get("partial") else [self.checkpoints]
        for leftover in (*scratch, staged, self._plan, self._cleared):
            self._confirmed(leftover.delete)
        self._work.prune()


@contextmanager
def claimed(
    folder: Location,
    kind: str,
    overwrite: bool,
    keeps_staged: bool = False,
    partition: str | None = None,
) -> Iterator[Output]:
    check_ours(folder)
    with locked(folder, partition) as lock:
        output = Output(folder, lock, keeps_staged, partition)
        output.recover()
        check_free(folder, kind, overwrite, partition)
        yield output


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
