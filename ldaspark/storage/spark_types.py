"""Spark SQL types that Arrow and Parquet lack: intervals, variants, vectors, collations and shapes.

Such a column travels as plain values, with Spark's description of it in its field's metadata.
Spark keeps the same description in the footer of a Parquet file, and reads it back from there.
"""

import json
import re
from typing import Any

import pyarrow as pa

_DESCRIPTION = b"spark_field"
_FOOTER = b"org.apache.spark.sql.parquet.row.metadata"
_TYPE = r'"(?:type|elementType|keyType|valueType)": '
_SPECIAL = re.compile(rf'{_TYPE}"(?:interval|udt|variant|geo|time\(|void)|__COLLATIONS')
_NOT_IN_FILES = re.compile(rf'{_TYPE}"(?:interval|void|geo\w+\(SRID:ANY[^"]*)"')
_NAMES = {
    "bool": "boolean",
    "int8": "byte",
    "int16": "short",
    "int32": "integer",
    "int64": "long",
    "date32[day]": "date",
    **{name: name for name in ("float", "double", "string", "binary")},
}


def marked(field: pa.Field, description: dict[str, Any]) -> pa.Field:
    """Attach Spark's description of a column, if its Arrow type does not say the same."""
    text = json.dumps(description | {"nullable": True})
    return field.with_metadata({_DESCRIPTION: text}) if _SPECIAL.search(text) else field


def description_of(field: pa.Field, in_a_file: bool = False) -> dict[str, Any] | None:
    """Return what `marked` attached. Spark cannot read every type from a file."""
    text = (field.metadata or {}).get(_DESCRIPTION, b"").decode()
    if not text or (in_a_file and _NOT_IN_FILES.search(text)):
        return None
    return dict(json.loads(text))


def from_footer(schema: pa.Schema) -> pa.Schema:
    """Mark the columns of a file that Spark wrote."""
    footer = json.loads((schema.metadata or {}).get(_FOOTER, "{}"))
    described = {each["name"]: each for each in footer.get("fields", ())}
    fields = []
    for field in schema:
        description = described.get(field.name, {})
        kind = _with_instants(field.type, description.get("type"))
        fields.append(marked(pa.field(field.name, kind), description))
    return pa.schema(fields)


def _with_instants(kind: pa.DataType, spark_type: Any) -> pa.DataType:
    """Mark Spark's instants as UTC. It writes them as INT96, which Arrow takes for times with no zone."""
    if spark_type == "timestamp" and pa.types.is_timestamp(kind) and not kind.tz:
        return pa.timestamp(kind.unit, "UTC")
    parts = spark_type if isinstance(spark_type, dict) else {}
    if pa.types.is_struct(kind):
        inner = {each["name"]: each["type"] for each in parts.get("fields", ())}
        return pa.struct(
            field.with_type(_with_instants(field.type, inner.get(field.name))) for field in kind
        )
    if pa.types.is_map(kind):
        keys = _with_instants(kind.key_type, parts.get("keyType"))
        return pa.map_(keys, _with_instants(kind.item_type, parts.get("valueType")))
    if pa.types.is_list(kind):
        return pa.list_(_with_instants(kind.value_type, parts.get("elementType")))
    return kind


def with_footer(schema: pa.Schema) -> pa.Schema:
    """Add the footer from which Spark reads the types of marked columns, if there are any."""
    if not any(description_of(field, in_a_file=True) for field in schema):
        return schema
    return schema.with_metadata({_FOOTER: json.dumps(_spark_type(pa.struct(schema)))})


def _spark_field(field: pa.Field) -> dict[str, Any]:
    description = description_of(field, in_a_file=True)
    if not description:
        return {
            "name": field.name,
            "type": _spark_type(field.type),
            "nullable": True,
            "metadata": {},
        }
    # Collations are listed under the column's name, which a table may have changed.
    collations = description["metadata"].get("__COLLATIONS", {})
    renamed = {
        field.name + path.removeprefix(description["name"]): value
        for path, value in collations.items()
    }
    return description | {
        "name": field.name,
        "metadata": {"__COLLATIONS": renamed} if renamed else {},
    }


def _spark_type(kind: pa.DataType) -> str | dict[str, Any]:
    if pa.types.is_struct(kind):
        return {"type": "struct", "fields": [_spark_field(field) for field in kind]}
    if pa.types.is_map(kind):
        types = {"keyType": _spark_type(kind.key_type), "valueType": _spark_type(kind.item_type)}
        return {"type": "map", **types, "valueContainsNull": True}
    if pa.types.is_list(kind):
        return {"type": "array", "elementType": _spark_type(kind.value_type), "containsNull": True}
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    if pa.types.is_timestamp(kind):
        return "timestamp" if kind.tz else "timestamp_ntz"
    return _NAMES[str(kind)]
