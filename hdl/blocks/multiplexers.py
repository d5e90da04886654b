"""Multiplexers, in the forms that map to the fewest cells."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data


def lanes_of(row: data.View) -> list[Value]:
    return [row[lane] for lane in range(len(row))]


def gated(m: Module, keep: Value, value: Value, otherwise: int = 0) -> Signal:
    """`value` a cycle later, or a constant unless `keep`: a flip-flop's reset, which takes no LUT.

    An ECP5 flip-flop resets only to its initial value. One LUT merges four values that are gated
    to zero, where a multiplexer takes three.
    """
    register = Signal(value.shape(), init=otherwise, reset_less=True, name="gated")
    m.d.sync += register.eq(Mux(keep, value, otherwise))
    return register


def one_hot(index: Value) -> Value:
    return Cat(index == value for value in range(1 << len(index)))


def selected(m: Module, values: Sequence[Value], choice: Value) -> Value:
    """The one of an even number of `values` whose bit is set in `choice`."""
    pairs = []
    for index in range(0, len(values), 2):
        # Kept, each pair is one LUT. Left to itself, ABC builds wide LUTs of twice the size.
        pair = Signal(values[index].shape(), attrs={"keep": 1})
        first, second = (Mux(choice[i], values[i], 0) for i in (index, index + 1))
        m.d.comb += pair.eq(first | second)
        pairs.append(pair)
    return reduce(or_, pairs)
