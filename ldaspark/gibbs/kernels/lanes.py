"""Sixteen-lane vector instructions for numba kernels.

The width is fixed rather than the CPU's own. LLVM splits a vector into whatever registers there
are, and each lane does the same IEEE arithmetic everywhere.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import _Intrinsic, intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

from ldaspark.arrays.intrinsics import Overload

WIDTH = 16

Lanes = NDArray[np.float32]  # sixteen values in registers, as a kernel sees them

_I32 = ir.IntType(32)
_I64 = ir.IntType(64)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = ir.Constant(_FLOATS, [0.0] * WIDTH)


class _Lanes(types.Type):  # type: ignore[misc]
    """The numba type of sixteen float32 values in registers."""


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def padded(count: int) -> int:
    """Round a count up to whole vectors."""
    return -(-count // WIDTH) * WIDTH


def aligned_zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    offset = -raw.ctypes.data % 64
    return raw[offset : offset + size].view(dtype)


def _instruction(
    result: types.Type, *parameters: types.Type | None
) -> Callable[[Callable[..., ir.Value]], _Intrinsic]:
    """Declare a function of an IR builder as a numba intrinsic.

    A parameter type of None stands for any array, which arrives as a pointer to its data.
    """

    def declare(emit: Callable[..., ir.Value]) -> _Intrinsic:
        def signature(*given: types.Type) -> Overload:
            kinds = [kind or found for kind, found in zip(parameters, given, strict=True)]
            return result(*kinds), generate

        def generate(
            context: BaseContext,
            builder: ir.IRBuilder,
            called: Signature,
            values: Sequence[ir.Value],
        ) -> ir.Value:
            values = [
                value if kind else context.make_array(found)(context, builder, value).data
                for kind, found, value in zip(parameters, called.args, values, strict=True)
            ]
            return emit(builder, *values) or context.get_dummy_value()

        # numba reads the number of arguments from the typing function's own signature.
        typers: list[Callable[..., Overload]] = [
            lambda context, a: signature(a),
            lambda context, a, b: signature(a, b),
            lambda context, a, b, c: signature(a, b, c),
        ]
        typer = typers[len(parameters) - 1]
        typer.__name__ = emit.__name__
        return intrinsic(typer)

    return declare


def _indices(values: Iterable[int]) -> ir.Constant:
    return ir.Constant(ir.VectorType(_I32, WIDTH), list(values))


def _address(builder: ir.IRBuilder, data: ir.Value, start: ir.Value) -> ir.Value:
    vector = ir.VectorType(data.type.pointee, WIDTH)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _load(builder: ir.IRBuilder, data: ir.Value, start: ir.Value) -> ir.Value:
    return builder.load(_address(builder, data, start), align=1)


def _splat(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
    first = builder.insert_element(empty, value, _I32(0))
    return builder.shuffle_vector(first, empty, _indices([0] * WIDTH))


def _table(builder: ir.IRBuilder, data: ir.Value, start: ir.Value) -> list[ir.Value]:
    """Load the rows of a 16 x 16 table."""
    table = builder.gep(data, [start])
    return [_load(builder, table, _I64(row * WIDTH)) for row in range(WIDTH)]


def _swapped(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, size: int) -> list[ir.Value]:
    """Swap every second block of this size in one vector with the block before it in the other."""
    low = _indices(i - size + WIDTH if i & size else i for i in range(WIDTH))
    high = _indices(i + WIDTH if i & size else i + size for i in range(WIDTH))
    return [builder.shuffle_vector(left, right, order) for order in (low, high)]


def _bits(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), _I64)


@_instruction(_LANES, types.float32)
def splat(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """Put the value in every lane."""
    return _splat(builder, value)


@_instruction(_LANES, None, types.int64)
def load(builder: ir.IRBuilder, data: ir.Value, start: ir.Value) -> ir.Value:
    """Load sixteen float32 or uint16 elements, as floats."""
    values = _load(builder, data, start)
    return values if values.type == _FLOATS else builder.uitofp(values, _FLOATS)


@_instruction(types.none, None, types.int64, _LANES)
def store(builder: ir.IRBuilder, data: ir.Value, start: ir.Value, values: ir.Value) -> None:
    builder.store(values, _address(builder, data, start), align=1)


@_instruction(_LANES, None, None, types.int64)
def gather(builder: ir.IRBuilder, table: ir.Value, keys: ir.Value, start: ir.Value) -> ir.Value:
    """Load `table[keys[start : start + 16]]` one by one, since gather instructions are no faster."""
    values = _ZEROS
    for lane in range(WIDTH):
        key = builder.load(builder.gep(keys, [builder.add(start, _I64(lane))]))
        value = builder.load(builder.gep(table, [builder.zext(key, _I64)]))
        values = builder.insert_element(values, value, _I32(lane))
    return values


@_instruction(_LANES, _LANES, _LANES)
def add(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.fadd(left, right)


@_instruction(_LANES, _LANES, _LANES)
def subtract(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.fsub(left, right)


@_instruction(_LANES, _LANES, _LANES)
def multiply(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.fmul(left, right)


@_instruction(_LANES, _LANES, _LANES)
def maximum(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_instruction(_LANES, _LANES, _LANES)
def divide(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.fdiv(left, right)


@_instruction(types.UniTuple(_LANES, 2), types.uint64, types.int64)
def uniforms(builder: ir.IRBuilder, stream: ir.Value, position: ir.Value) -> ir.Value:
    """Return two vectors of independent numbers in [0, 1), from 16 outputs of SplitMix64."""

    def constant(value: int) -> ir.Value:
        return _splat(builder, _I64(value))

    def fraction(bits: ir.Value) -> ir.Value:
        integers = builder.trunc(builder.and_(bits, constant(0xFFFFFF)), ir.VectorType(_I32, WIDTH))
        return builder.fmul(
            builder.sitofp(integers, _FLOATS), ir.Constant(_FLOATS, [2.0**-24] * WIDTH)
        )

    step = 0x9E3779B97F4A7C15
    first = builder.add(stream, builder.mul(position, _I64(step * WIDTH % 2**64)))
    offsets = ir.Constant(ir.VectorType(_I64, WIDTH), [step * i % 2**64 for i in range(WIDTH)])
    bits = builder.add(_splat(builder, first), offsets)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = builder.mul(builder.xor(bits, builder.lshr(bits, constant(shift))), constant(factor))
    return cgutils.pack_array(builder, [fraction(builder.lshr(bits, constant(40))), fraction(bits)])


@_instruction(types.UniTuple(_LANES, 2), None, types.int64, _LANES)
def search_rows(
    builder: ir.IRBuilder, data: ir.Value, start: ir.Value, draws: ir.Value
) -> ir.Value:
    """For each row of a 16 x 16 table of weights, find the column that a draw falls in, and how far in."""
    vectors = _table(builder, data, start)
    for size in (8, 4, 2, 1):  # transpose, by swapping ever smaller blocks
        for row in (row for row in range(WIDTH) if not row & size):
            vectors[row], vectors[row + size] = _swapped(
                builder, vectors[row], vectors[row + size], size
            )
    ends = list(accumulate(vectors, builder.fadd))
    targets = builder.fmul(draws, ends[-1])
    columns = before = _ZEROS
    for column, end in enumerate(ends[:-1], start=1):
        passed = builder.fcmp_ordered("<=", end, targets)
        columns = builder.select(passed, ir.Constant(_FLOATS, [float(column)] * WIDTH), columns)
        before = builder.select(passed, end, before)
    return cgutils.pack_array(builder, [columns, builder.fsub(targets, before)])


@_instruction(_LANES, None, types.int64)
def row_totals(builder: ir.IRBuilder, data: ir.Value, start: ir.Value) -> ir.Value:
    """Sum each row of a 16 x 16 table, to the same bits as the last lane of its `running_sum`."""
    vectors = _table(builder, data, start)
    for size in (1, 2, 4, 8):
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [builder.fadd(*_swapped(builder, *pair, size)) for pair in pairs]
    return vectors[0]


@_instruction(_LANES, _LANES)
def running_sum(builder: ir.IRBuilder, values: ir.Value) -> ir.Value:
    """Add to each lane all the lanes before it."""
    for shift in (1, 2, 4, 8):
        order = [WIDTH] * shift + list(range(WIDTH - shift))
        values = builder.fadd(values, builder.shuffle_vector(values, _ZEROS, _indices(order)))
    return values


@_instruction(_LANES, _LANES)
def last(builder: ir.IRBuilder, values: ir.Value) -> ir.Value:
    """Put the last lane's value in every lane."""
    return builder.shuffle_vector(values, values, _indices([WIDTH - 1] * WIDTH))


@_instruction(types.float32, _LANES)
def largest(builder: ir.IRBuilder, values: ir.Value) -> ir.Value:
    for shift in (8, 4, 2, 1):
        others = builder.shuffle_vector(values, values, _indices(i ^ shift for i in range(WIDTH)))
        values = builder.select(builder.fcmp_ordered(">", values, others), values, others)
    return builder.extract_element(values, _I32(0))


@intrinsic  # type: ignore[untyped-decorator]
def count_down(
    context: Context,
    data: types.Array,
    start: types.Integer,
    limit: types.Float,
    rows: types.UniTuple,
) -> Overload:
    """Count the elements of `data[start::16]` that are at most the limit, in all rows but the last.

    Written out, since LLVM would turn a loop into slow gathers.
    """

    def generate(
        context: BaseContext, builder: ir.IRBuilder, called: Signature, values: Sequence[ir.Value]
    ) -> ir.Value:
        first = builder.gep(context.make_array(data)(context, builder, values[0]).data, [values[1]])
        count = _I64(0)
        for row in range(len(rows) - 1):
            value = builder.load(builder.gep(first, [_I64(row * WIDTH)]))
            count = builder.add(
                count, builder.zext(builder.fcmp_ordered("<=", value, values[2]), _I64)
            )
        return count

    return types.int64(data, types.int64, types.float32, rows), generate


@_instruction(types.float32, _LANES, types.int64)
def extract(builder: ir.IRBuilder, values: ir.Value, lane: ir.Value) -> ir.Value:
    return builder.extract_element(values, lane)


@_instruction(types.int64, _LANES, types.float32)
def count_up_to(builder: ir.IRBuilder, values: ir.Value, limit: ir.Value) -> ir.Value:
    """Count the lanes that are at most the limit."""
    return builder.ctpop(_bits(builder, builder.fcmp_ordered("<=", values, _splat(builder, limit))))


@_instruction(types.int64, None, types.int64, types.uint16)
def matches(builder: ir.IRBuilder, keys: ir.Value, start: ir.Value, key: ir.Value) -> ir.Value:
    """Return one bit for each of sixteen uint16 keys, set where it equals the key."""
    equal = builder.icmp_unsigned("==", _load(builder, keys, start), _splat(builder, key))
    return _bits(builder, equal)


@_instruction(_LANES, None, types.int64, types.uint16)
def ones_at(builder: ir.IRBuilder, keys: ir.Value, start: ir.Value, key: ir.Value) -> ir.Value:
    """Return what `matches` does, as a vector of ones among zeros."""
    equal = builder.icmp_unsigned("==", _load(builder, keys, start), _splat(builder, key))
    return builder.uitofp(equal, _FLOATS)


@_instruction(types.int64, None, None, types.int64)
def differing(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, start: ir.Value) -> ir.Value:
    """Return one bit for each of sixteen integers, set where the two arrays differ."""
    unequal = builder.icmp_unsigned("!=", _load(builder, left, start), _load(builder, right, start))
    return _bits(builder, unequal)


@_instruction(types.int64, None, types.int64)
def nonzero(builder: ir.IRBuilder, data: ir.Value, start: ir.Value) -> ir.Value:
    """Return one bit for each of sixteen integers, set where it is not zero."""
    values = _load(builder, data, start)
    return _bits(builder, builder.icmp_signed("!=", values, ir.Constant(values.type, None)))


@_instruction(types.int64, None, types.int64)
def zeros(builder: ir.IRBuilder, data: ir.Value, start: ir.Value) -> ir.Value:
    """Return one bit for each of sixteen floats, set where it is zero."""
    return _bits(builder, builder.fcmp_ordered("==", _load(builder, data, start), _ZEROS))


@_instruction(types.int64, None, types.int64, types.float32)
def at_least(builder: ir.IRBuilder, data: ir.Value, start: ir.Value, limit: ir.Value) -> ir.Value:
    """Return one bit for each of sixteen floats, set where it reaches the limit."""
    values = _load(builder, data, start)
    return _bits(builder, builder.fcmp_ordered(">=", values, _splat(builder, limit)))


@_instruction(types.int64, types.float32, types.float32)
def mask_up_to(builder: ir.IRBuilder, value: ir.Value, limit: ir.Value) -> ir.Value:
    """Return all bits if the value is at most the limit, and none otherwise.

    It reads the sign of their difference, since LLVM would turn a comparison into a branch.
    """
    sign = builder.ashr(builder.bitcast(builder.fsub(limit, value), _I32), _I32(31))
    return builder.not_(builder.sext(sign, _I64))


@_instruction(types.int64, types.int64)
def count_bits(builder: ir.IRBuilder, bits: ir.Value) -> ir.Value:
    return builder.ctpop(bits)


@_instruction(types.int64, types.int64)
def lowest_bit(builder: ir.IRBuilder, bits: ir.Value) -> ir.Value:
    return builder.cttz(bits, ir.IntType(1)(0))


@_instruction(types.none, None, types.int64)
def prefetch(builder: ir.IRBuilder, data: ir.Value, index: ir.Value) -> None:
    """Start loading an element into the cache. An index past the end is harmless."""
    byte = ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [byte, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    address = builder.bitcast(builder.gep(data, [index]), byte)
    builder.call(function, [address, _I32(0), _I32(3), _I32(1)])
