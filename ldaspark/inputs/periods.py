"""pandas' periods, which Arrow and Parquet hold as bare numbers, as the times at which they start."""

import json

import pyarrow as pa

_NAME = "pandas.period"
_FREQUENCY = b"period"


def _frequency(field: pa.Field) -> str | None:
    """Return a period column's frequency. Its type is known to Arrow only if pandas has said so."""
    metadata = field.metadata or {}
    if getattr(field.type, "extension_name", None) == _NAME:
        return str(field.type.freq)
    if metadata.get(b"ARROW:extension:name") == _NAME.encode():
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return bytes(metadata.get(_FREQUENCY, b"")).decode() or None


def fields_in(schema: pa.Schema) -> list[pa.Field]:
    """Return the columns of periods, as bare numbers that are marked with their frequency."""
    return [
        pa.field(field.name, pa.int64(), metadata={_FREQUENCY: frequency})
        for field in schema
        if (frequency := _frequency(field))
    ]


def as_start(field: pa.Field) -> pa.Field:
    return pa.field(field.name, pa.timestamp("us")) if _frequency(field) else field


def as_starts(table: pa.Table) -> pa.Table:
    for number, field in enumerate(table.schema):
        if frequency := _frequency(field):
            import pandas as pd

            ordinals = table.column(number).cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
            starts = pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(frequency)).to_timestamp()
            table = table.set_column(
                number, as_start(field), pa.array(starts).cast("timestamp[us]", safe=False)
            )
    return table
