"""A vector of 16 floats for Numba, which LLVM maps to whatever SIMD registers the CPU has.

Offsets count items from the start of a C-contiguous array, and are not checked. `&` and `|` treat
a vector as 512 bits, for arrays of integers.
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
_IR_ZERO = ir.Constant(_IR_VECTOR, None)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _IR_VECTOR)


_VECTOR = _Vector()


def _emitting(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's code generator, for an operation that needs only the builder and the operands."""
    return lambda context, builder, signature, operands: emit(builder, *operands)


def _address(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, operands[0]).data
    return builder.gep(data, [operands[1]])


def emit_load(builder: Any, address: Any) -> Any:
    return builder.load(builder.bitcast(address, _IR_VECTOR.as_pointer()), align=4, typ=_IR_VECTOR)


def emit_store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, _IR_VECTOR.as_pointer()), align=4)


def emit_splat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_IR_ZERO, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _IR_BITS(None))


def emit_fma(builder: Any, *operands: Any) -> Any:
    kind, name = ir.FunctionType(_IR_VECTOR, [_IR_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return emit_load(builder, _address(context, builder, signature, operands))

    return _VECTOR(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        emit_store(builder, _address(context, builder, signature, operands), operands[2])

    return types.none(array, types.intp, _VECTOR), generate


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    return _VECTOR(types.float32), _emitting(emit_splat)


@intrinsic
def load_splat(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return emit_splat(builder, builder.load(_address(context, builder, signature, operands)))

    return _VECTOR(array, types.intp), generate


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""
    return _VECTOR(a, b, c), _emitting(emit_fma)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), a, b)

    return _VECTOR(a, b), _emitting(emit)


def _masking(comparison: str) -> Any:
    def emit(builder: Any, a: Any, b: Any, value: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, a, b), value, _IR_ZERO)

    return intrinsic(lambda _, a, b, value: (_VECTOR(a, b, value), _emitting(emit)))


where_greater = _masking(">")  # (a, b, value): value in the lanes where a > b, zero elsewhere
where_equal = _masking("==")


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    def emit(builder: Any, total: Any) -> Any:
        lanes = LANES
        while lanes > 1:
            lanes //= 2
            picks = ir.VectorType(ir.IntType(32), lanes)
            low, high = (
                builder.shuffle_vector(total, total, picks(list(range(first, first + lanes))))
                for first in (0, lanes)
            )
            total = builder.fadd(low, high)
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float32(vector), _emitting(emit)


def _define_operator(
    operation: Callable[..., Any], instruction: str, kind: ir.Type = _IR_VECTOR
) -> None:
    def emit(builder: Any, *operands: Any) -> Any:
        result = getattr(builder, instruction)(*(builder.bitcast(v, kind) for v in operands))
        return builder.bitcast(result, _IR_VECTOR)

    generate = _emitting(emit)
    apply = intrinsic(lambda _, a, b: (_VECTOR(a, b), generate))
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _VECTOR else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.and_, "and_", _IR_BITS)
_define_operator(operator.or_, "or_", _IR_BITS)
