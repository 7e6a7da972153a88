"""Operations that numba lacks, in LLVM's portable instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

ONE = np.uint64(1)  # a plain 1 would turn unsigned arithmetic into floats
_BYTES, _INT = ir.IntType(8).as_pointer(), ir.IntType(32)


@intrinsic
def array_at(typing: Any, address: Any, length: Any, dtype: Any) -> Any:
    """The array at an address. Its owner has to outlive the kernel's call."""
    kind = types.Array(dtype.instance_type, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
        size = context.get_constant(types.intp, context.get_abi_sizeof(item))
        data = builder.inttoptr(values[0], item.as_pointer())
        context.populate_array(array, data=data, shape=[values[1]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return kind(types.int64, types.intp, dtype), generate


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of a word's lowest set bit."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.uint64), generate


def emit_prefetch(builder: Any, address: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.inttoptr(address, _BYTES), _INT(0), _INT(3), _INT(1)])


@intrinsic
def prefetch(typing: Any, address: Any) -> Any:
    """Start loading a cache line. Any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        emit_prefetch(builder, values[0])
        return context.get_dummy_value()

    return types.none(types.int64), generate
