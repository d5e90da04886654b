"""Small tools for pipelines that never stall."""

from collections.abc import Callable, Sequence

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream


def flow(shape: ShapeLike) -> stream.Signature:
    """A stream with no back-pressure."""
    return stream.Signature(shape, always_ready=True)


def wire(m: Module, value: Value, name: str, bits: int | None = None) -> Signal:
    """An expression that is used more than once, which Amaranth would otherwise copy."""
    signal = Signal(len(value) if bits is None else bits, name=name)
    m.d.comb += signal.eq(value)
    return signal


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
