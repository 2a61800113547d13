"""64 bytes of integers as one value, for loops that the compiler will not vectorise by itself.

Inside a kernel, lanes take `+`, `-`, `*`, `&`, `|`, `^`, `abs`, `min` and `max`, with each other or
with an integer, and `==` and the signed `<` and `<=` give 1 or 0 in each lane. They are LLVM's
portable vectors: one register with AVX-512, two with AVX2 and four on Arm.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from lagsift.base.jit import inline

BYTES = 64
WIDTH = BYTES // 4
"""The lanes of 32 bits. `load` gives those of its array's type; all other lanes are these."""

Lanes: TypeAlias = Any


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        super().__init__(f"lanes{bits}")
        self.lane = types.Integer.from_bitwidth(bits)
        self.vector = ir.VectorType(ir.IntType(bits), 8 * BYTES // bits)


extending.register_model(_LanesType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, kind.vector)
)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


def _vector(context: Any, builder: Any, lanes: _LanesType, value: Any, kind: Any) -> Any:
    if kind == lanes:
        return value
    lane, index = context.cast(builder, value, kind, lanes.lane), ir.IntType(32)
    first = builder.insert_element(lanes.vector(None), lane, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, lanes.vector.count)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    vector = _LanesType(signature.args[0].dtype.bitwidth).vector
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


def _define(function: Callable[..., Any], emit: Callable[..., Any], arity: int = 2) -> None:
    """Teach Numba that `function` of lanes is the instruction that `emit` writes."""

    def infer(left: Any, right: Any = None) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, _LanesType)), None)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, operands = signature.return_type, zip(arguments, signature.args, strict=True)
        return emit(builder, *(_vector(context, builder, lanes, *operand) for operand in operands))

    extending.type_callable(function)(lambda _: infer)
    for kinds in (_LanesType, _LanesType), (_LanesType, types.Integer), (types.Integer, _LanesType):
        extending.lower_builtin(function, *kinds[:arity])(lower)


_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.mul)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.eq, lambda b, x, y: b.zext(b.icmp_signed("==", x, y), x.type))
_define(operator.lt, lambda b, x, y: b.zext(b.icmp_signed("<", x, y), x.type))
_define(operator.le, lambda b, x, y: b.zext(b.icmp_signed("<=", x, y), x.type))
_define(min, lambda b, x, y: b.select(b.icmp_signed("<", x, y), x, y))
_define(max, lambda b, x, y: b.select(b.icmp_signed("<", x, y), y, x))
_define(abs, lambda b, x: b.select(b.icmp_signed("<", x, x.type(None)), b.neg(x), x), arity=1)


def unsigned_max(left: Lanes, right: Lanes) -> Lanes:
    """Only inside a kernel."""


_define(unsigned_max, lambda b, x, y: b.select(b.icmp_unsigned("<", x, y), y, x))


@_intrinsic
def repeat(_: Any, value: Any) -> Any:
    """One integer in every lane."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _vector(context, builder, signature.return_type, arguments[0], value)

    return _LanesType(32)(value), lower


@_intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes from `array.flat[start]` on, unchecked. The array is contiguous."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _LanesType(array.dtype.bitwidth)(array, start), lower


@_intrinsic
def lane_count(_: Any, array: Any) -> Any:
    """How many items `load` takes from this array, as a constant."""
    count = _LanesType(array.dtype.bitwidth).vector.count
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@_intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.void(array, start, lanes), lower


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum over the lanes. Of a comparison, it compiles to a count of bits."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = lanes.vector
        name = f"llvm.vector.reduce.add.v{vector.count}{vector.element}"
        kind = ir.FunctionType(vector.element, [vector])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return lanes.lane(lanes), lower


@_intrinsic
def scratch(_: Any, length: Any) -> Any:
    """Room for `length` lanes on the kernel's stack, or in registers if `length` is constant."""
    lanes = _LanesType(32)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.alloca(lanes.vector, arguments[0])

    return types.CPointer(lanes)(types.intp), lower


@inline
def aligned(size: int, like: NDArray[Any]) -> NDArray[Any]:
    """An empty array that starts on a cache line: loads that straddle two take twice as long."""
    room = np.empty(size + BYTES, like.dtype)
    skip = -np.int64(room.ctypes.data) % BYTES // like.itemsize
    return room[skip : skip + size]
