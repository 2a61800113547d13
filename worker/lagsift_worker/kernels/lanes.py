"""Sixteen 32-bit integers as one value, for loops that the compiler will not vectorise by itself.

Inside a kernel, lanes take `+`, `-`, `*`, `&`, `|`, `abs`, `min` and `max`, with each other or
with an integer, and `<` and `<=` give 1 or 0 in each lane. They are LLVM's portable vectors: one
register with AVX-512, two with AVX2 and four on Arm.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

WIDTH = 16

Lanes: TypeAlias = Any

_LANE = ir.IntType(32)
_VECTOR = ir.VectorType(_LANE, WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("lanes")
extending.register_model(_LanesType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR)
)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    lane = context.cast(builder, value, kind, types.int32)
    first = builder.insert_element(_VECTOR(None), lane, _LANE(0))
    return builder.shuffle_vector(first, first, _VECTOR(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [index]), _VECTOR.as_pointer())


def _define(function: Callable[..., Any], emit: Callable[..., Any], arity: int = 2) -> None:
    """Teach Numba that `function` of lanes is the instruction that `emit` writes."""

    def infer(left: Any, right: Any = None) -> Any:
        return _lanes if _lanes in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_vector(context, builder, *operand) for operand in operands))

    extending.type_callable(function)(lambda _: infer)
    for kinds in (_lanes, _lanes), (_lanes, types.Integer), (types.Integer, _lanes):
        extending.lower_builtin(function, *kinds[:arity])(lower)


_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.mul)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.lt, lambda b, x, y: b.zext(b.icmp_signed("<", x, y), _VECTOR))
_define(operator.le, lambda b, x, y: b.zext(b.icmp_signed("<=", x, y), _VECTOR))
_define(min, lambda b, x, y: b.select(b.icmp_signed("<", x, y), x, y))
_define(max, lambda b, x, y: b.select(b.icmp_signed("<", x, y), y, x))
_define(abs, lambda b, x: b.select(b.icmp_signed("<", x, _VECTOR(None)), b.neg(x), x), arity=1)


@_intrinsic
def repeat(_: Any, value: Any) -> Any:
    """One integer in every lane."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _vector(context, builder, arguments[0], value)

    return _lanes(value), lower


@_intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + WIDTH]` of a contiguous int32 array, unchecked."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(array, start), lower


@_intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, start, lanes), lower


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum over the lanes. Of a comparison, it compiles to a count of bits."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name, kind = f"llvm.vector.reduce.add.v{WIDTH}i32", ir.FunctionType(_LANE, [_VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return types.int32(lanes), lower


@_intrinsic
def scratch(_: Any, length: Any) -> Any:
    """Room for `length` lanes on the kernel's stack, or in registers if `length` is constant."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.alloca(_VECTOR, arguments[0])

    return types.CPointer(_lanes)(types.intp), lower
