"""Eight bytes of an array as one number, which lets a kernel go through text with few branches.

The first byte is the lowest, as on every CPU that numba supports. Nothing checks the array's end.
"""

from collections.abc import Sequence

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from ldaspark.arrays.intrinsics import Overload

OCTET = 8  # bytes


def _address(
    context: BaseContext, builder: ir.IRBuilder, called: Signature, values: Sequence[ir.Value]
) -> ir.Value:
    data = context.make_array(called.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(64).as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def octet(context: Context, data: types.Type, at: types.Type) -> Overload:
    """Return `data[at : at + 8]` as a signed number."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, called: Signature, values: Sequence[ir.Value]
    ) -> ir.Value:
        return builder.load(_address(context, builder, called, values), align=1)

    return types.int64(data, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def put_octet(context: Context, data: types.Type, at: types.Type, value: types.Type) -> Overload:
    """Write a number to `data[at : at + 8]`."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, called: Signature, values: Sequence[ir.Value]
    ) -> ir.Value:
        builder.store(values[2], _address(context, builder, called, values), align=1)
        return context.get_dummy_value()

    return types.none(data, types.int64, types.int64), generate
