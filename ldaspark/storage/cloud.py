"""Places on the object stores that pyarrow reaches with no JVM."""

import os
from collections.abc import Iterator
from typing import Any, Self

import pyarrow as pa
from pyarrow import fs

from ldaspark.errors import InputError
from ldaspark.storage.place import DirectPlace, LocalPlace, is_hidden, local_path, scheme_of

SCHEMES = {"s3": "s3", "s3a": "s3", "gs": "gs", "abfs": "abfs", "abfss": "abfss"}


def direct_place(path: str | os.PathLike[str]) -> DirectPlace:
    """A path on this machine, or on an object store."""
    if (local := local_path(path)) is not None:
        return LocalPlace(local)
    uri, scheme = os.fspath(path).rstrip("/"), str(scheme_of(path))
    if scheme not in SCHEMES:
        raise InputError(f"Only Spark can open {uri}. Pass a classic SparkSession.")
    bucket, _, key = uri.partition(":")[2].lstrip("/").partition("/")
    try:
        system, root = fs.FileSystem.from_uri(f"{SCHEMES[scheme]}://{bucket}")
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot open {uri} ({error}). Check it and your credentials.") from None
    return CloudPlace(system, f"{root}/{key}".rstrip("/"), uri)


class CloudPlace(DirectPlace):
    """A folder is only the common start of some keys, and a file appears whole."""

    def __init__(self, system: fs.FileSystem, path: str, uri: str) -> None:
        self._system, self._path, self._uri = system, path, uri

    @property
    def uri(self) -> str:
        return self._uri

    def __truediv__(self, name: str) -> Self:
        return type(self)(self._system, f"{self._path}/{name}", f"{self._uri}/{name}")

    @property
    def parent(self) -> Self:
        return type(self)(
            self._system, *(text.rpartition("/")[0] for text in (self._path, self._uri))
        )

    def exists(self) -> bool:
        return bool(self._system.get_file_info(self._path).type != fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return bool(self._system.get_file_info(self._path).type == fs.FileType.Directory)

    def names(self) -> list[str]:
        return sorted(info.base_name for info in self._listed(recursive=False))

    def sizes(self) -> Iterator[tuple[str, int]]:
        return (
            (name, size) for name, size in self._files() if not any(map(is_hidden, name.split("/")))
        )

    def read(self) -> bytes:
        with self.open() as file:
            return bytes(file.read())

    def open(self) -> pa.NativeFile:
        return self._system.open_input_file(self._path)

    def write(self, data: bytes) -> None:
        with self.writing() as stream:
            stream.write(data)

    def writing(self) -> Any:
        return self._system.open_output_stream(self._path, compression=None)

    def delete(self) -> None:
        if self.is_folder():
            self._system.delete_dir(self._path)
        elif self.exists():
            self._system.delete_file(self._path)

    def prune(self) -> None:
        """Nothing: pyarrow would remove an empty folder's marker only with all that is under it."""

    def move_to(self, target: Self) -> None:
        if not self.is_folder():
            self._system.move(self._path, target._path)
            return
        for name, _ in self._files():
            self._system.copy_file((self / name)._path, (target / name)._path)
        self._system.delete_dir(self._path)

    def _listed(self, recursive: bool) -> list[fs.FileInfo]:
        selector = fs.FileSelector(self._path, allow_not_found=True, recursive=recursive)
        return list(self._system.get_file_info(selector))

    def _files(self) -> list[tuple[str, int]]:
        files = (info for info in self._listed(recursive=True) if info.is_file)
        return [(info.path[len(self._path) + 1 :], info.size) for info in files]
