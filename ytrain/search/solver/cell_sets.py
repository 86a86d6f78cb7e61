"""This module gives Numba a type for sets of cells: a bit set, as wide as the board needs.

Sets have `&`, `|`, `^`, `~`, `==`, `<`, `in`, `len`, a truth value and iteration. Code that uses
them is compiled once for each width. On a board of up to 64 cells, a set fits in one register.
"""

import operator
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, overload, register_model, typeof_impl

CellSet = Any  # a single set exists only in compiled code
_WORD = ir.IntType(64)


class SetArray(np.ndarray):
    """This array's items are raw bytes to Python, and sets of cells to compiled code."""

    __numba_array_subtype_dispatch__ = True

    if TYPE_CHECKING:

        def __getitem__(self, index: Any) -> Any: ...

    def put_cells(self, index: int | tuple[int, ...], cells: Iterable[int]) -> None:
        """Replace the set at `index` by these cells."""
        bits = np.zeros(8 * self.itemsize, bool)
        bits[list(cells)] = True
        np.asarray(self)["bytes"][index] = np.packbits(bits, bitorder="little")

    def cells(self, index: int) -> list[int]:
        """Return the cells of the set at `index`, in ascending order."""
        bits = np.unpackbits(np.asarray(self)["bytes"][index], bitorder="little")
        return np.flatnonzero(bits).tolist()


def empty_sets(cells: int, *shape: int) -> SetArray:
    """Return an array of empty sets with this shape, each wide enough for `cells` cells."""
    return np.zeros(shape, _storage(max(64, 1 << (cells - 1).bit_length()))).view(SetArray)


@cache
def _storage(bits: int) -> np.dtype:
    return np.dtype([("bytes", "u1", (bits // 8,))])


class _Set(types.IterableType):
    """This is Numba's type for a set, which is stored as an LLVM integer with `bits` bits."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(name=f"cells{bits}")

    @property
    def iterator_type(self) -> "_Cells":
        return _Cells(self)


class _Cells(types.SimpleIteratorType):
    """This is Numba's type for an iterator, which yields a set's cells from the lowest up."""

    def __init__(self, of: _Set) -> None:
        self.of = of
        super().__init__(f"iter({of})", types.int64)


@typeof_impl.register(SetArray)
def _typeof(array: SetArray, context: Any) -> Any:
    return types.Array(_Set(8 * array.itemsize), array.ndim, "C")


@register_model(_Set)
class _SetModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Set) -> None:
        super().__init__(manager, kind, ir.IntType(kind.bits))


@register_model(_Cells)
class _CellsModel(models.StructModel):
    def __init__(self, manager: Any, kind: _Cells) -> None:
        super().__init__(manager, kind, [("left", types.EphemeralPointer(kind.of))])


def _emit_lowest(builder: Any, cells: Any) -> Any:
    return builder.trunc(builder.cttz(cells, cgutils.true_bit), _WORD)


def _emit_bit(builder: Any, like: Any, cell: Any) -> Any:
    return builder.shl(like.type(1), builder.zext(cell, like.type))


def _emit_any(builder: Any, cells: Any) -> Any:
    return builder.icmp_unsigned("!=", cells, cells.type(0))


def _emit_digest(builder: Any, cells: Any) -> Any:
    total = _WORD(0)
    for shift in range(0, cells.type.width, 64):
        word = builder.trunc(builder.lshr(cells, cells.type(shift)), _WORD)
        total = builder.mul(builder.xor(total, word), _WORD(0x2545F4914F6CDD1D))
        total = builder.xor(total, builder.lshr(total, _WORD(31)))
    return total


@lower_builtin("getiter", _Set)
def _getiter(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.left = cgutils.alloca_once_value(builder, operands[0])
    return iterator._getvalue()


@lower_builtin("iternext", _Cells)
@iternext_impl(RefType.UNTRACKED)
def _iternext(context: Any, builder: Any, signature: Any, operands: Any, result: Any) -> None:
    address = context.make_helper(builder, signature.args[0], operands[0]).left
    left = builder.load(address)
    result.set_valid(_emit_any(builder, left))
    result.yield_(_emit_lowest(builder, left))
    builder.store(builder.and_(left, builder.sub(left, left.type(1))), address)


def _unary(emit: Callable[..., Any], result: Any = None) -> Any:
    """Return an intrinsic on one set, whose LLVM code `emit` builds.

    It returns a set, unless `result` is another type.
    """

    def typed(typing: Any, cells: Any) -> Any:
        signature = (result or cells)(cells)
        return signature, lambda context, builder, _, operands: emit(builder, *operands)

    return intrinsic(typed)


def _binary(emit: Callable[..., Any], result: Any = None) -> Any:
    """Return an intrinsic as `_unary` does, with a set or a cell as its second operand."""

    def typed(typing: Any, cells: Any, other: Any) -> Any:
        signature = (result or cells)(cells, other if isinstance(other, _Set) else types.int64)
        return signature, lambda context, builder, _, operands: emit(builder, *operands)

    return intrinsic(typed)


def _overload_unary(symbol: Any, operation: Any) -> None:
    """Make a Python operator or built-in function call `operation` when it is given a set."""
    overload(symbol)(lambda a: (lambda a: operation(a)) if isinstance(a, _Set) else None)


def _overload_binary(symbol: Any, operation: Any) -> None:
    overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if isinstance(a, _Set) else None)


lowest = _unary(_emit_lowest, types.int64)  # the lowest cell of a set, which must not be empty
digest = _unary(_emit_digest, types.int64)  # a 64-bit hash of a set
nothing = _unary(lambda builder, like: like.type(0))  # the empty set, as wide as the set given
only = _binary(_emit_bit)  # only(like, cell) is the set of that one cell, as wide as `like`

_overload_unary(operator.invert, _unary(lambda b, x: b.not_(x)))
_overload_unary(bool, _unary(_emit_any, types.boolean))
_overload_unary(operator.not_, _unary(lambda b, x: b.not_(_emit_any(b, x)), types.boolean))
_overload_unary(len, _unary(lambda b, x: b.trunc(b.ctpop(x), _WORD), types.int64))
_overload_binary(
    operator.contains,
    _binary(lambda b, x, cell: _emit_any(b, b.and_(x, _emit_bit(b, x, cell))), types.boolean),
)
for _symbol, _test in ((operator.eq, "=="), (operator.ne, "!="), (operator.lt, "<")):
    _overload_binary(
        _symbol, _binary(lambda b, x, y, t=_test: b.icmp_unsigned(t, x, y), types.boolean)
    )
for _name, _method in (("and", "and_"), ("or", "or_"), ("xor", "xor")):
    for _symbol in (getattr(operator, f"__{_name}__"), getattr(operator, f"__i{_name}__")):
        _overload_binary(_symbol, _binary(lambda b, x, y, m=_method: getattr(b, m)(x, y)))
