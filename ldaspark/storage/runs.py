"""A root of runs, with a pointer to the latest good one."""

import re
from typing import Any

from ldaspark.errors import InputError
from ldaspark.storage.manifest import LATEST, MANIFEST, manifest_of, resolve
from ldaspark.storage.output import REFUSED, WORK, check_ours, remove_tables
from ldaspark.storage.place import Place

_MARK = "_ldaspark_runs"


def check_root(root: Place, run: Place) -> None:
    if manifest_of(root):
        raise InputError(
            f"{root} is a model, not a root of runs. Drop --run, or choose another --output."
        )
    check_ours(root, [WORK, _MARK, LATEST])
    if run.is_link():
        raise InputError(f"{run} is a link to another folder. Choose another --run.")


def mark_root(root: Place) -> None:
    if not (root / _MARK).exists():
        (root / _MARK).write(b"")


def previous_model(previous: Place, root: Place | None) -> Place | None:
    """None on the first night: `previous` is a root that has no good run yet."""
    is_root = (root and previous.uri == root.uri) or (previous / _MARK).exists()
    if not is_root or (previous / LATEST).read_json():
        return resolve(previous)
    good = _oldest_first(_runs(previous))  # the pointer was lost while it was being replaced
    return previous / good[-1] if good else None


def next_topic_id(root: Place) -> int:
    """Past every id that a run of the root has used, be it of a later night."""
    manifests = _runs(root).values() if (root / _MARK).exists() else ()
    return max((manifest.get("next_topic_id", 0) for manifest in manifests), default=0)


def advance(root: Place, this_run: str, keep: int | None) -> None:
    """Point at the latest good run, and then delete those beyond the retention count."""
    runs = _runs(root)
    good = _oldest_first(runs)
    if (root / LATEST).read_json() != {"run": good[-1]}:
        (root / LATEST).write_json({"run": good[-1]})
    if not keep:
        return
    oldest_kept, refused = good[-keep:][0], _runs(root, REFUSED)
    for name, manifest in (refused | runs).items():
        is_run = manifest.get("settings", {}).get("run") == name  # and no model that was put here
        is_old = _age(name, manifest) < _age(oldest_kept, runs[oldest_kept])
        if is_run and is_old and name != this_run:
            if name in refused:
                _remove(root / name / REFUSED, refused[name])
            if name in runs:
                _remove(root / name, runs[name])
            (root / name).prune()


def _remove(run: Place, manifest: dict[str, Any]) -> None:
    """What the run wrote. Anything that someone has put beside it stays."""
    (run / MANIFEST).delete()
    remove_tables(run, [*manifest.get("tables", []), WORK])
    run.prune()


def _age(name: str, manifest: dict[str, Any]) -> tuple[str, str]:
    """Dated runs go by their dates, so that filling in an old day does not become the latest."""
    date = re.search(r"\d{4}-\d\d-\d\d", name)
    return date[0] if date else manifest["finished"][:10], manifest["finished"]


def _oldest_first(runs: dict[str, dict[str, Any]]) -> list[str]:
    return sorted(runs, key=lambda name: _age(name, runs[name]))


def _runs(root: Place, inside: str | None = None) -> dict[str, dict[str, Any]]:
    """The manifests of the models in the root."""
    found = {}
    for name in root.names():
        folder = root / name / inside if inside else root / name
        # HDFS answers a look beneath a plain file with a denial of access.
        if (root / name).is_folder() and not (root / name).is_link() and not folder.is_link():
            manifest = manifest_of(folder) or {}
            if manifest.get("ldaspark") == "model" and "finished" in manifest:
                found[name] = manifest
    return found
