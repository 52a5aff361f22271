"""The few file operations that the driver needs, and their form on a local disk."""

import json
import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq


class Place(ABC):
    """A file or a folder, which need not exist."""

    @property
    @abstractmethod
    def uri(self) -> str:
        """Its absolute address, as Hadoop writes it."""

    @abstractmethod
    def __truediv__(self, name: str) -> Self: ...

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def is_folder(self) -> bool: ...

    @abstractmethod
    def names(self) -> list[str]:
        """What a folder holds, sorted; nothing if there is no such folder."""

    @abstractmethod
    def read(self) -> bytes: ...

    @abstractmethod
    def write(self, data: bytes) -> None:
        """Create or replace a file, and the folders above it."""

    @abstractmethod
    def delete(self) -> None:
        """Remove a file or a whole folder, if it is there."""

    @abstractmethod
    def move_to(self, target: Self) -> None:
        """Move one file, replacing the target. It may not be atomic."""

    def __str__(self) -> str:
        return self.uri.removeprefix("file:")

    def read_json(self) -> Any:
        """None for a file that is missing or was cut short."""
        try:
            return json.loads(self.read())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None

    def write_json(self, value: Any) -> None:
        self.write(json.dumps(value, indent=1, allow_nan=False).encode())

    def parquet_files(self) -> Iterator[pq.ParquetFile]:
        parts = [name for name in self.names() if name.endswith(".parquet") and name[0] not in "._"]
        if not parts:
            raise FileNotFoundError(f"{self} holds no Parquet file")
        return (pq.ParquetFile(pa.BufferReader((self / part).read())) for part in parts)

    def read_table(self) -> pa.Table:
        return pa.concat_tables(file.read() for file in self.parquet_files())

    def write_table(self, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink)
        (self / "part-00000.parquet").write(sink.getvalue().to_pybytes())


def local_path(path: str | os.PathLike[str]) -> str | None:
    """The path on this machine, or None for an address on another file system."""
    path = os.fspath(path)
    if path.startswith("file:"):
        return re.sub("^file:(//)?", "", path)
    return None if re.match(r"[A-Za-z][\w+.-]+:/", path) else path


class LocalPlace(Place):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()

    @property
    def uri(self) -> str:
        return f"file:{self.path}"

    def __truediv__(self, name: str) -> Self:
        return type(self)(self.path / name)

    def exists(self) -> bool:
        return self.path.exists()

    def is_folder(self) -> bool:
        return self.path.is_dir()

    def names(self) -> list[str]:
        return sorted(os.listdir(self.path)) if self.path.is_dir() else []

    def read(self) -> bytes:
        return self.path.read_bytes()

    def write(self, data: bytes) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(f".{self.path.name}.draft")
        try:
            draft.write_bytes(data)
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)

    def delete(self) -> None:
        if self.path.is_dir():
            shutil.rmtree(self.path)
        else:
            self.path.unlink(missing_ok=True)

    def move_to(self, target: Self) -> None:
        target.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.replace(target.path)
