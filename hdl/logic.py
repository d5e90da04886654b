"""Small tools for pipelines that never stall."""

from collections.abc import Callable

from amaranth import Cat, Const, Module, Shape, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream


def flow(shape: ShapeLike) -> stream.Signature:
    """A stream with no back-pressure."""
    return stream.Signature(shape, always_ready=True)


def registered(m: Module, value: Value, shape: Shape | int | None = None) -> Signal:
    """`value` a cycle later, cut to `shape` where its range is known to be narrower."""
    register = Signal(value.shape() if shape is None else shape, reset_less=True)
    m.d.sync += register.eq(value)
    return register


def split(value: Value, width: int) -> list[Value]:
    """The fields of `value`, lowest first."""
    return [value[at : at + width] for at in range(0, len(value), width)]


def lookup(index: Value, width: int, entry: Callable[[int], int]) -> Value:
    """A table in logic: one LUT a bit, for an index as narrow as a LUT's input."""
    size = 1 << len(index)
    columns = (sum((entry(i) >> bit & 1) << i for i in range(size)) for bit in range(width))
    return Cat(Const(column, size).bit_select(index.as_unsigned(), 1) for column in columns)
