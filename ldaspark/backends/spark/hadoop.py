"""Locations on any file system that Hadoop knows, reached through the driver's JVM."""

import errno
import io
import os
import re
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self

import pyarrow as pa
from py4j.java_gateway import JavaClass, JavaObject
from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkContext
from pyspark.sql import SparkSession

from ldaspark.backends.spark.session import is_ours
from ldaspark.storage.location import (
    FOLDER_MARKER,
    LocalLocation,
    Location,
    local_path,
    path_text,
    scheme_of,
)
from ldaspark.storage.retries import Result, retried

_SMALL = 1 << 20  # bytes; py4j sends them as base64 text, so more go through a temporary file
_OBJECT_STORES = "s3", "s3a", "s3n", "gs", "oss", "cos"  # where a file appears whole
_REFUSAL = re.compile(r'", 40[13], ')  # as Azure's connector writes a status
_ERRORS = {
    "FileNotFoundException": errno.ENOENT,
    "ParentNotDirectoryException": errno.ENOTDIR,
    "AccessControlException": errno.EACCES,
    "AccessDeniedException": errno.EACCES,
    "UnknownStoreException": errno.ENOENT,
    "DSQuotaExceededException": errno.EDQUOT,
}


def locate(spark: SparkSession, path: str | os.PathLike[str]) -> Location:
    """Return a path's location. One with no scheme is on the session's default file system."""
    path = path_text(path)
    jvm = spark._jvm
    assert jvm is not None
    # Asking for a session's own settings starts Spark SQL, which takes seconds. Ours has none.
    conf = (
        spark.sparkContext._jsc.hadoopConfiguration()
        if is_ours(spark)
        else spark._jsparkSession.sessionState().newHadoopConf()
    )
    is_local = scheme_of(path) == "file" or (
        not scheme_of(path) and scheme_of(conf.get("fs.defaultFS", "file:/")) == "file"
    )
    if is_local:
        return LocalLocation(str(local_path(path)))
    make = jvm.org.apache.hadoop.fs.Path
    system = make(path).getFileSystem(conf)
    return HadoopLocation(system, make, system.makeQualified(make(path)).toString())


def literal(where: Location) -> str:
    """Return a location's address for Spark's readers, which would take [, { and * as a pattern."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", where.uri.rstrip("/"))


def temporary(folder: Location) -> Location:
    """Return the same location, whose folder is deleted once the returned object is dropped."""
    held = folder.parent / folder.name
    weakref.finalize(held, _remove, folder)
    return held


def _remove(folder: Location) -> None:
    with suppress(OSError, Py4JError):  # Spark has stopped
        folder.delete()


class _Stream(io.RawIOBase):
    def __init__(self, stream: JavaObject) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        # Commons IO, which Spark ships, because Java 8's streams cannot return a byte array.
        commons = SparkContext._jvm.org.apache.commons.io  # type: ignore[union-attr]
        return bytes(
            commons.IOUtils.toByteArray(commons.input.BoundedInputStream(self._stream, size))
        )

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._stream.close()


class HadoopLocation(Location):
    def __init__(self, system: JavaObject, make_path: JavaClass, uri: str) -> None:
        self._system = system
        self._make_path = make_path
        self._uri = uri
        self._path = make_path(uri)

    @property
    def uri(self) -> str:
        return self._uri

    def __truediv__(self, name: str) -> Self:
        return type(self)(self._system, self._make_path, f"{self._uri.rstrip('/')}/{name}")

    @property
    def parent(self) -> Self:
        return type(self)(
            self._system, self._make_path, (self._path.getParent() or self._path).toString()
        )

    def exists(self) -> bool:
        return self._status() is not None

    def is_folder(self) -> bool:
        return bool((status := self._status()) and status.isDirectory())

    def is_file(self) -> bool:
        return bool((status := self._status()) and status.isFile())

    def size(self) -> int:
        return int(self._status().getLen())

    def names(self) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            return self._names_of(self._request(self._system.listStatus))
        return []

    def names_starting(self, *starts: str) -> list[str]:
        """Filter in the JVM, since each name that crosses to Python costs three calls."""
        hadoop = SparkContext._jvm.org.apache.hadoop.fs  # type: ignore[union-attr]
        wanted = hadoop.GlobFilter(f"{{{','.join(starts)}}}*")
        with suppress(FileNotFoundError, NotADirectoryError):
            return self._names_of(self._request(lambda path: self._system.listStatus(path, wanted)))
        return []

    def _names_of(self, statuses: JavaObject) -> list[str]:
        """Return the names in a listing, leaving out a plain file, which Hadoop lists as itself.

        Azure's connector lists a folder twice, as its marker and as a prefix, so each comes once.
        """
        paths = [status.getPath() for status in statuses]
        names = (path.getName() for path in paths if len(paths) > 1 or not path.equals(self._path))
        return sorted({name for name in names if not name.endswith(FOLDER_MARKER)})

    def open_stream(self) -> pa.NativeFile:
        return pa.PythonFile(_Stream(self._request(self._system.open)), "r")

    def read(self) -> bytes:
        def read_small(path: JavaObject) -> bytes:
            with _Stream(self._system.open(path)) as stream:
                return bytes(stream.read() or b"")

        def read_large(path: JavaObject) -> bytes:
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder, "copy")
                self._system.copyToLocalFile(
                    False, path, self._make_path(LocalLocation(copy).uri), True
                )
                return copy.read_bytes()

        return self._request(read_small if self.name.endswith((".json", ".pulse")) else read_large)

    def end(self, size: int) -> bytes:
        def read_end(path: JavaObject) -> bytes:
            opened = self._system.open(path)
            with _Stream(opened) as stream:
                opened.seek(max(self.size() - size, 0))
                return bytes(stream.read() or b"")

        return self._request(read_end)

    def write(self, data: bytes) -> None:
        def write_small(path: JavaObject) -> None:
            with closing(self._system.create(path, True)) as stream:
                stream.write(data)

        def write_large(path: JavaObject) -> None:
            with tempfile.TemporaryDirectory() as folder:
                copy = LocalLocation(folder) / "copy"
                copy.write(data)
                self._system.copyFromLocalFile(False, True, self._make_path(copy.uri), path)

        self._request(write_small if len(data) <= _SMALL else write_large)

    def replace(self, data: bytes) -> None:
        if scheme_of(self._uri) in _OBJECT_STORES:
            self.write(data)
        else:
            self.draft.write(data)
            self.draft.move_to(self)

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            if not self._request(lambda path: self._system.delete(path, True)) and self.exists():
                raise OSError(f"Cannot delete {self}")

    def prune(self) -> None:
        with suppress(OSError), self._as_os_errors():
            self._system.delete(self._path, False)

    def move_to(self, target: Self) -> None:
        target.parent._request(self._system.mkdirs)
        target.delete()
        self.rename(target)

    def rename(self, target: Self) -> None:
        with self._as_os_errors():
            if not self._system.rename(self._path, target._path):
                raise OSError(f"Cannot move {self} to {target}")

    def _status(self) -> JavaObject:
        with suppress(FileNotFoundError, NotADirectoryError):
            return self._request(self._system.getFileStatus)
        return None

    def _request(self, operation: Callable[[JavaObject], Result]) -> Result:
        """Apply an operation that is safe to repeat to this location's Hadoop path."""
        return retried(self._uri, partial(self._as_os_errors()(operation), self._path))

    @contextmanager
    def _as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except Py4JJavaError as error:
            kind = error.java_exception.getClass().getSimpleName()
            message = str(error.java_exception.getMessage() or kind).strip().splitlines()[0]
            if _REFUSAL.search(message):
                kind = "AccessDeniedException"
            if kind in _ERRORS:
                raise OSError(_ERRORS[kind], message, self._uri) from error
            raise OSError(f"{self._uri}: {message[:300]}") from error
