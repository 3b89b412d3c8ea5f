"""Arithmetic on whole rows of a float32 matrix, as explicit vector instructions.

numba's own vectoriser cannot keep a row's sums in registers across a loop over other rows. Columns go 64 at a
time, then 8, then singly, so any dimension works, and LLVM splits a vector into the registers that the CPU has.
"""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.extending import intrinsic

from edgemark.parallel.jit.aligned import LINE
from edgemark.parallel.jit.internals import cgutils, emit_prefetch, ir

_WIDTHS = (64, 8, 1)
_FUSING = ("contract",)


class _Matrix:
    """Emits the accesses to one C-ordered matrix."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        array = context.make_array(kind)(context, builder, value)
        self.builder, self.data, self.dim = builder, array.data, builder.extract_value(array.shape, 1)

    def blocks(self) -> Iterator[tuple[int, Any]]:
        """The body of a loop over this is emitted once for each width, and given the block's first column."""
        builder, start = self.builder, cgutils.intp_t(0)
        for width in _WIDTHS:
            stop = builder.and_(self.dim, cgutils.intp_t(-width))
            with cgutils.for_range_slice(builder, start, stop, cgutils.intp_t(width)) as (column, _):
                yield width, column
            start = stop

    def at(self, row: Any, column: Any, width: int) -> Any:
        cell = self.builder.gep(self.data, [self.builder.add(self.builder.mul(row, self.dim), column)])
        return self.builder.bitcast(cell, ir.VectorType(ir.FloatType(), width).as_pointer())

    def load(self, row: Any, column: Any, width: int) -> Any:
        return self.builder.load(self.at(row, column, width), align=4)

    def prefetch(self, row: Any, column: Any, width: int) -> None:
        for line in range(0, width, LINE):
            emit_prefetch(self.builder, self.at(row, self.builder.add(column, cgutils.intp_t(line)), 1))


def _shuffle(builder: Any, vector: Any, picks: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, len(picks))(list(picks)))


def _spread(builder: Any, scalar: Any, width: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, cgutils.int32_t(0))
    return _shuffle(builder, single, [0] * width)


def _sum(builder: Any, vector: Any) -> Any:
    while half := vector.type.count // 2:
        low, high = (_shuffle(builder, vector, range(start, start + half)) for start in (0, half))
        vector = builder.fadd(low, high, flags=_FUSING)
    return builder.extract_element(vector, cgutils.int32_t(0))


def _comparison(of_difference: bool) -> Any:
    @intrinsic
    def compare(_: Any, matrix: Any, one: Any, other: Any, later: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            rows, total = _Matrix(context, builder, matrix, arguments[0]), ir.FloatType()(0)
            cell = cgutils.alloca_once_value(builder, total)
            for width, column in rows.blocks():
                rows.prefetch(arguments[3], column, width)
                left, right = (rows.load(row, column, width) for row in arguments[1:3])
                if of_difference:
                    left = right = builder.fsub(left, right)
                block = _sum(builder, builder.fmul(left, right, flags=_FUSING))
                builder.store(builder.fadd(builder.load(cell), block), cell)
            return builder.load(cell)

        return types.float32(matrix, types.intp, types.intp, types.intp), generate

    return compare


# Of the rows `one` and `other`. Both start loading the row `later` into the cache.
dot, squared_distance = _comparison(False), _comparison(True)


@intrinsic
def add_rows(_: Any, sums: Any, row: Any, keep: Any, matrix: Any, picks: Any, factors: Any, ahead: Any) -> Any:
    """sums[row] = factors @ matrix[picks[: len(factors)]], plus what it held if `keep`.

    Unless `ahead` is None, the rows that many picks further on start loading, so `picks` must reach that far.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, rows = _Matrix(context, builder, sums, arguments[0]), _Matrix(context, builder, matrix, arguments[3])
        picked = context.make_array(picks)(context, builder, arguments[4])
        scalars = context.make_array(factors)(context, builder, arguments[5])

        def pick(place: Any) -> Any:
            return builder.zext(builder.load(builder.gep(picked.data, [place])), cgutils.intp_t)

        for width, column in rows.blocks():
            total = cgutils.alloca_once_value(builder, ir.VectorType(ir.FloatType(), width)(None))
            with builder.if_then(arguments[2]):
                builder.store(out.load(arguments[1], column, width), total)
            with cgutils.for_range(builder, scalars.nitems) as loop:
                if ahead != types.none:
                    rows.prefetch(pick(builder.add(loop.index, arguments[6])), column, width)
                factor = _spread(builder, builder.load(builder.gep(scalars.data, [loop.index])), width)
                term = builder.fmul(factor, rows.load(pick(loop.index), column, width), flags=_FUSING)
                builder.store(builder.fadd(builder.load(total), term, flags=_FUSING), total)
            builder.store(builder.load(total), out.at(arguments[1], column, width), align=4)

    distance = ahead if ahead == types.none else types.intp
    return types.none(sums, types.intp, types.boolean, matrix, picks, factors, distance), generate
