"""Taking some documents out of an output table. Any table with a `doc_id` column is covered."""

import pyarrow as pa
import pyarrow.compute as pc

from ldaspark.corpus import hashes

_ID_COLUMNS = "doc_id", "example_ids", "doc_ids"


def id_columns(schema: pa.Schema) -> list[str]:
    return (
        ["doc_id"]
        if "doc_id" in schema.names
        else [name for name in _ID_COLUMNS if name in schema.names]
    )


def found_in(ids: pa.Array, table: pa.Table) -> list[str]:
    """Return the id of each row, and of each item of a list of ids, that is among these."""
    found = []
    for name in id_columns(table.schema):
        column = table[name].combine_chunks()
        texts = _texts(column if name == "doc_id" else column.flatten())
        found += texts.filter(pc.is_in(texts, ids)).to_pylist()
    return found


def without(ids: pa.Array, table: pa.Table) -> pa.Table:
    """Drop these documents' rows or, in `emerging/`, their items of the lists."""
    if "doc_id" in table.column_names:
        return table.filter(_is_kept(ids, table["doc_id"].combine_chunks()))
    rows = table.to_pylist()
    for row in rows:
        for name, beside in [("example_ids", ["examples"]), ("doc_ids", [])]:
            if name in row:
                values = pa.array(row[name], table[name].type.value_type)
                kept = _is_kept(ids, values).to_pylist()
                for each in [name, *beside]:
                    row[each] = [item for item, keep in zip(row[each], kept, strict=False) if keep]
    return pa.Table.from_pylist(rows, table.schema)


def _is_kept(ids: pa.Array, values: pa.Array) -> pa.Array:
    return pc.invert(pc.is_in(_texts(values), ids))


def _texts(values: pa.Array) -> pa.Array:
    return pa.array(hashes.as_texts(values), pa.string())
