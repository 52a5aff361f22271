"""A model's folder, as files: whether it is whole, its tables, and a copy of it."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from ldaspark.errors import InputError, suggestion
from ldaspark.storage.location import Location, open_parquet
from ldaspark.storage.manifest import FORMAT_VERSION, MANIFEST, Manifest, manifest_of

Value = TypeVar("Value")

# What loading reads. The larger tables have Parquet's own checksums, page by page.
CHECKED = {"vocabulary", "topics", "word_topic_counts", "embedding", "classifier"}
CHECKED |= {"priors.json", "text_rules.json"}


def open_model(folder: Location) -> Manifest:
    """Return the manifest of a folder, which must hold a complete model."""
    manifest = manifest_of(folder)
    if not manifest and not folder.exists():
        raise InputError(f"There is no model at {folder}. Check the path.")
    if not manifest:
        raise InputError(
            f"{folder} is not a complete model: it has no {MANIFEST} by ldaspark."
            " If its training was interrupted, run that command again."
        )
    if manifest["ldaspark"] != "model":
        raise InputError(f"{folder} holds {manifest['ldaspark']}, not a model. Check the path.")
    with reading(folder / MANIFEST):
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has format version {manifest['format_version']}, and this release reads"
                f" up to {FORMAT_VERSION}. Upgrade ldaspark."
            )
    return manifest


def damaged(file: Location, how: str) -> InputError:
    return InputError(f"The model is damaged: {file} {how}. Restore or retrain it.")


@contextmanager
def reading(file: Location) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise damaged(file, "is missing") from None
    except (OSError, LookupError, TypeError, ValueError, pa.ArrowException) as error:
        if getattr(error, "errno", None):
            raise
        raise damaged(file, f"cannot be read ({str(error).strip()[:200]})") from None


def files_of(folder: Location, name: str) -> dict[str, bytes]:
    """Return the bytes of a table's files, or of a JSON file, by their paths in the folder."""
    with reading(folder / name):
        is_json = name.endswith(".json")
        paths = (
            [name] if is_json else [f"{name}/{part}" for part in (folder / name).parquet_names()]
        )
        return {path: (folder / path).read() for path in paths}


def checksums(folder: Location) -> dict[str, str]:
    """Return a checksum for each of the folder's files that loading reads."""
    names = [name for name in folder.names() if name in CHECKED]
    return {
        path: xxh3_64_hexdigest(data)
        for name in names
        for path, data in files_of(folder, name).items()
    }


def verified(folder: Location, manifest: Manifest, name: str) -> list[bytes]:
    """Read a table's files, or a JSON file, and check them against the manifest. Format 1 has no sums."""
    files = files_of(folder, name)
    recorded = {
        p: s for p, s in manifest.get("checksums", {}).items() if p.partition("/")[0] == name
    }
    for path in sorted(files.keys() | recorded.keys()) if recorded else ():
        if path not in files or path not in recorded:
            raise damaged(
                folder / path, "is missing" if path in recorded else "is not its own file"
            )
        if xxh3_64_hexdigest(files[path]) != recorded[path]:
            raise damaged(folder / path, "has changed since it was written")
    return list(files.values())


def read_topics(folder: Location, manifest: Manifest) -> pa.Table:
    return part(folder, manifest, "topics", lambda table: in_order_of(table, "position"))


def part(folder: Location, manifest: Manifest, name: str, convert: Callable[[Any], Value]) -> Value:
    contents = verified(folder, manifest, name)
    with reading(folder / name):
        if name.endswith(".json"):
            return convert(json.loads(contents[0]))
        table = pa.concat_tables(
            open_parquet(pa.BufferReader(data)).read(use_threads=False) for data in contents
        )
        table.validate(full=True)
        return convert(table)


def in_order_of(table: pa.Table, column: str) -> pa.Table:
    table = table.sort_by(column)
    if not np.array_equal(table[column].to_numpy(), np.arange(len(table))):
        raise ValueError(f"a {column} is missing or comes twice")
    return table


def table(folder: Location, manifest: Manifest, name: str) -> Location:
    names = [each for each in manifest.get("tables", []) if not each.endswith(".json")]
    if name not in names:
        raise InputError(
            f"The model has no table {name!r}.{suggestion(name, names)} It has {', '.join(names)}."
        )
    return folder / name


def copy(source: Location, target: Location) -> None:
    if source.is_folder():
        for name in source.names():
            if not name.startswith("."):
                copy(source / name, target / name)
    else:
        target.write(source.read())
