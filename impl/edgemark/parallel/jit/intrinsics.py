"""What kernels need and numba lacks on the CPU: atomics, prefetching, block copies and records in registers."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from edgemark.parallel.jit.internals import cgutils, emit_array, emit_prefetch, ir


def _cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to array[index], from the first two arguments."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], index_type, types.intp)
    return cgutils.get_item_pointer(context, builder, array_type, array, [index])


@intrinsic
def fetch_add(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Add to array[index] and return what was there. Earlier writes are published with it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw("add", _cell(context, builder, signature, arguments), arguments[2], "acq_rel")

    return array.dtype(array, index, array.dtype), generate


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read array[index] afresh, and see what was published with it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = _cell(context, builder, signature, arguments)
        return builder.load_atomic(cell, "acquire", array.dtype.bitwidth // 8)

    return array.dtype(array, index), generate


@intrinsic
def compare_and_swap(_: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    """Store `value` if array[index] holds `expected`. Return (whether it did, what it held).

    Earlier writes are published with it. Retry with the returned value: a plain load in a retry loop may be
    hoisted out of it.
    """
    result = types.Tuple([types.boolean, array.dtype])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = ir.IntType(array.dtype.bitwidth)
        cell = builder.bitcast(_cell(context, builder, signature, arguments), bits.as_pointer())
        old, new = (builder.bitcast(argument, bits) for argument in arguments[2:])
        outcome = builder.cmpxchg(cell, old, new, "acq_rel", "acquire")
        seen = builder.bitcast(builder.extract_value(outcome, 0), arguments[2].type)
        return context.make_tuple(builder, result, [builder.extract_value(outcome, 1), seen])

    return result(array, index, array.dtype, array.dtype), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading array[index] into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit_prefetch(builder, _cell(context, builder, signature, arguments))

    return types.none(array, index), generate


@intrinsic
def prefetch_to_write(_: Any, array: Any, index: Any) -> Any:
    """Also start taking the cache line from other cores."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit_prefetch(builder, _cell(context, builder, signature, arguments), for_writing=True)

    return types.none(array, index), generate


@intrinsic
def local_copy(_: Any, record: Any) -> Any:
    """A copy of a record on the stack, which must not outlive the calling function.

    Nothing else can point to it, so the compiler keeps its fields in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        copy = cgutils.alloca_once(builder, context.get_data_type(record))
        copy.align = 8
        cgutils.raw_memcpy(builder, copy, arguments[0], context.get_constant(types.intp, record.size), 1)
        return copy

    return record(record), generate


@intrinsic
def write_back(_: Any, record: Any, copy: Any) -> Any:
    """Store a `local_copy`. numba's own assignment goes byte by byte, and breaks the registers up."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.raw_memcpy(builder, *arguments, context.get_constant(types.intp, record.size), 1)

    return types.none(record, copy), generate


@intrinsic
def copy_items(_: Any, target: Any, source: Any, count: Any) -> Any:
    """target[:count] = source[:count], for contiguous arrays of one dtype that do not overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, start = (context.make_array(target)(context, builder, array) for array in arguments[:2])
        # A size that is known lets a few items be copied with no call.
        size = context.get_abi_sizeof(context.get_data_type(target.dtype))
        cgutils.raw_memcpy(builder, to.data, start.data, arguments[2], size)

    return types.none(target, target.copy(readonly=not source.mutable), types.intp), generate


@intrinsic
def select(_: Any, condition: Any, one: Any, other: Any) -> Any:
    """`one if condition else other` for whole numbers, marked so that the compiler does not make a branch of it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


@intrinsic
def bits_set(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


@intrinsic
def size_of(_: Any, item: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(item)))

    return types.intp(item), generate


def _array_maker(readonly: bool) -> Any:
    def array_at(_: Any, address: Any, count: Any, like: Any) -> Any:
        kind = types.Array(like, 1, "C", readonly=readonly)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit_array(context, builder, kind, *arguments[:2])

        return kind(types.int64, types.intp, like), generate

    return intrinsic(array_at)


# array_at(address, count, like) is the array of `count` items, of the type that `like` has, at `address`.
array_at, constant_array_at = _array_maker(False), _array_maker(True)
