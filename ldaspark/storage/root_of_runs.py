"""A root of runs, with a pointer to the latest good one."""

from datetime import date, datetime
from functools import partial

from ldaspark.errors import InputError
from ldaspark.storage.location import Location
from ldaspark.storage.manifest import LATEST, MANIFEST, Manifest, manifest_of, resolve
from ldaspark.storage.output import REFUSED, WORK, check_ours, remove_tables
from ldaspark.storage.run_dates import FIELD_ORDERS, date_in

_MARK = "_ldaspark_runs"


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
    runs = _runs(previous)  # the pointer was lost while it was being replaced
    return previous / _latest(runs) if runs else None


def next_topic_id(root: Location) -> int:
    """Return an id past every one that a run of the root has used, even that of a later night."""
    manifests = _runs(root).values() if (root / _MARK).exists() else ()
    return max((manifest.get("next_topic_id", 0) for manifest in manifests), default=0)


def advance(root: Location, this_run: str, keep: int | None) -> None:
    """Point at the latest good run, and then delete those beyond the retention count."""
    runs = _runs(root)
    pointer = {"run": _latest(runs)}
    if (root / LATEST).read_json() != pointer:
        (root / LATEST).write_json(pointer)
    if not keep:
        return

    refused = _runs(root, REFUSED)
    everything = refused | runs
    expired = set(everything) - {this_run, pointer["run"]}
    for order in _possible_orders(everything):  # a run is kept if any reading of the names keeps it
        oldest_kept = [name for name in order if name in runs][-keep:][0]
        expired &= set(order[: order.index(oldest_kept)])
    for name in expired:
        if everything[name].get("settings", {}).get("run") != name:
            continue  # a model that someone has put here
        if name in refused:
            _remove(root / name / REFUSED, refused[name])
        if name in runs:
            _remove(root / name, runs[name])
        (root / name).prune()


def _latest(runs: dict[str, Manifest]) -> str:
    return _possible_orders(runs)[0][-1]


def _possible_orders(runs: dict[str, Manifest]) -> list[list[str]]:
    """Sort the runs from the oldest, once for each reading of their names, the likeliest first.

    Dated runs go by their dates, so that filling in an old day does not make it the latest. The
    likeliest reading is the one whose dates are nearest to when the runs finished.
    """
    finished = {
        name: datetime.fromisoformat(manifest["finished"]) for name, manifest in runs.items()
    }
    readings = [
        {name: found for name in runs if (found := date_in(name, order, finished[name]))}
        for order in FIELD_ORDERS
    ]
    most = max(map(len, readings))
    readings = [dates for dates in readings if len(dates) == most]
    readings.sort(
        key=lambda dates: sum(abs(dates[name][0] - finished[name]).days for name in dates)
    )

    def age(dates: dict[str, tuple[datetime, bool]], name: str) -> tuple[date, datetime, datetime]:
        moment, has_time = dates.get(name, (finished[name], True))
        return moment.date(), moment if has_time else finished[name], finished[name]

    return [sorted(runs, key=partial(age, dates)) for dates in readings]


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
