"""This is a matrix product's innermost loop, which keeps a tile of the result in SIMD registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic

from ytrain.simd import (
    LANES,
    emit_fma,
    emit_load,
    emit_narrow,
    emit_pair_fma,
    emit_pair_sum,
    emit_quad_fma,
    emit_short_fma,
    emit_splat,
    emit_store,
    emit_widen,
)

TILE_ROWS = 6
_CHOSEN_FEATURES = config.CPU_FEATURES
CPU_FEATURES = codegen.get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES
# This is a tile's greatest width, in vectors of `LANES` floats. A tile that is one vector wide
# fills AVX2's registers, and AVX-512 has room for one that is four times as wide.
MOST_VECTORS = 4 if "+avx512f" in CPU_FEATURES else 1
SHORT_SUMS = "+avx512vnni" not in CPU_FEATURES  # whether products of int8 add up in int16
_MULTIPLY_ADD = {
    types.float32: emit_fma,
    types.int16: emit_pair_fma,
    types.int8: emit_short_fma if SHORT_SUMS else emit_quad_fma,
}


@intrinsic(prefer_literal=True)
def multiply_tile(_: Any, vectors: Any, arrays: Any, steps: Any, corner: Any, ends: Any) -> Any:
    """Compute one tile of `out = start + a @ b`.

    The tile's sums stay in registers for the whole inner loop, so each vector that is loaded from
    `b` serves `TILE_ROWS` rows. `a` and `b` are read in 32-bit words. A word holds one float, two
    int16 or four bytes. The integers in one word belong to successive terms of the same sum.

    Args:
        vectors: The tile's width in vectors, which must be a literal.
        arrays: `(a, b, scales, start, out)`. A sum of integers is multiplied by its column's entry
            in `scales`, which may have a second row with integers to add to the sums before they
            are scaled. If `out` is int16, the results are rounded.
        steps: The strides between the rows of `a`, the columns of `a`, the rows of `b` (which `out`
            shares), and the rows of `start`. The strides of `a` and `b` are measured in words.
        corner: The tile's first row and first column.
        ends: The number of rows of `a`, and the number of words in each.
    """
    if not isinstance(vectors, types.IntegerLiteral):
        return None
    multiply_add, exact = _MULTIPLY_ADD[arrays[1].dtype], arrays[1].dtype == types.float32
    short, offset = SHORT_SUMS and arrays[1].dtype == types.int8, not exact and arrays[2].ndim == 2

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        given, (row_step, inner_step, columns, start_step), (top, left), (rows, inner) = (
            cgutils.unpack_tuple(builder, operand) for operand in operands[1:]
        )
        a, b, scales, start, out = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(arrays, given, strict=True)
        )
        a, b = (builder.bitcast(data, ir.FloatType().as_pointer()) for data in (a, b))

        def at(data: Any, row: Any, step: Any, column: Any) -> Any:
            return builder.gep(data, [builder.add(builder.mul(row, step), column)])

        # Where a tile extends past the matrix's last row, it computes that row again. Even if `out`
        # is `start`, those repeats are equal, because a tile does all its loads before any store.
        last = builder.sub(rows, rows.type(1))
        below = (builder.add(top, top.type(row)) for row in range(TILE_ROWS))
        down = [builder.select(builder.icmp_signed("<", row, rows), row, last) for row in below]
        across = [builder.add(left, left.type(LANES * n)) for n in range(vectors.literal_value)]
        begun = [
            emit_load(builder, at(scales, columns.type(1), columns, column))
            if offset
            else emit_splat(builder, ir.FloatType()(0))
            for column in across
        ]
        sums = [[cgutils.alloca_once_value(builder, first) for first in begun] for _ in down]
        with cgutils.for_range(builder, inner) as loop:
            parts = [emit_load(builder, at(b, loop.index, columns, column)) for column in across]
            along = builder.mul(loop.index, inner_step)
            for row, totals in zip(down, sums, strict=True):
                entry = emit_splat(builder, builder.load(at(a, row, row_step, along)))
                for part, total in zip(parts, totals, strict=True):
                    builder.store(multiply_add(builder, entry, part, builder.load(total)), total)
        results = []
        for row, totals in zip(down, sums, strict=True):
            for column, total in zip(across, map(builder.load, totals), strict=True):
                first = emit_load(builder, at(start, row, start_step, column))
                if exact:
                    total = builder.fadd(total, first)
                else:
                    scale = emit_load(builder, builder.gep(scales, [column]))
                    total = emit_pair_sum(builder, total) if short else total
                    total = emit_fma(builder, emit_widen(builder, total), scale, first)
                results.append((at(out, row, columns, column), total))
        for address, total in results:
            if arrays[-1].dtype != types.float32:
                total = emit_narrow(builder, total, arrays[-1].dtype)
            emit_store(builder, address, total)

    pair = types.UniTuple(types.intp, 2)
    return types.none(vectors, arrays, types.UniTuple(types.intp, 4), pair, pair), generate
