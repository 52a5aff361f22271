"""Places on any file system that Hadoop knows, reached through the driver's JVM."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pyspark.sql import DataFrame, SparkSession

from ldaspark.errors import InputError
from ldaspark.formats.decoding import decode
from ldaspark.model.folder import LocalPlace, Place, local_path
from ldaspark.spark.session import is_connect


def place(spark: SparkSession, path: str | os.PathLike[str]) -> Place:
    """A path with no scheme is on the session's default file system, as it is for Spark."""
    path = os.path.expanduser(path)
    if not path:
        raise InputError("A path is empty. Is a variable unset?")
    if is_connect(spark):
        if (local := local_path(path)) is None:
            raise InputError(f"Spark Connect gives no access to {path}. Copy it to this machine.")
        return LocalPlace(local)
    jvm: Any = spark._jvm
    make = jvm.org.apache.hadoop.fs.Path
    given = make(path)
    system = given.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
    qualified = system.makeQualified(given)
    if qualified.toUri().getScheme() == "file":
        local_place = LocalPlace(qualified.toUri().getPath())
        _check_locale(spark, [local_place.path])
        return local_place
    return HadoopPlace(system, make, qualified.toString())


def check_visible(spark: SparkSession, folder: Place) -> None:
    """Refuse an input folder in which Spark would pass over files without a word."""
    if isinstance(folder, LocalPlace) and not is_connect(spark):
        _check_locale(spark, folder.path.rglob("*"))


def _check_locale(spark: SparkSession, paths: Iterable[Path]) -> None:
    """In the POSIX locale, which cron gives, a JVM sees only the files with ASCII names."""
    jvm: Any = spark._jvm
    if jvm.System.getProperty("sun.jnu.encoding") in ("ANSI_X3.4-1968", "US-ASCII"):
        for path in paths:
            if not str(path).isascii():
                raise InputError(
                    f"Java cannot see {path} in this locale. Set LC_ALL=C.UTF-8 and run again."
                )


def literal(where: Place) -> str:
    """Its address for Spark's readers, which would take [, { and * as a pattern."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", where.uri)


def read_parquet(spark: SparkSession, table: Place) -> DataFrame:
    return spark.read.parquet(literal(table))


def read_text(spark: SparkSession, path: str, flag: str) -> str:
    """A small file of the user's, in UTF-8."""
    file = place(spark, path)
    if not file.exists() or file.is_folder():
        raise InputError(f"{flag}: there is no file {file}. Check the path.")
    try:
        return decode(file.read(), "utf-8")
    except InputError:
        raise InputError(f"{flag}: {file} is not UTF-8 text. Save it as UTF-8.") from None


class HadoopPlace(Place):
    """Contents pass through a temporary file: py4j would send them as base64 text."""

    def __init__(self, system: Any, make_path: Any, uri: str) -> None:
        self._system, self._make_path, self._uri = system, make_path, uri
        self._path = make_path(uri)

    @property
    def uri(self) -> str:
        return self._uri

    def __truediv__(self, name: str) -> Self:
        return type(self)(self._system, self._make_path, f"{self._uri.rstrip('/')}/{name}")

    def exists(self) -> bool:
        return bool(self._system.exists(self._path))

    def is_folder(self) -> bool:
        return bool(self._system.isDirectory(self._path))

    def names(self) -> list[str]:
        listed = self._system.listStatus(self._path) if self.is_folder() else []
        return sorted(status.getPath().getName() for status in listed)

    def read(self) -> bytes:
        if not self.exists():
            raise FileNotFoundError(self._uri)
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "copy")
            self._system.copyToLocalFile(False, self._path, self._make_path(f"file:{copy}"), True)
            return copy.read_bytes()

    def write(self, data: bytes) -> None:
        """Under another name first, so that a failed write leaves the old file."""
        folder_uri, name = self._uri.rsplit("/", 1)
        draft = type(self)(self._system, self._make_path, f"{folder_uri}/.{name}.draft")
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "copy")
            copy.write_bytes(data)
            self._system.copyFromLocalFile(
                False, True, self._make_path(f"file:{copy}"), draft._path
            )
        draft.move_to(self)

    def delete(self) -> None:
        if self.exists() and not self._system.delete(self._path, True):
            raise OSError(f"Cannot delete {self}")

    def move_to(self, target: Self) -> None:
        self._system.mkdirs(target._path.getParent())
        target.delete()
        if not self._system.rename(self._path, target._path):
            raise OSError(f"Cannot move {self} to {target}")
