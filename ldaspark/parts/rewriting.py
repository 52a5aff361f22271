"""Writing a finished table again, with a change to its rows."""

from collections.abc import Callable

import pyarrow as pa

from ldaspark.execution.backend import Backend, write_now
from ldaspark.execution.file_sources import stored_table
from ldaspark.parts.part import TablePart
from ldaspark.storage.location import Location
from ldaspark.storage.part_files import Rows


def rewrite(
    backend: Backend,
    part: TablePart,
    folder: Location,
    staged: Location,
    change: Callable[[pa.Table], pa.Table],
    partition: str | None = None,
) -> None:
    """Stage a table of an output, or one partition of it, with its rows changed."""
    path = path_of(part, partition)
    if not part.is_large:
        (staged / path).write_table(change((folder / path).read_table()))
        return
    stored = stored_table(backend, folder / path)
    names = stored.schema.names
    rows = stored.read(stored.schema).map(lambda table: Rows(path, change(table.select(names))))
    write_now(backend, rows, staged, {path: stored.schema})


def path_of(part: TablePart, partition: str | None) -> str:
    return f"{part.name}/{partition}" if partition else part.name


def is_stored(
    part: TablePart, folder: Location, tables: list[str], partition: str | None = None
) -> bool:
    """Tell whether an output has a table, which its owner may have removed."""
    return part.name in tables and bool((folder / path_of(part, partition)).names())
