"""Spark SQL's types as Arrow's, and back. `storage/spark_types.py` says how the special ones travel."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, types
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_type

# The short names that Java, and so a session's time zone, accepts and Arrow does not.
_SHORT_ZONES = {
    "ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka", "CAT": "Africa/Harare", "CNT": "America/St_Johns",
    "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
    "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland",
    "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
    "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
    "EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
    "Z": "UTC", "UT": "UTC", "GMT": "UTC", "Etc/UTC": "UTC",
}  # fmt: skip
_OFFSET = re.compile(r"(?:GMT|UTC|UT)?([+-])(\d\d?)(?::?(\d\d?))?(?::?\d\d)?")
_MONTHS = "interval month"


def arrow_zone(zone: str) -> str:
    """Return a session's time zone as Arrow spells it: +08:00 for GMT+8."""
    if offset := _OFFSET.fullmatch(zone):
        return f"{offset[1]}{int(offset[2]):02d}:{int(offset[3] or 0):02d}"
    return _SHORT_ZONES.get(zone, zone)


def wire_type(kind: types.DataType) -> pa.DataType:
    """Return the Arrow type in which the JVM sends and takes a type that `carried_type` gave."""
    takes_a_zone = "timezone" in inspect.signature(to_arrow_type).parameters  # from Spark 4.2
    options: dict[str, Any] = {"timezone": "UTC"} if takes_a_zone else {}
    return _nullable(to_arrow_type(kind, **options))


def stored_type(wire: pa.DataType) -> pa.DataType:
    """Return the type that Spark's own Parquet files have for it."""

    def stored(leaf: pa.DataType) -> pa.DataType:
        if pa.types.is_time(leaf):
            return pa.time64("us")
        return pa.int64() if pa.types.is_duration(leaf) else leaf

    return _nullable(wire, stored)


def _nullable(
    kind: pa.DataType, convert: Callable[[pa.DataType], pa.DataType] = lambda leaf: leaf
) -> pa.DataType:
    """Let everything inside a type be null, and convert the types of its leaves."""
    if pa.types.is_struct(kind):
        return pa.struct(
            field.with_type(_nullable(field.type, convert)).with_nullable(True) for field in kind
        )
    if pa.types.is_map(kind):
        return pa.map_(_nullable(kind.key_type, convert), _nullable(kind.item_type, convert))
    if pa.types.is_list(kind):
        return pa.list_(_nullable(kind.value_type, convert))
    return convert(kind)


def carried_type(kind: types.DataType) -> types.DataType:
    """Return the type of `carried(column, kind)`. Whatever is inside it may be null."""
    if isinstance(kind, types.StructType):
        return types.StructType(
            [types.StructField(field.name, carried_type(field.dataType)) for field in kind]
        )
    if isinstance(kind, types.MapType):
        return types.MapType(carried_type(kind.keyType), carried_type(kind.valueType))
    if isinstance(kind, types.ArrayType):
        return types.ArrayType(carried_type(kind.elementType))
    if isinstance(kind, types.YearMonthIntervalType):
        return types.IntegerType()
    if _is_shape(kind):
        return types.BinaryType()
    is_text = isinstance(kind, types.CharType | types.VarcharType)
    return types.StringType() if is_text or _travels_as_text(kind) else kind


def carried(column: Column, kind: types.DataType) -> Column:
    """Convert the values that Arrow cannot carry between the JVM and Python."""

    def convert(value: Column, leaf: types.DataType) -> Column:
        if isinstance(leaf, types.YearMonthIntervalType):
            return value.cast(_MONTHS).cast("int")
        return sql.call_function("st_asbinary", value) if _is_shape(leaf) else value.cast("string")

    return _converted(column, kind, convert)


def restored(column: Column, kind: types.DataType) -> Column:
    """Undo `carried`."""

    def convert(value: Column, leaf: Any) -> Column:
        if isinstance(leaf, types.NullType):
            return sql.lit(None)
        if isinstance(leaf, types.YearMonthIntervalType):
            value = value.cast(_MONTHS)
        if _is_shape(leaf):
            shape = sql.call_function(f"st_{leaf.typeName()[:4]}fromwkb", value)
            return sql.call_function("st_setsrid", shape, sql.lit(leaf.srid))
        return value.cast(leaf.simpleString())

    return _converted(column, kind, convert)


def _converted(
    column: Column, kind: types.DataType, convert: Callable[[Column, Any], Column]
) -> Column:
    """Apply `convert` to each value that needs it, however deep it lies in the column."""
    if not _needs_converting(kind):
        return column
    if isinstance(kind, types.StructType):
        fields = [
            _converted(column[field.name], field.dataType, convert).alias(field.name)
            for field in kind
        ]
        return sql.when(column.isNotNull(), sql.struct(*fields))
    if isinstance(kind, types.MapType):
        keys = _converted(sql.map_keys(column), types.ArrayType(kind.keyType), convert)
        values = _converted(sql.map_values(column), types.ArrayType(kind.valueType), convert)
        return sql.map_from_arrays(keys, values)
    if isinstance(kind, types.ArrayType):
        return sql.transform(column, lambda item: _converted(item, kind.elementType, convert))
    return convert(column, kind)


def _needs_converting(kind: types.DataType) -> bool:
    if isinstance(kind, types.StructType):
        return any(_needs_converting(field.dataType) for field in kind)
    if isinstance(kind, types.MapType):
        return _needs_converting(kind.keyType) or _needs_converting(kind.valueType)
    if isinstance(kind, types.ArrayType):
        return _needs_converting(kind.elementType)
    return (
        isinstance(kind, types.YearMonthIntervalType) or _is_shape(kind) or _travels_as_text(kind)
    )


def _travels_as_text(kind: types.DataType) -> bool:
    return type(kind).__name__ in ("NullType", "CalendarIntervalType")


def _is_shape(kind: types.DataType) -> bool:
    """Tell a geometry or a geography that has one coordinate system for the whole column."""
    return getattr(kind, "srid", -1) >= 0
