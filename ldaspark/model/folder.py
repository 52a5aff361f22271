"""A model's folder, as files: whether it is whole, and what its checked files hold."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from ldaspark.errors import InputError, suggestion
from ldaspark.storage.location import Location, open_parquet
from ldaspark.storage.manifest import (
    MANIFEST,
    JsonObject,
    Manifest,
    ModelManifest,
    manifest_of,
    parse_manifest,
)
from ldaspark.storage.transaction import pending_publication


class ModelFolder(NamedTuple):
    """A complete model. While a committed change is carried out, some of its files are still `staged`."""

    folder: Location
    manifest: ModelManifest
    staged: Location | None = None

    def has(self, name: str) -> bool:
        return name in self.manifest.tables or bool(self._checksums(name))

    def table(self, name: str) -> pa.Table:
        files = (open_parquet(pa.BufferReader(data)) for data in self._verified(name))
        table = pa.concat_tables(file.read(use_threads=False) for file in files)
        table.validate(full=True)
        return table

    def json(self, name: str) -> JsonObject:
        return json.loads(self._verified(name)[0])

    def _checksums(self, name: str) -> dict[str, str]:
        recorded = self.manifest.checksums
        return {path: recorded[path] for path in recorded if path.partition("/")[0] == name}

    def _verified(self, name: str) -> list[bytes]:
        """Read a table's files, or a JSON file, and check them against the manifest. Format 1 has no sums."""
        recorded = self._checksums(name)
        if self.staged and recorded:
            files = {
                path: (self.staged if (self.staged / path).exists() else self.folder) / path
                for path in recorded
            }
        else:
            files = _files_of(self.folder, name)
        for path in sorted(files.keys() ^ recorded.keys()) if recorded else ():
            how = "is missing" if path in recorded else "is not its own file"
            raise damaged(self.folder / path, how)
        contents = {path: file.read() for path, file in files.items()}
        for path, checksum in recorded.items():
            if xxh3_64_hexdigest(contents[path]) != checksum:
                raise damaged(self.folder / path, "has changed since it was written")
        return list(contents.values())


def open_model(folder: Location) -> ModelFolder:
    """Open a folder, which must hold a complete model or be about to."""
    manifest = manifest_of(folder)
    staged = None
    if not manifest and (pending := pending_publication(folder)):
        manifest = parse_manifest(pending[0], folder / MANIFEST)
        staged = pending[1]
    manifest = manifest or manifest_of(folder)  # The change may have ended just now.
    if not manifest and not folder.exists():
        raise InputError(f"There is no model at {folder}. Check the path.")
    if not manifest:
        raise InputError(
            f"{folder} is not a complete model: it has no {MANIFEST} by ldaspark."
            " If its training was interrupted, run that command again."
        )
    if not isinstance(manifest, ModelManifest):
        raise InputError(f"{folder} holds {manifest.ldaspark}, not a model. Check the path.")
    return ModelFolder(folder, manifest, staged)


def being_changed(folder: Location) -> InputError:
    return InputError(
        f"The model at {folder} is being changed, or a change was interrupted. Try again, after"
        " repeating the command that was interrupted, if one was."
    )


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


def _files_of(folder: Location, name: str) -> dict[str, Location]:
    """Return a table's files, or a JSON file, by their paths in the folder."""
    if name.endswith(".json"):
        return {name: folder / name}
    return {f"{name}/{file}": folder / name / file for file in (folder / name).parquet_names()}


def checksums(folder: Location, name: str) -> dict[str, str]:
    return {path: xxh3_64_hexdigest(file.read()) for path, file in _files_of(folder, name).items()}


def in_order_of(table: pa.Table, column: str) -> pa.Table:
    table = table.sort_by(column)
    if not np.array_equal(table[column].to_numpy(), np.arange(len(table))):
        raise ValueError(f"a {column} is missing or comes twice")
    return table


def table(folder: Location, manifest: Manifest, name: str) -> Location:
    names = [each for each in manifest.tables if not each.endswith(".json")]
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
