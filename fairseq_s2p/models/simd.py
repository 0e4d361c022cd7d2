"""Vectors of float32 for Numba's loops, which LLVM maps to whatever registers the processor has.

Numba by itself vectorizes only an innermost loop, and keeps no sums in registers across it.
A `place` is a tuple of indices into a contiguous array of float32, or of bf16's bits as uint16.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import torch
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

# One register's floats: shuffling a vector that fills two is slow.
LANES = 16 if torch.cpu._is_avx512_supported() else 8
FLOAT, INT = ir.FloatType(), ir.IntType(32)
FUSABLE = ("contract",)  # a product and a sum may become one instruction

# It takes the types of its arguments, and gives a signature and a function that emits its code.
intrinsic: Any = extending.intrinsic


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        super().__init__(f"Vector{lanes}")
        self.lanes = lanes


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(FLOAT, vector.lanes))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, lanes: int) -> Any:
    """To `lanes` elements, from the first two arguments: an array and a place."""
    kind, place = signature.args[:2]
    indices = [
        context.cast(builder, index, index_kind, types.intp)
        for index, index_kind in zip(
            cgutils.unpack_tuple(builder, arguments[1]), place, strict=True
        )
    ]
    array = context.make_array(kind)(context, builder, arguments[0])
    first = cgutils.get_item_pointer(context, builder, kind, array, indices)
    return builder.bitcast(
        first, ir.VectorType(context.get_data_type(kind.dtype), lanes).as_pointer()
    )


def _all(element: Any, value: float, lanes: int) -> Any:
    return ir.Constant(ir.VectorType(element, lanes), [value] * lanes)


def _pick(builder: Any, a: Any, b: Any, lanes: Iterable[int]) -> Any:
    """The lanes of `b` are numbered on from those of `a`."""
    chosen = list(lanes)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(INT, len(chosen)), chosen))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=FUSABLE)


def _multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b, flags=FUSABLE)


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, place: Any, count: Any) -> Any:
    lanes = count.literal_value

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = builder.load(_pointer(context, builder, signature, arguments, lanes), align=2)
        if array.dtype == types.float32:
            return stored
        bits = builder.shl(builder.zext(stored, ir.VectorType(INT, lanes)), _all(INT, 16, lanes))
        return builder.bitcast(bits, ir.VectorType(FLOAT, lanes))

    return Vector(lanes)(array, place, count), emit


@intrinsic
def store(typing: Any, array: Any, place: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value, lanes = arguments[2], vector.lanes
        if array.dtype != types.float32:
            bits = builder.bitcast(value, ir.VectorType(INT, lanes))
            bits = builder.lshr(builder.add(bits, _all(INT, 1 << 15, lanes)), _all(INT, 16, lanes))
            value = builder.trunc(bits, ir.VectorType(ir.IntType(16), lanes))
        builder.store(value, _pointer(context, builder, signature, arguments, lanes), align=2)

    return types.void(array, place, vector), emit


@intrinsic
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Asks for one cache line. A place past the array's end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        line = _pointer(context, builder, signature, arguments, 1)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT, INT, INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(line, cgutils.voidptr_t), INT(0), INT(3), INT(1)])

    return types.void(array, place), emit


@intrinsic(prefer_literal=True)
def spread(typing: Any, number: Any, count: Any) -> Any:
    lanes = count.literal_value

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        one = builder.insert_element(_all(FLOAT, 0, 1), arguments[0], INT(0))
        return _pick(builder, one, one, [0] * lanes)

    return Vector(lanes)(types.float32, count), emit


def _lane_by_lane(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def operation(typing: Any, a: Any, b: Any) -> Any:
        return a(a, b), lambda context, builder, signature, values: combine(builder, *values)

    return operation


def _across_lanes(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def operation(typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            (x,) = arguments
            while half := x.type.count // 2:
                parts = (_pick(builder, x, x, range(start, start + half)) for start in (0, half))
                x = combine(builder, *parts)
            return builder.extract_element(x, INT(0))

        return types.float32(vector), emit

    return operation


def _define_operator(symbol: Callable[..., Any], operation: Any) -> None:
    @overload(symbol)
    def forms(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: operation(a, b)) if isinstance(a, Vector) and a == b else None


_define_operator(operator.add, _lane_by_lane(_add))
_define_operator(operator.mul, _lane_by_lane(_multiply))
larger, largest, total = _lane_by_lane(_larger), _across_lanes(_larger), _across_lanes(_add)


@intrinsic
def dots(typing: Any, array: Any, place: Any, vector: Any) -> Any:
    """The products of `vector` with LANES rows of its length, which is a multiple of LANES."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, x = _pointer(context, builder, signature, arguments, LANES), arguments[2]
        parts = [
            _pick(builder, x, x, range(at, at + LANES)) for at in range(0, vector.lanes, LANES)
        ]
        sums = []
        for row in range(LANES):
            found = None
            for n, part in enumerate(parts, row * len(parts)):
                term = _multiply(builder, part, builder.load(builder.gep(first, [INT(n)]), align=4))
                found = term if found is None else _add(builder, found, term)
            sums.append(found)
        # Each round adds neighbouring lanes, and so packs two vectors into one.
        while len(sums) > 1:
            sums = [
                _add(builder, *(_pick(builder, a, b, range(odd, 2 * LANES, 2)) for odd in (0, 1)))
                for a, b in zip(sums[::2], sums[1::2], strict=True)
            ]
        return sums[0]

    return Vector(LANES)(array, place, vector), emit


@intrinsic
def exp2(typing: Any, vector: Any) -> Any:
    """For lanes of at most 0. From -127 down it is exactly 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = vector.lanes
        x = _larger(builder, _all(FLOAT, -127, lanes), arguments[0])
        # 127 more than the nearest whole number is the exponent of its power of two.
        exponent = builder.fptosi(
            builder.fadd(x, _all(FLOAT, 127.5, lanes)), ir.VectorType(INT, lanes)
        )
        whole = builder.sitofp(builder.sub(exponent, _all(INT, 127, lanes)), x.type)
        rest, series = builder.fsub(x, whole), _all(FLOAT, 0, lanes)
        for n in reversed(range(8)):
            coefficient = _all(FLOAT, math.log(2) ** n / math.factorial(n), lanes)
            series = _add(builder, _multiply(builder, series, rest), coefficient)
        power = builder.bitcast(builder.shl(exponent, _all(INT, 23, lanes)), x.type)
        return builder.fmul(series, power)

    return vector(vector), emit
