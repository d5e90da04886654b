"""Registers for the edge of a circuit, so that no logic hides between a port and a flip-flop."""

from amaranth import Module, Shape, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


def registered(
    m: Module, value: Value, shape: Shape | int | None = None, name: str = "register"
) -> Signal:
    """`value` a cycle later, cut to `shape` where its range is known to be narrower."""
    register = Signal(value.shape() if shape is None else shape, reset_less=True, name=name)
    m.d.sync += register.eq(value)
    return register


def delayed(m: Module, value: Value, cycles: int, name: str = "delayed") -> Value:
    """`value` as it was `cycles` ago. The registers ignore reset, so they can pack into LUTs."""
    for _ in range(cycles):
        value = registered(m, value, name=name)
    return value


def delayed_flag(m: Module, flag: Value, cycles: int, name: str = "delayed_flag") -> Value:
    """Like `delayed`, for control: a reset clears whatever is on its way."""
    for _ in range(cycles):
        register = Signal(flag.shape(), name=name)
        m.d.sync += register.eq(flag)
        flag = register
    return flag


class SkidBuffer(wiring.Component):
    """A stream register whose `i.ready`, `o.valid` and `o.payload` all come from flip-flops.

    Latency 1, a word a cycle. `i.ready` can therefore enable a whole pipeline in front of it.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, shape: ShapeLike, *, cleared: bool = False) -> None:
        """A reset leaves the words inside as they are, unless they are to be `cleared`."""
        self._cleared = cleared
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        incoming = Value.cast(self.i.payload)
        spare = Signal(len(incoming), reset_less=not self._cleared)
        held = Signal(len(incoming), reset_less=not self._cleared)
        empty = Signal(init=1)
        m.d.comb += [self.i.ready.eq(empty), Value.cast(self.o.payload).eq(held)]

        with m.If(empty):
            m.d.sync += spare.eq(incoming)
        with m.If(self.o.ready | ~self.o.valid):
            m.d.sync += [empty.eq(1), self.o.valid.eq(self.i.valid | ~empty)]
            with m.If(empty):
                m.d.sync += held.eq(incoming)
            with m.Else():
                m.d.sync += held.eq(spare)
        with m.Elif(self.i.valid):
            m.d.sync += empty.eq(0)
        return m
