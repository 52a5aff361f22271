"""An output folder: claimed before any work, and published whole.

Tables are written under `_ldaspark/`. Publishing first records a plan there; each later step can be
repeated, so a run that dies part-way is completed by the next. The manifest goes last.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from pyspark.sql import SparkSession

from ldaspark.errors import InputError
from ldaspark.model import store
from ldaspark.model.folder import Place
from ldaspark.spark.failures import SPARK_ERRORS
from ldaspark.spark.hadoop import place
from ldaspark.spark.lock import Lock
from ldaspark.spark.sources import Data, is_path

log = logging.getLogger(__name__)

WORK, REFUSED = "_ldaspark", "_refused"


def _within(inner: str, outer: str) -> bool:
    inner, outer = (re.sub(r":/+", ":/", uri, count=1).rstrip("/") + "/" for uri in (inner, outer))
    return inner.startswith(outer)


def check_apart(spark: SparkSession, folder: Place, data: Data, is_table: bool) -> None:
    """The output must not hold the input, nor be read as part of it."""
    given: Any = data
    if is_table:
        return
    inputs = [place(spark, given).uri] if is_path(data) else getattr(data, "inputFiles", list)()
    if any(_within(uri, folder.uri) for uri in inputs):
        raise InputError(f"The output {folder} holds the input. Choose another --output.")
    if is_path(data) and _within(folder.uri, inputs[0]):
        raise InputError(f"The output {folder} is inside the input. Choose another --output.")


def check_ours(folder: Place, marks: Sequence[str] = (WORK, REFUSED)) -> None:
    if folder.exists() and not folder.is_folder():
        raise InputError(f"The output {folder} is a file. Choose another --output.")
    names = folder.names()
    if names and not store.manifest_of(folder) and not set(marks) & set(names):
        cure = "Add --run NAME" if store.LATEST in names else "Choose a new or empty --output"
        raise InputError(f"{folder} holds {names[0]!r} and is no ldaspark model or table. {cure}.")


@contextmanager
def locked(folder: Place) -> Iterator[Lock]:
    """A run that leaves nothing to resume from leaves nothing at all."""
    existed, work = folder.exists(), folder / WORK
    try:
        lock = Lock(work / "claims", folder).__enter__()
    except (PermissionError, NotADirectoryError) as error:
        raise InputError(
            f"Cannot write to {folder} ({error.strerror}). Choose another --output."
        ) from None
    try:
        yield lock
    finally:
        lock.__exit__()
        with suppress(*SPARK_ERRORS, OSError):
            for leftover in [work / "claims", work, *([] if existed else [folder])]:
                if not leftover.names():
                    leftover.delete()


class Output:
    def __init__(self, folder: Place, kind: str, lock: Lock | None) -> None:
        self.folder, self._kind, self._lock = folder, kind, lock
        self._work = folder / WORK
        self.staged, self.checkpoints = self._work / "staged", self._work / "checkpoints"
        self._plan, self._cleared = self._work / "plan.json", self._work / "cleared.json"

    def claim(self, overwrite: bool) -> None:
        manifest = store.manifest_of(self.folder)
        if manifest and manifest["ldaspark"] != self._kind:
            raise InputError(
                f"{self.folder} holds another job's output ({manifest['ldaspark']}). Choose another --output."
            )
        if manifest and not overwrite:
            raise InputError(
                f"{self.folder} already exists. Add --overwrite, or choose another --output."
            )

    def recover(self) -> dict[str, Any] | None:
        """Complete an interrupted publication, and return its manifest."""
        plan = self._plan.read_json()
        if not plan:
            return None
        log.info("Completing the interrupted publication of %s.", self.folder)
        self._carry_out(plan)
        return None if plan["refused"] else dict(plan["manifest"])

    @contextmanager
    def staging(self) -> Iterator[Place]:
        self.staged.delete()
        try:
            yield self.staged
        except BaseException:
            with suppress(*SPARK_ERRORS, OSError):  # on a full disk, this gives the space back
                self.staged.delete()
            raise

    def publish(
        self, manifest: dict[str, Any], refused: bool = False, partial: bool = False
    ) -> dict[str, Any]:
        """With `partial`, the staged tables replace their namesakes and the others stay."""
        if self._lock:
            self._lock.confirm()
        names = self.staged.names()
        if not partial:
            manifest = manifest | {"tables": names, "finished": datetime.now(UTC).isoformat()}
        old = [] if partial else (store.manifest_of(self.folder) or {}).get("tables", [])
        stale = [REFUSED] if refused else sorted({*old, *names, *([] if partial else [REFUSED])})
        plan = {"manifest": manifest, "refused": refused, "stale": stale}
        self._cleared.delete()
        self._plan.write_json(plan)
        self._carry_out(plan)
        return manifest

    def _carry_out(self, plan: dict[str, Any]) -> None:
        target = self.folder / REFUSED if plan["refused"] else self.folder
        if not self._cleared.exists():
            (target / store.MANIFEST).delete()
            for name in set(plan["stale"]) & set(self.folder.names()):
                (self.folder / name).delete()
            self._cleared.write_json(True)
        _move(self.staged, target)
        (target / store.MANIFEST).write_json(plan["manifest"])
        for leftover in (self.checkpoints, self.staged, self._plan, self._cleared):
            leftover.delete()
        if not self._work.names():
            self._work.delete()


@contextmanager
def claimed(folder: Place, kind: str, overwrite: bool) -> Iterator[Output]:
    check_ours(folder)
    with locked(folder) as lock:
        output = Output(folder, kind, lock)
        output.recover()
        output.claim(overwrite)
        yield output


def _move(source: Place, target: Place) -> None:
    """File by file: on an object store, a folder's rename is many copies that can stop half-way."""
    for name in source.names():
        if (source / name).is_folder():
            _move(source / name, target / name)
        elif not name.endswith(".crc"):  # a checksum that Hadoop keeps for itself
            (source / name).move_to(target / name)
