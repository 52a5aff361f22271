"""Locations on the object stores that pyarrow reaches with no JVM."""

import io
import os
import posixpath
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Self

import pyarrow as pa
from pyarrow import fs
from wcmatch import glob

from ldaspark.errors import InputError
from ldaspark.storage.location import (
    FOLDER_MARKER,
    GLOB_FLAGS,
    DirectLocation,
    LocalLocation,
    is_hidden,
    local_path,
    scheme_of,
)
from ldaspark.storage.retries import Result, retried

SCHEMES = {"s3": "s3", "s3a": "s3", "gs": "gs", "abfs": "abfs", "abfss": "abfss"}
_BUFFERED_BYTES = 16 << 20  # of a file that is being written; the rest waits on the local disk


def direct_location(path: str | os.PathLike[str]) -> DirectLocation:
    """Return the place of a path on this machine, or on an object store."""
    if (local := local_path(path)) is not None:
        return LocalLocation(local)
    uri = os.fspath(path).rstrip("/")
    scheme = str(scheme_of(path))
    if scheme not in SCHEMES:
        raise InputError(f"Only Spark can open {uri}. Pass a classic SparkSession.")
    bucket, _, key = uri.partition(":")[2].lstrip("/").partition("/")
    try:
        system, root = retried(
            uri, partial(fs.FileSystem.from_uri, f"{SCHEMES[scheme]}://{bucket}")
        )
    except (FileNotFoundError, PermissionError, pa.ArrowException) as error:
        raise InputError(f"Cannot open {uri} ({error}). Check it and your credentials.") from None
    return CloudLocation(system, posixpath.join(root, key).rstrip("/"), uri)


class _RemoteFile(io.RawIOBase):
    """A file whose reads are retried, so that no parser takes a failed one for damage."""

    def __init__(self, file: pa.NativeFile, uri: str) -> None:
        self._file = file
        self._uri = uri

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        return int(self._file.seek(offset, whence))

    def read(self, size: int = -1, /) -> bytes:
        start = self._file.tell()
        left = self._file.size() - start
        wanted = left if size < 0 else min(size, left)
        data = retried(self._uri, partial(self._file.read_at, wanted, start))
        self._file.seek(start + len(data))
        return bytes(data)


class CloudLocation(DirectLocation):
    """A location on an object store, where a folder is only the common start of some keys."""

    def __init__(self, system: fs.FileSystem, path: str, uri: str) -> None:
        self._system = system
        self._path = path
        self._uri = uri

    @property
    def uri(self) -> str:
        return self._uri

    def __truediv__(self, name: str) -> Self:
        return type(self)(self._system, f"{self._path}/{name}", f"{self._uri}/{name}")

    @property
    def parent(self) -> Self:
        return type(self)(self._system, self._path.rpartition("/")[0], self._uri.rpartition("/")[0])

    def exists(self) -> bool:
        return bool(self._request(self._system.get_file_info).type != fs.FileType.NotFound)

    def is_folder(self) -> bool:
        return bool(self._request(self._system.get_file_info).type == fs.FileType.Directory)

    def is_file(self) -> bool:
        return bool(self._request(self._system.get_file_info).is_file)

    def names(self) -> list[str]:
        return sorted({info.base_name for info in self._listed(recursive=False)})

    def size(self) -> int:
        return int(self._request(self._system.get_file_info).size)

    def glob(self, pattern: str) -> dict[str, int]:
        sizes = dict(self._files())
        patterns = [pattern, f"{pattern.rstrip('/')}/**"] if pattern else ["**"]
        matches = glob.globfilter(
            list(sizes), patterns, flags=GLOB_FLAGS | glob.GLOBSTAR | glob.FORCEUNIX
        )
        return {name: sizes[name] for name in matches if not is_hidden(name)}

    def read(self) -> bytes:
        with self.open() as file:
            return bytes(file.read())

    def open(self) -> pa.NativeFile:
        return pa.PythonFile(
            _RemoteFile(self._request(self._system.open_input_file), self._uri), "r"
        )

    def write(self, data: bytes) -> None:
        with self.writing() as stream:
            stream.write(data)

    def replace(self, data: bytes) -> None:
        if self._system.type_name != "abfs":
            self.write(data)
            return
        # pyarrow empties an Azure blob as soon as it opens it, but a copy replaces one whole.
        self.draft.write(data)
        self.draft.move_to(self)

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        """Upload the file only once it is whole, since pyarrow commits any stream that it closes."""

        def upload(path: str) -> None:
            draft.seek(0)
            with self._system.open_output_stream(path, compression=None) as stream:
                shutil.copyfileobj(draft, stream, _BUFFERED_BYTES)

        with tempfile.SpooledTemporaryFile(_BUFFERED_BYTES) as draft:
            yield draft
            try:
                self._request(upload)
            except BaseException:
                if draft.seek(0, os.SEEK_END) > _BUFFERED_BYTES:  # so a part of it may be there
                    with suppress(OSError):
                        self._system.delete_file(self._path)
                raise

    def delete(self) -> None:
        # Google's store empties a folder, and then fails to find a marker that was never written.
        with suppress(FileNotFoundError):
            self._request(self._system.delete_dir if self.is_folder() else self._system.delete_file)

    def prune(self) -> None:
        """Do nothing: pyarrow would remove an empty folder's marker only with all that is under it."""

    def move_to(self, target: Self) -> None:
        """Copy and then delete, since Azure has no move without a hierarchical namespace."""
        if self.is_folder():
            for name, _ in self._files():
                (self / name)._copy_to(target / name)
        else:
            self._copy_to(target)
        self.delete()

    def _copy_to(self, target: Self) -> None:
        self._request(lambda path: self._system.copy_file(path, target._path))

    def _request(self, operation: Callable[[str], Result]) -> Result:
        return retried(self._uri, partial(operation, self._path))

    def _listed(self, recursive: bool) -> list[fs.FileInfo]:
        selector = fs.FileSelector(self._path, allow_not_found=True, recursive=recursive)
        with suppress(NotADirectoryError):
            found = retried(self._uri, partial(self._system.get_file_info, selector))
            return [info for info in found if not info.path.endswith(FOLDER_MARKER)]
        return []

    def _files(self) -> list[tuple[str, int]]:
        files = (info for info in self._listed(recursive=True) if info.is_file)
        return [(info.path[len(self._path) + 1 :], info.size) for info in files]
