"""A task's share of some tables, written by Python itself."""

import gzip
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from ldaspark.storage.location import DirectLocation
from ldaspark.storage.spark_types import with_footer

Item = TypeVar("Item")

LINES = pa.schema({"line": pa.string()})  # a text file, which a single task writes
_MIN_ROW_GROUP_BYTES = 1 << 22


class Rows(NamedTuple):
    """Rows that are bound for a table, named by its path in the output."""

    name: str
    table: pa.Table


def write_part(
    folder: DirectLocation,
    schemas: Mapping[str, pa.Schema],
    number: int,
    items: Iterable[Rows | Item],
) -> Iterator[Item]:
    """Write the `Rows` among the items, and pass on the others. A repeated task replaces its files."""
    with ExitStack() as stack:
        writers = {}

        def writer(name: str) -> Callable[[pa.Table], object]:
            if name not in writers:
                writers[name] = _open(folder, name, schemas[name], number, stack)
            return writers[name]

        for name in schemas if number == 0 else ():  # a table with no rows still has its columns
            writer(name)
        for item in items:
            if not isinstance(item, Rows):
                yield item
            elif len(item.table):
                writer(item.name)(item.table)


def _open(
    folder: DirectLocation, name: str, schema: pa.Schema, number: int, stack: ExitStack
) -> Callable[[pa.Table], object]:
    if schema == LINES:
        raw = stack.enter_context((folder / name).writing())
        text = (
            stack.enter_context(gzip.GzipFile("", "wb", 6, raw, mtime=0))
            if name.endswith(".gz")
            else raw
        )
        return lambda table: text.write("\n".join([*table["line"].to_pylist(), ""]).encode())
    table = folder / name
    if number == 0:
        (table / "_SUCCESS").write(b"")
    file = stack.enter_context((table / f"part-{number:05d}.parquet").writing())
    # Building a dictionary of weights, or of a shard's bytes, takes longer than writing them.
    repeating = [field.name for field in schema if field.type in (pa.string(), pa.int32())]
    # No reader skips pages by the least and greatest value of a list, and finding them takes time.
    flat = [
        field.name
        for field in schema
        if not pa.types.is_nested(field.type) and field.type != pa.binary()
    ]
    schema = with_footer(schema)
    writer = pq.ParquetWriter(
        file,
        schema,
        use_dictionary=repeating,
        write_statistics=flat,
        write_batch_size=1 << 15,
        write_page_checksum=True,
        store_schema=bool(schema.metadata),
    )
    stack.enter_context(writer)
    return stack.enter_context(_in_row_groups(writer))


@contextmanager
def _in_row_groups(writer: pq.ParquetWriter) -> Iterator[Callable[[pa.Table], None]]:
    """Gather small tables, since each one that is written becomes a row group."""
    held: list[pa.Table] = []
    size = 0

    def flush() -> None:
        nonlocal size
        if held:
            writer.write_table(pa.concat_tables(held))
        held.clear()
        size = 0

    def write(table: pa.Table) -> None:
        nonlocal size
        held.append(table)
        size += table.nbytes
        if size >= _MIN_ROW_GROUP_BYTES:
            flush()

    yield write
    flush()
