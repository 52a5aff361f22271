"""The manifest, whose presence says that an output is whole."""

from datetime import UTC, datetime
from typing import Any

from ldaspark.storage.location import Location

FORMAT_VERSION = 4
MANIFEST = "manifest.json"
PARTITIONS = "_manifests"  # in an output that is written a partition at a time
LATEST = "latest.json"


Manifest = dict[str, Any]  # as JSON; docs/output.md lists its entries


def manifest_of(folder: Location, name: str = MANIFEST) -> Manifest | None:
    """Return the manifest, if the folder is a finished output of ldaspark."""
    manifest = (folder / name).read_json()
    return manifest if isinstance(manifest, dict) and "ldaspark" in manifest else None


def manifest_name(partition: str | None) -> str:
    return f"{PARTITIONS}/{partition}.json" if partition else MANIFEST


def heading(kind: str) -> Manifest:
    """Return the entries that every manifest starts with."""
    return {"ldaspark": kind, "format_version": FORMAT_VERSION}


def now() -> str:
    return datetime.now(UTC).isoformat()


def resolve(folder: Location) -> Location:
    """Return the folder itself or, for a root of runs, its latest good run."""
    pointer = folder / LATEST
    # On HDFS the old pointer goes just before the new one is moved in.
    latest = pointer.read_json() or pointer.draft.read_json() or pointer.read_json()
    return folder / latest["run"] if isinstance(latest, dict) and "run" in latest else folder
