"""Eight bytes of an array as one number, which lets a kernel go through text with few branches.

The first byte is the lowest, as on every CPU that numba supports. Nothing checks the array's end.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

OCTET = 8  # bytes


def _address(context: Any, builder: ir.IRBuilder, called: Any, values: Any) -> ir.Value:
    data = context.make_array(called.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(64).as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def octet(context: Any, data: Any, at: Any) -> Any:
    """Return `data[at : at + 8]` as a signed number."""

    def generate(context: Any, builder: ir.IRBuilder, called: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, called, values), align=1)

    return types.int64(data, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def put_octet(context: Any, data: Any, at: Any, value: Any) -> Any:
    """Write a number to `data[at : at + 8]`."""

    def generate(context: Any, builder: ir.IRBuilder, called: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, called, values), align=1)
        return context.get_dummy_value()

    return types.none(data, types.int64, types.int64), generate
