"""An output folder: checked before any work, filled in a staging folder, and published whole."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from ldaspark.errors import InputError
from ldaspark.storage.location import Location, plain_uri
from ldaspark.storage.manifest import PARTITIONS, Manifest, manifest_of, now
from ldaspark.storage.root_of_runs import LATEST, MARK, changing
from ldaspark.storage.transaction import (
    CHECKPOINTS,
    REFUSED,
    STAGED,
    WORK,
    Change,
    Publication,
    Transaction,
    transaction,
)

_LEFT_BY_DESKTOPS = ".DS_Store", "Thumbs.db", "desktop.ini"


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
    if LATEST in names and LATEST not in marks:
        raise InputError(f"{folder} is a root of runs. Add --run NAME, or choose another --output.")
    if names and not set(marks) & set(names) and not manifest_of(folder):
        raise InputError(
            f"{folder} holds {names[0]!r} and is no ldaspark model or table. Choose a new or empty"
            " --output."
        )


def check_root(root: Location, run: Location) -> None:
    if manifest_of(root):
        raise InputError(
            f"{root} is a model, not a root of runs. Drop --run, or choose another --output."
        )
    check_ours(root, [WORK, MARK, LATEST])
    if run.is_link():
        raise InputError(f"{run} is a link to another folder. Choose another --run.")


def check_free(folder: Location, kind: str, overwrite: bool, partition: str | None = None) -> None:
    if manifest_of(folder) if partition else (folder / PARTITIONS).exists():
        cure = "Drop" if partition else "Add"
        raise InputError(
            f"{folder} has another layout. {cure} --partition, or choose another --output."
        )
    manifest = manifest_of(folder, partition)
    if manifest and manifest.ldaspark != kind:
        raise InputError(
            f"{folder} holds another job's output ({manifest.ldaspark}). Choose another --output."
        )
    if manifest and not overwrite:
        what = f"{partition} in {folder}" if partition else folder
        raise InputError(f"{what} already exists. Add --overwrite, or choose another --output.")


class Output:
    """An output at or below a locked folder, with its staging folder and its checkpoints.

    With `keeps_staged`, what is staged outlives the run, for the next one to go on with.
    """

    def __init__(self, opened: Transaction, folder: Location, keeps_staged: bool = False) -> None:
        self.transaction = opened
        self.folder = folder
        self._path = folder.uri.removeprefix(opened.folder.uri).strip("/")
        self._partition = opened.partition
        # A run that lost its lock may still be writing, so no two runs share a staging folder.
        own = "-".join([STAGED, opened.lock.token, *filter(None, self._path.split("/"))])
        self.staged = opened.work / (STAGED if keeps_staged else own)
        self.checkpoints = folder / WORK / CHECKPOINTS

    def check_room_for(self, tables: Iterable[str]) -> None:
        """Refuse if one of these tables would replace something that ldaspark did not write."""
        for name in sorted(set(tables) & set(self.folder.names()) - set(self._old_tables())):
            target = self.folder / name / self._partition if self._partition else self.folder / name
            if target.is_file() or target.names():
                raise InputError(
                    f"This run writes {target}, which exists and is not ldaspark's. Move it, or"
                    " choose another --output."
                )

    @contextmanager
    def staging(self) -> Iterator[Location]:
        self.transaction.lock.confirm()
        self.staged.delete()
        try:
            yield self.staged
        except BaseException:
            with suppress(OSError):  # on a full disk, this gives the space back
                self.staged.delete()
            raise

    def replacing_all(self, manifest: Manifest, refused: bool = False) -> Publication:
        """Return the publication that puts the staged tables in place of all the old ones."""
        names = self.staged.names()
        stale = {REFUSED}
        if not refused:
            self.check_room_for(names)
            stale |= {*self._old_tables(), *names}
        manifest = manifest.updated(finished=manifest.finished or now(), tables=names)
        return Publication(
            folder=self._path,
            staged=self.staged.name,
            manifest=manifest.as_json(),
            stale=sorted(stale),
            refused=refused,
        )

    def replacing_some(self, manifest: Manifest) -> Publication:
        """Return the publication that puts the staged tables in place of those of the same names."""
        return Publication(
            folder=self._path,
            staged=self.staged.name,
            manifest=manifest.as_json(),
            stale=self.staged.names(),
            partial=True,
        )

    def publish(self, manifest: Manifest) -> Manifest:
        """Replace the whole output by what is staged, and return its manifest as it was stored."""
        publication = self.replacing_all(manifest)
        self.transaction.commit(Change(publications=[publication]))
        return type(manifest).model_validate(publication.manifest)

    def _old_tables(self) -> list[str]:
        old = manifest_of(self.folder, self._partition)
        return old.tables if old else []


@contextmanager
def claimed(
    folder: Location,
    kind: str,
    overwrite: bool,
    keeps_staged: bool = False,
    partition: str | None = None,
) -> Iterator[Output]:
    """Check an output, and hold its lock. A model in a root of runs is under the root's lock."""
    check_ours(folder)
    held = changing(folder) if kind == "model" else transaction(folder, partition, keeps_staged)
    with held as opened:
        check_free(folder, kind, overwrite, partition)
        yield Output(opened, folder, keeps_staged)
