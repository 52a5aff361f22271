"""The user's data in the one form that the steps take: rows that can be described and then read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import pyarrow as pa

from ldaspark.execution.dataset import Dataset, Item
from ldaspark.inputs.formats import Opened
from ldaspark.inputs.parsing import Splitting
from ldaspark.settings import InputSettings
from ldaspark.storage.snapshots import Snapshot


class Relation(NamedTuple):
    """Rows whose columns are known. `read` gives some of those columns, and those of ORIGIN."""

    schema: pa.Schema
    read: Callable[[pa.Schema], Dataset[pa.Table]]
    format: str | None = None  # of its files, or `memory`
    size: int = 0  # of its files, in bytes
    snapshot: Snapshot | None = None


class Source(Protocol):
    """Files, a table in memory, a DataFrame or a catalog table. Nothing is read before `open`."""

    def addresses(self) -> list[str]:
        """Return where the data lies, as far as that is known without reading it."""

    def open(self, settings: InputSettings, resumed: Snapshot | None = None) -> Relation:
        """Find the columns, and apply `--where`. If `resumed` is of this table, read that snapshot."""


class RowFilter(Protocol):
    def __call__(
        self,
        tables: Dataset[pa.Table],
        schema: pa.Schema,
        condition: str,
        all_columns: Sequence[str],
    ) -> Dataset[pa.Table]:
        """Keep the rows that meet a Spark SQL condition. `all_columns` are for its error messages."""


class Files(Protocol):
    """The files below one folder, as bytes or as Arrow batches. Sizes are in bytes, by name."""

    def matching(self, pattern: str) -> dict[str, int]:
        """Return the files that a pattern matches, and those in the folders that it matches."""

    def read_columnar(self, sizes: Mapping[str, int], kind: str) -> Relation:
        """Open Parquet or ORC files."""

    def map_bytes(
        self,
        sizes: Mapping[str, int],
        splitting: Splitting,
        step: Callable[[Iterator[Opened]], Iterable[Item]],
    ) -> Dataset[Item]:
        """Apply a function to the bytes of files, in tasks of about equal size."""
