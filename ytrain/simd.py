"""This module gives Numba a vector of 16 floats, which LLVM maps to the CPU's SIMD registers.

An offset counts items from the start of a C-contiguous array, and is not checked. Vectors of floats
support `+`, `-` and `*`. The operators `&` and `|` treat a vector as 512 bits, for use on arrays of
integers. Loading from an int16 array gives a vector of 32 int16 instead, whose `+` saturates.

Compiled code calls the functions marked `@intrinsic`, and leaves out their first parameter, which
is Numba's typing context. The `emit_` functions write LLVM instructions for use in intrinsics.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16

_IR_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_IR_BITS = ir.VectorType(ir.IntType(32), LANES)
_IR_SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)
_IR_ZERO = ir.Constant(_IR_VECTOR, None)


class _Vector(types.Type):
    def __init__(self, item: types.Number) -> None:
        self.lanes = LANES * 32 // item.bitwidth
        super().__init__(name=f"{item}x{self.lanes}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _IR_SHORTS if kind == _SHORTS else _IR_VECTOR)


_VECTOR, _SHORTS = _Vector(types.float32), _Vector(types.int16)


def _vector_of(array: Any) -> _Vector:
    return _SHORTS if array.dtype == types.int16 else _VECTOR


def _emitting(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Make a Numba code generator from a function of only the builder and the operands."""
    return lambda context, builder, signature, operands: emit(builder, *operands)


def _address(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    """Emit the address of `array[offset]`, taking both from an intrinsic's first two operands."""
    data = context.make_array(signature.args[0])(context, builder, operands[0]).data
    return builder.gep(data, [operands[1]])


def emit_load(builder: Any, address: Any, kind: ir.Type = _IR_VECTOR) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=2, typ=kind)


def emit_store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=2)


def emit_splat(builder: Any, scalar: Any) -> Any:
    """Emit a vector that holds the same 32 bits in every lane."""
    first = builder.insert_element(
        _IR_ZERO, builder.bitcast(scalar, ir.FloatType()), ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, _IR_BITS(None))


def _emit_call(builder: Any, name: str, *operands: Any) -> Any:
    kind = ir.FunctionType(operands[0].type, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def emit_fma(builder: Any, *operands: Any) -> Any:
    """Emit the fused multiply-add `a * b + total` on three vectors of floats."""
    return _emit_call(builder, f"llvm.fmuladd.v{LANES}f32", *operands)


def emit_pair_fma(builder: Any, a: Any, b: Any, total: Any) -> Any:
    """Emit a multiply-add in which each lane adds two products of int16 to an int32 total.

    Each lane of `a` and `b` holds two int16. LLVM turns this into x86's `pmaddwd`, which does twice
    as many multiplications as a float instruction.
    """
    shorts, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(v, shorts), wide) for v in (a, b)))
    even, odd = (
        builder.shuffle_vector(products, products, _picks(range(first, 2 * LANES, 2)))
        for first in (0, 1)
    )
    sums = builder.add(builder.add(even, odd), builder.bitcast(total, _IR_BITS))
    return builder.bitcast(sums, _IR_VECTOR)


def emit_quad_fma(builder: Any, a: Any, b: Any, total: Any) -> Any:
    """Emit a multiply-add in which each lane adds four products of bytes to an int32 total.

    Each lane of `a` holds four uint8, and each lane of `b` four int8. The CPU needs AVX-512 VNNI.
    """
    operands = (builder.bitcast(vector, _IR_BITS) for vector in (total, a, b))
    sums = _emit_call(builder, "llvm.x86.avx512.vpdpbusd.512", *operands)
    return builder.bitcast(sums, _IR_VECTOR)


def emit_short_fma(builder: Any, a: Any, b: Any, total: Any) -> Any:
    """Emit the products of `emit_quad_fma` with AVX2 alone, and add them up in int16.

    Each lane of `total` holds two int16 sums, each of which receives two of the four products. The
    sums wrap around on overflow, so only their final values need to fit.
    """
    whole, half = (ir.VectorType(ir.IntType(8), n * LANES) for n in (4, 2))
    kind = ir.FunctionType(ir.VectorType(ir.IntType(16), LANES), [half, half])
    multiply = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pmadd.ub.sw")
    halves = (_halves(builder, builder.bitcast(vector, whole)) for vector in (a, b))
    terms = _joined(builder, *(builder.call(multiply, pair) for pair in zip(*halves, strict=True)))
    return builder.bitcast(builder.add(terms, builder.bitcast(total, _IR_SHORTS)), _IR_VECTOR)


def emit_pair_sum(builder: Any, shorts: Any) -> Any:
    """Emit the sum of each lane's two int16, as an int32."""
    return emit_pair_fma(builder, shorts, _IR_SHORTS([1] * 2 * LANES), _IR_ZERO)


def _picks(lanes: range) -> Any:
    """Return the constant mask with which a shuffle selects these lanes."""
    return ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))


def _halves(builder: Any, vector: Any) -> list[Any]:
    lanes = vector.type.count // 2
    parts = range(lanes), range(lanes, 2 * lanes)
    return [builder.shuffle_vector(vector, vector, _picks(part)) for part in parts]


def _joined(builder: Any, low: Any, high: Any) -> Any:
    return builder.shuffle_vector(low, high, _picks(range(2 * low.type.count)))


@intrinsic
def load_squares(_: Any, array: Any, offset: Any) -> Any:
    """Load `LANES` int16, and return a vector of floats whose total is the sum of their squares."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        half = ir.VectorType(ir.IntType(16), LANES)
        items = emit_load(builder, _address(context, builder, signature, operands), half)
        shorts = _joined(builder, items, half(None))
        return emit_widen(builder, emit_pair_fma(builder, shorts, shorts, _IR_ZERO))

    return _VECTOR(array, types.intp), generate


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        return emit_load(builder, _address(context, builder, signature, operands), kind)

    return _vector_of(array)(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        emit_store(builder, _address(context, builder, signature, operands), operands[2])

    return types.none(array, types.intp, _vector_of(array)), generate


@intrinsic
def store_some(_: Any, array: Any, offset: Any, vector: Any, room: Any) -> Any:
    """Store a vector, but write at most `room` items. `room` is a positive multiple of `LANES`."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        address, (whole, room) = _address(context, builder, signature, operands), operands[2:]
        fits = builder.icmp_signed(">", room, room.type(LANES))
        with builder.if_else(fits) as (then, otherwise):
            with then:
                emit_store(builder, address, whole)
            with otherwise:
                emit_store(
                    builder, address, builder.shuffle_vector(whole, whole, _picks(range(LANES)))
                )

    return types.none(array, types.intp, _vector_of(array), types.intp), generate


@intrinsic
def lanes_of(_: Any, array: Any) -> Any:
    """Return the number of this array's items that one vector holds."""
    lanes = _vector_of(array).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, lanes)


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """Return a vector with the same float in every lane."""
    return _VECTOR(types.float32), _emitting(emit_splat)


@intrinsic
def zero_like(_: Any, array: Any) -> Any:
    """Return a vector of zeros, of the type that loading from this array gives."""
    vector = _vector_of(array)
    return vector(array), lambda context, *_: context.get_value_type(vector)(None)


@intrinsic
def lowest_like(_: Any, array: Any) -> Any:
    """Return a vector of the lowest value of this array's type, which for floats is -inf."""
    vector = _vector_of(array)
    lanes = [-(2**15) if vector == _SHORTS else float("-inf")] * vector.lanes
    return vector(array), lambda context, *_: context.get_value_type(vector)(lanes)


@intrinsic
def load_splat(_: Any, array: Any, offset: Any) -> Any:
    """Return a vector with `array[offset]` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return emit_splat(builder, builder.load(_address(context, builder, signature, operands)))

    return _VECTOR(array, types.intp), generate


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return `a * b + c`."""
    return _VECTOR(a, b, c), _emitting(emit_fma)


def _emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    compare = builder.icmp_signed if a.type == _IR_SHORTS else builder.fcmp_ordered
    return builder.select(compare(">", a, b), a, b)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), _emitting(_emit_maximum)


def emit_narrow(builder: Any, floats: Any, item: types.Integer) -> Any:
    """Emit the rounding of floats to the nearest integers that the type `item` can hold."""
    ints = builder.fptosi(_emit_call(builder, f"llvm.rint.v{LANES}f32", floats), _IR_BITS)
    for name, limit in (("smax", item.minval), ("smin", item.maxval)):
        ints = _emit_call(builder, f"llvm.{name}.v{LANES}i32", ints, _IR_BITS([limit] * LANES))
    return builder.trunc(ints, ir.VectorType(ir.IntType(item.bitwidth), LANES))


def emit_widen(builder: Any, sums: Any) -> Any:
    """Emit the conversion of a vector of int32 to floats."""
    return builder.sitofp(builder.bitcast(sums, _IR_BITS), _IR_VECTOR)


@intrinsic
def store_rounded(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Store floats in an array of int16 or uint8, as the nearest values that it can hold."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        ints = emit_narrow(builder, operands[2], array.dtype)
        emit_store(builder, _address(context, builder, signature, operands), ints)

    return types.none(array, types.intp, _VECTOR), generate


@intrinsic
def store_interleaved(_: Any, array: Any, offset: Any, even: Any, odd: Any) -> Any:
    """Round two vectors of floats, and store them in alternate items of an int16 array.

    The floats must lie within the range of int16.
    """

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        # Adding this constant leaves the nearest integer in a float's low bits.
        magic = _IR_VECTOR([1.5 * 2**23] * LANES)
        low, high = (builder.bitcast(builder.fadd(v, magic), _IR_BITS) for v in operands[2:])
        low = builder.and_(low, _IR_BITS([0xFFFF] * LANES))
        pairs = builder.or_(low, builder.shl(high, _IR_BITS([16] * LANES)))
        emit_store(builder, _address(context, builder, signature, operands), pairs)

    return types.none(array, types.intp, _VECTOR, _VECTOR), generate


@intrinsic
def absolute(_: Any, vector: Any) -> Any:
    return _VECTOR(_VECTOR), _emitting(
        lambda builder, floats: _emit_call(builder, f"llvm.fabs.v{LANES}f32", floats)
    )


def _masking(comparison: str) -> Any:
    def emit(builder: Any, a: Any, b: Any, value: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, a, b), value, _IR_ZERO)

    return intrinsic(lambda _, a, b, value: (_VECTOR(a, b, value), _emitting(emit)))


# Each of these takes `(a, b, value)`, and returns `value` in the lanes where `a` compares to `b` as
# its name says, and zero in the others.
where_greater = _masking(">")
where_equal = _masking("==")


def _reducing(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, total: Any) -> Any:
        while total.type.count > 1:
            total = combine(builder, *_halves(builder, total))
        return builder.extract_element(total, ir.IntType(32)(0))

    return intrinsic(lambda _, vector: (types.float32(vector), _emitting(emit)))


# Each of these reduces a vector's lanes to one float.
lane_sum = _reducing(ir.IRBuilder.fadd)
lane_maximum = _reducing(_emit_maximum)


def _define_operator(
    operation: Callable[..., Any], instruction: str, kind: ir.Type = _IR_VECTOR
) -> None:
    """Make a Python operator apply an LLVM instruction to two vectors, viewed as `kind`."""

    def emit(builder: Any, *operands: Any) -> Any:
        result = getattr(builder, instruction)(*(builder.bitcast(v, kind) for v in operands))
        return builder.bitcast(result, _IR_VECTOR)

    generate = _emitting(emit)
    apply = intrinsic(lambda _, a, b: (_VECTOR(a, b), generate))
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _VECTOR else None)


@intrinsic
def _add_shorts(_: Any, a: Any, b: Any) -> Any:
    return _SHORTS(a, b), _emitting(
        lambda builder, a, b: _emit_call(builder, f"llvm.sadd.sat.v{2 * LANES}i16", a, b)
    )


overload(operator.add)(lambda a, b: (lambda a, b: _add_shorts(a, b)) if a == b == _SHORTS else None)
_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.and_, "and_", _IR_BITS)
_define_operator(operator.or_, "or_", _IR_BITS)
