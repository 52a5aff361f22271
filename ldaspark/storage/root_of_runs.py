"""A root of runs, with a pointer to the latest good one, and the changes that commands make to it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property

from ldaspark.errors import InputError
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import JsonObject, ModelManifest, manifest_of, now
from ldaspark.storage.run_dates import date_in
from ldaspark.storage.transaction import (
    CLAIMS,
    REFUSED,
    WORK,
    Change,
    Removal,
    Transaction,
    transaction,
)

LATEST = "latest.json"
MARK = "_ldaspark_runs"
ROLLBACK = "_rollback.json"  # present until the command that rolled back has ended
_WITHDRAWN = "_withdrawn.json"  # when each run that was rolled back had finished

Runs = Mapping[str, ModelManifest]


def is_root(folder: Location) -> bool:
    return (folder / MARK).exists() or (folder / LATEST).exists()


def resolve(folder: Location) -> Location:
    """Return the folder itself or, for a root of runs, the run that it points at."""
    run = _pointer(folder)
    return folder / run if run else folder


def _pointer(root: Location) -> str | None:
    file = root / LATEST
    # On HDFS the old pointer goes just before the new one is moved in.
    latest = file.read_json() or file.draft.read_json() or file.read_json()
    return str(latest["run"]) if isinstance(latest, dict) and "run" in latest else None


def owner_of(folder: Location) -> Location:
    """Return the folder whose lock guards a model: the root that it is a run of, or else its own."""
    run = folder.parent if folder.name == REFUSED else folder
    with suppress(PermissionError):  # A user may be allowed no further than the model.
        if (run.parent / MARK).exists() and not is_root(run):
            return run.parent
    return run


@contextmanager
def changing(folder: Location, is_a_root: bool = False) -> Iterator[Transaction]:
    """Take the one lock of a model or a root of runs, and complete any change that was interrupted."""
    with transaction(folder if is_a_root else owner_of(folder)) as opened:
        if is_root(opened.folder):
            _migrate(opened)
        yield opened


def _migrate(opened: Transaction) -> None:
    """Complete a change that was cut short before format 5, when each run had a plan of its own.

    The pointer was then moved in a step of its own, and may lag behind.
    """
    for name in opened.folder.names():
        run = opened.folder / name
        if _is_plain_folder(run) and (work := (run / WORK).names()) and CLAIMS not in work:
            Transaction(run, opened.lock).recover()
    root = Root(opened.folder)
    if not root.good or (root.pointer and root.pointer not in root.runs):
        return
    latest = root.good[-1]
    if latest != root.pointer and root.runs[latest].settings.run == latest:
        was_rolling_back = root.pointer and root.pointer not in root.good
        pointer: JsonObject = {"run": latest}
        files: JsonObject = {LATEST: pointer, ROLLBACK: pointer if was_rolling_back else None}
        opened.commit(Change(files=files))


class Root:
    """What a root holds at one moment."""

    def __init__(self, folder: Location) -> None:
        self.folder = folder
        self.pointer = _pointer(folder)

    @cached_property
    def runs(self) -> Runs:
        """The manifests of the finished runs, from the oldest."""
        found = self._manifests()
        return {name: found[name] for name in _in_order(found)}

    @cached_property
    def good(self) -> list[str]:
        """The runs that are not withdrawn, from the oldest. One that is trained again counts again."""
        withdrawn = (self.folder / _WITHDRAWN).read_json() or {}
        kept = {name: run for name, run in self.runs.items() if withdrawn.get(name) != run.finished}
        return _in_order(kept)

    @property
    def next_topic_id(self) -> int:
        """An id past every one that a run has used, even that of a later night."""
        return max((run.next_topic_id for run in self.runs.values()), default=0)

    def latest(self) -> Location | None:
        """Return the latest good run, or None if there is none yet. An older one never stands in."""
        if self.pointer and self.pointer not in self.runs:
            back = f", or run `ldaspark rollback --to {self.good[-1]}`" if self.good else ""
            raise InputError(
                f"The latest run of {self.folder}, {self.pointer}, is missing or damaged, and an"
                f" earlier one would lack its rows. Restore it{back}."
            )
        run = self.pointer or next(reversed(self.good), None)
        return self.folder / run if run else None

    def run_before(self, run: str) -> Location | None:
        """Return the model that an incremental run builds on. Refuse one that later runs would not hold."""
        self.latest()
        good = {name: self.runs[name] for name in self.good}
        order = _in_order({run: ModelManifest(finished=now())} | good)
        *earlier, last = order
        if last != run:
            back = order[: order.index(run)][-1:]
            again = (
                f" Or run `ldaspark rollback --to {back[0]}`, and the nights after it with --overwrite."
                if back
                else ""
            )
            raise InputError(
                f"The run {last} comes after {run}, and would lack what this one learns. Give these"
                f" rows a later --run.{again}"
            )
        repeated = good.get(run)
        if repeated and repeated.learned_from:
            base = repeated.previous_run or next(reversed(earlier), None)
            if [base] != earlier[-1:]:
                raise InputError(
                    f"The run that {run} was built on is gone. Restore it, or train on all rows"
                    " without --incremental."
                )
        return self.folder / earlier[-1] if earlier else None

    def after_publishing(self, run: str, manifest: ModelManifest, keep: int | None) -> Change:
        """Return what follows a run: the pointer moves, and runs past the retention count are deleted."""
        runs = {**self.runs, run: manifest}
        good = _in_order({name: runs[name] for name in {*self.good, run}})
        removals = self._expired(runs, good[-keep:][0], run) if keep else []
        return Change(files={LATEST: {"run": good[-1]}, ROLLBACK: None}, removals=removals)

    def _expired(self, runs: Runs, oldest_kept: str, this_run: str) -> list[Removal]:
        refused = self._manifests(REFUSED)
        everything = {**refused, **runs}
        order = _in_order(everything)
        removals = []
        for name in order[: order.index(oldest_kept)]:
            # A model that someone has put here was trained under another name.
            if name != this_run and everything[name].settings.run == name:
                if name in refused:
                    removals.append(
                        Removal(folder=f"{name}/{REFUSED}", tables=refused[name].tables)
                    )
                if name in runs:
                    removals.append(Removal(folder=name, tables=runs[name].tables))
        return removals

    def rolling_back(self, to: str | None) -> Change:
        """Return the change that points at a run, by default the one before the latest.

        The runs after that one are withdrawn. If the last rollback did not end, this is its repeat.
        """
        if to is None and (self.folder / ROLLBACK).read_json() == {"run": self.pointer}:
            return Change()
        earlier = [name for name in self.good if name != self.pointer]
        if to is None and not earlier:
            raise InputError(
                f"{self.folder} has no earlier run to go back to. Train again with --overwrite."
            )
        target = to or earlier[-1]
        order = list(self.runs)
        if target not in order:
            raise InputError(
                f"{self.folder} has no finished run {to!r}. It has {', '.join(order)}."
            )
        kept = {target, *set(self.good) & set(order[: order.index(target)])}
        withdrawn: JsonObject = {
            name: self.runs[name].finished for name in order if name not in kept
        }
        pointer: JsonObject = {"run": target}
        return Change(files={_WITHDRAWN: withdrawn, LATEST: pointer, ROLLBACK: pointer})

    def _manifests(self, inside: str | None = None) -> dict[str, ModelManifest]:
        found = {}
        for name in self.folder.names():
            run = self.folder / name
            folder = run / inside if inside else run
            if _is_plain_folder(run) and not folder.is_link():
                manifest = manifest_of(folder)
                if isinstance(manifest, ModelManifest) and manifest.finished:
                    found[name] = manifest
        return found


def _is_plain_folder(entry: Location) -> bool:
    """Tell whether to look inside an entry. HDFS answers a look beneath a file with a denial of access."""
    return entry.is_folder() and not entry.is_link()


def _in_order(runs: Runs) -> list[str]:
    """Sort the runs from the oldest.

    Dated runs go by their dates, so that filling in an old day does not make it the latest. Any
    other run comes after all that had finished before it.
    """
    finished = {name: datetime.fromisoformat(run.finished) for name, run in runs.items()}
    newest = datetime.min.replace(tzinfo=UTC)
    places = {}
    for name in sorted(runs, key=finished.__getitem__):
        moment = date_in(name, finished[name]) or newest
        newest = max(newest, moment)
        places[name] = moment, finished[name]
    return sorted(runs, key=places.__getitem__)
