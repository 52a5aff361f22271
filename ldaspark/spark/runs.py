"""A root of runs, with a pointer to the latest good one."""

import re
from typing import Any

from ldaspark.errors import InputError
from ldaspark.model import store
from ldaspark.model.folder import Place
from ldaspark.spark.output import REFUSED, WORK, check_ours

_MARK = "_ldaspark_runs"


def check_root(root: Place) -> None:
    if store.manifest_of(root):
        raise InputError(
            f"{root} is a model, not a root of runs. Drop --run, or choose another --output."
        )
    check_ours(root, [WORK, _MARK, store.LATEST])


def mark_root(root: Place) -> None:
    if not (root / _MARK).exists():
        (root / _MARK).write(b"")


def previous_model(previous: Place, root: Place | None) -> Place | None:
    """None on the first night: `previous` is a root that has no good run yet."""
    is_root = (root and previous.uri == root.uri) or (previous / _MARK).exists()
    if not is_root or (previous / store.LATEST).read_json():
        return store.resolve(previous)
    good = _good_runs(previous)  # the pointer was lost between its deletion and its replacement
    return previous / good[-1] if good else None


def _age(name: str, manifest: dict[str, Any]) -> tuple[str, str]:
    """Dated runs go by their dates, so that filling in an old day does not become the latest."""
    date = re.search(r"\d{4}-\d\d-\d\d", name)
    return date[0] if date else manifest["finished"][:10], manifest["finished"]


def _runs(root: Place, inside: str | None = None) -> dict[str, tuple[str, str]]:
    folders = {name: root / name / inside if inside else root / name for name in root.names()}
    manifests = {name: store.manifest_of(folder) for name, folder in folders.items()}
    return {name: _age(name, manifest) for name, manifest in manifests.items() if manifest}


def _good_runs(root: Place) -> list[str]:
    """Oldest first."""
    ages = _runs(root)
    return sorted(ages, key=ages.__getitem__)


def advance(root: Place, this_run: str, keep: int | None) -> None:
    """Point at the latest good run, and then delete those beyond the retention count."""
    good = _good_runs(root)
    if (root / store.LATEST).read_json() != {"run": good[-1]}:
        (root / store.LATEST).write_json({"run": good[-1]})
    if keep:
        ages = _runs(root, REFUSED) | _runs(root)
        oldest_kept = ages[good[-keep:][0]]
        for name in ages:
            if ages[name] < oldest_kept and name != this_run:
                (root / name / store.MANIFEST).delete()
                (root / name).delete()
