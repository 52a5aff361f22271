"""Places on any file system that Hadoop knows, reached through the driver's JVM."""

import errno
import io
import os
import re
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.sql import SparkSession

from ldaspark.spark.session import Deferred
from ldaspark.storage.place import LocalPlace, Place, local_path, path_text, scheme_of

_SMALL = 1 << 20  # bytes; py4j sends them as base64 text, so more go through a temporary file
_OBJECT_STORES = "s3", "s3a", "s3n", "gs", "oss", "cos"  # where a file appears whole
_ERRORS = {
    "FileNotFoundException": errno.ENOENT,
    "ParentNotDirectoryException": errno.ENOTDIR,
    "AccessControlException": errno.EACCES,
    "AccessDeniedException": errno.EACCES,
    "DSQuotaExceededException": errno.EDQUOT,
}


def place(spark: SparkSession, path: str | os.PathLike[str]) -> Place:
    """A path with no scheme is on the session's default file system, as it is for Spark."""
    path, jvm = path_text(path), spark._jvm
    assert jvm is not None
    # Asking for a session's own settings starts Spark SQL, which takes seconds. Ours has none.
    conf = (
        spark.sparkContext._jsc.hadoopConfiguration()
        if isinstance(spark, Deferred)
        else spark._jsparkSession.sessionState().newHadoopConf()
    )
    is_local = scheme_of(path) == "file" or (
        not scheme_of(path) and scheme_of(conf.get("fs.defaultFS", "file:/")) == "file"
    )
    if is_local:
        return LocalPlace(str(local_path(path)))
    make = jvm.org.apache.hadoop.fs.Path
    system = make(path).getFileSystem(conf)
    return HadoopPlace(system, make, system.makeQualified(make(path)).toString())


def literal(where: Place) -> str:
    """Its address for Spark's readers, which would take [, { and * as a pattern."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", where.uri.rstrip("/"))


def temporary(folder: Place) -> Place:
    """The same place, whose folder lasts as long as the returned object."""
    held = folder.parent / folder.name
    weakref.finalize(held, _remove, folder)
    return held


def _remove(folder: Place) -> None:
    with suppress(OSError, Py4JError):  # Spark has stopped
        folder.delete()


class _Stream(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        return bytes(self._stream.readNBytes(size) if size >= 0 else self._stream.readAllBytes())

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._stream.close()


class HadoopPlace(Place):
    def __init__(self, system: Any, make_path: Any, uri: str) -> None:
        self._system, self._make_path, self._uri = system, make_path, uri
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

    def size(self) -> int:
        return int(self._status().getLen())

    def names(self) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError), self._as_os_errors():
            paths = [status.getPath() for status in self._system.listStatus(self._path)]
            return sorted(
                path.getName() for path in paths if len(paths) > 1 or not path.equals(self._path)
            )
        return []

    def opening(self) -> io.RawIOBase:
        """A stream for reading a little."""
        with self._as_os_errors():
            return _Stream(self._system.open(self._path))

    def read(self) -> bytes:
        if self.name.endswith((".json", ".pulse")):
            with self._as_os_errors(), self.opening() as stream:
                return bytes(stream.read() or b"")
        with self._as_os_errors(), tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "copy")
            self._system.copyToLocalFile(False, self._path, self._make_path(f"file:{copy}"), True)
            return copy.read_bytes()

    def write(self, data: bytes) -> None:
        with self._as_os_errors():
            if len(data) <= _SMALL:
                stream = self._system.create(self._path, True)
                try:
                    stream.write(data)
                finally:
                    stream.close()
                return
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder, "copy")
                copy.write_bytes(data)
                self._system.copyFromLocalFile(
                    False, True, self._make_path(f"file:{copy}"), self._path
                )

    def replace(self, data: bytes) -> None:
        if scheme_of(self._uri) in _OBJECT_STORES:
            self.write(data)
        else:
            draft = self.parent / f".{self.name}.draft"
            draft.write(data)
            draft.move_to(self)

    def delete(self) -> None:
        with suppress(FileNotFoundError), self._as_os_errors():
            if not self._system.delete(self._path, True) and self.exists():
                raise OSError(f"Cannot delete {self}")

    def prune(self) -> None:
        with suppress(OSError), self._as_os_errors():
            self._system.delete(self._path, False)

    def move_to(self, target: Self) -> None:
        with self._as_os_errors():
            self._system.mkdirs(target._path.getParent())
        target.delete()
        self.rename(target)

    def rename(self, target: Self) -> None:
        with self._as_os_errors():
            if not self._system.rename(self._path, target._path):
                raise OSError(f"Cannot move {self} to {target}")

    def _status(self) -> Any:
        with suppress(FileNotFoundError, NotADirectoryError), self._as_os_errors():
            return self._system.getFileStatus(self._path)
        return None

    @contextmanager
    def _as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except Py4JJavaError as error:
            kind = error.java_exception.getClass().getSimpleName()
            message = str(error.java_exception.getMessage() or kind).strip().splitlines()[0]
            if kind in _ERRORS:
                raise OSError(_ERRORS[kind], message, self._uri) from error
            raise OSError(f"{self._uri}: {message[:300]}") from error
