"""Small tools for pipelines that never stall."""

from collections.abc import Callable, Sequence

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


def table_columns(table: Sequence[int], width: int) -> list[int]:
    """For each bit of an entry, that bit of every entry: the contents of its LUT."""
    return [
        sum((entry >> bit & 1) << row for row, entry in enumerate(table)) for bit in range(width)
    ]


def table_entry(table: Sequence[int], index: Value, width: int) -> Value:
    """`table[index]` in logic: one LUT a bit, for an index as narrow as a LUT's input."""
    columns = table_columns(table, width)
    return Cat(Const(column, len(table)).bit_select(index, 1) for column in columns)


def lookup(index: Value, width: int, entry: Callable[[int], int]) -> Value:
    """A function of a few bits, as a table."""
    return table_entry([*map(entry, range(1 << len(index)))], index.as_unsigned(), width)
