"""A root of runs, with a pointer to the latest good one."""

from datetime import UTC, datetime

from ldaspark.errors import InputError
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import LATEST, MANIFEST, Manifest, manifest_of, now, resolve
from ldaspark.storage.output import REFUSED, WORK, check_ours, remove_tables
from ldaspark.storage.run_dates import date_in

_MARK = "_ldaspark_runs"
_WITHDRAWN = "_withdrawn.json"  # when each run that was rolled back had finished


def check_root(root: Location, run: Location) -> None:
    if manifest_of(root):
        raise InputError(
            f"{root} is a model, not a root of runs. Drop --run, or choose another --output."
        )
    check_ours(root, [WORK, _MARK, LATEST])
    if run.is_link():
        raise InputError(f"{run} is a link to another folder. Choose another --run.")


def mark_root(root: Location) -> None:
    if not (root / _MARK).exists():
        (root / _MARK).write(b"")


def previous_model(previous: Location, root: Location | None) -> Location | None:
    """Return the folder of the model to start from, or None for a root that has no good run yet."""
    is_root = (root and previous.uri == root.uri) or (previous / _MARK).exists()
    if not is_root or (previous / LATEST).read_json():
        return resolve(previous)
    runs = _good_runs(previous)  # the pointer was lost while it was being replaced
    return previous / _latest(runs) if runs else None


def run_before(root: Location, run: str) -> Location | None:
    """Return the model that an incremental run builds on. Refuse one that later runs would not hold."""
    runs = _good_runs(root) if root.is_folder() else {}
    order = _in_order({run: {"finished": now()}} | runs)
    *earlier, last = order
    if last != run:
        back = order[: order.index(run)][-1:]
        again = (
            f" Or run `ldaspark rollback --to {back[0]}`, and the nights after it with --overwrite."
            if back
            else ""
        )
        raise InputError(
            f"The run {last} comes after {run}, and would lack what this one learns. Give these rows a"
            f" later --run.{again}"
        )
    if not earlier and runs.get(run, {}).get("learned_from"):
        raise InputError(
            f"The run that {run} was built on is gone. Train on all rows, without --incremental."
        )
    return root / earlier[-1] if earlier else None


def next_topic_id(root: Location) -> int:
    """Return an id past every one that a run of the root has used, even that of a later night."""
    manifests = _runs(root).values() if (root / _MARK).exists() else ()
    return max((manifest.get("next_topic_id", 0) for manifest in manifests), default=0)


def advance(root: Location, this_run: str, keep: int | None) -> None:
    """Point at the latest good run, and then delete those beyond the retention count."""
    runs = _runs(root)
    good = _good_runs(root)
    pointer = {"run": _latest(good)}
    if (root / LATEST).read_json() != pointer:
        (root / LATEST).write_json(pointer)
    if not keep:
        return

    refused = _runs(root, REFUSED)
    everything = refused | runs
    expired = set(everything) - {this_run, pointer["run"]}
    order = _in_order(everything)
    oldest_kept = [name for name in order if name in good][-keep:][0]
    expired &= set(order[: order.index(oldest_kept)])
    for name in expired:
        if everything[name].get("settings", {}).get("run") != name:
            continue  # a model that someone has put here
        if name in refused:
            _remove(root / name / REFUSED, refused[name])
        if name in runs:
            _remove(root / name, runs[name])
        (root / name).prune()


def roll_back(root: Location, to: str | None) -> str:
    """Point at a run, by default the one before the latest, and withdraw all after it. Return its name."""
    runs = _runs(root)
    good = _in_order(_good_runs(root))
    if to is None and len(good) < 2:
        raise InputError(f"{root} has no earlier run to go back to. Train again with --overwrite.")
    target = to or good[-2]
    if target not in runs:
        raise InputError(f"{root} has no finished run {to!r}. It has {', '.join(_in_order(runs))}.")
    order = _in_order(runs)
    kept = {target, *set(good) & set(order[: order.index(target)])}
    # First, so that the next run completes a rollback that is cut short.
    (root / _WITHDRAWN).write_json({name: runs[name]["finished"] for name in runs.keys() - kept})
    (root / LATEST).write_json({"run": target})
    return target


def is_root(folder: Location) -> bool:
    return (folder / _MARK).exists() or (folder / LATEST).exists()


def _good_runs(root: Location) -> dict[str, Manifest]:
    """Return the runs that are not withdrawn. One that is trained again counts again."""
    withdrawn = (root / _WITHDRAWN).read_json() or {}
    runs = _runs(root)
    good = {name: each for name, each in runs.items() if withdrawn.get(name) != each["finished"]}
    return good or runs


def _latest(runs: dict[str, Manifest]) -> str:
    return _in_order(runs)[-1]


def _in_order(runs: dict[str, Manifest]) -> list[str]:
    """Sort the runs from the oldest.

    Dated runs go by their dates, so that filling in an old day does not make it the latest. Any
    other run comes after all that had finished before it.
    """
    finished = {name: datetime.fromisoformat(each["finished"]) for name, each in runs.items()}
    newest = datetime.min.replace(tzinfo=UTC)
    places = {}
    for name in sorted(runs, key=finished.__getitem__):
        moment = date_in(name, finished[name]) or newest
        newest = max(newest, moment)
        places[name] = moment, finished[name]
    return sorted(runs, key=places.__getitem__)


def _remove(run: Location, manifest: Manifest) -> None:
    """Delete what a run wrote. Anything that someone has put beside it stays."""
    (run / MANIFEST).delete()
    remove_tables(run, [*manifest.get("tables", []), WORK])
    run.prune()


def _runs(root: Location, inside: str | None = None) -> dict[str, Manifest]:
    """Return the manifests of the models in the root, by the names of their runs."""
    found = {}
    for name in root.names():
        folder = root / name / inside if inside else root / name
        # HDFS answers a look beneath a plain file with a denial of access.
        if (root / name).is_folder() and not (root / name).is_link() and not folder.is_link():
            manifest = manifest_of(folder) or {}
            if manifest.get("ldaspark") == "model" and "finished" in manifest:
                found[name] = manifest
    return found
