"""Multipliers of a residue mod 2^bits by the magnitude of a small secret."""

from amaranth import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdl.errors import ParameterError
from hdl.streams import delayed

#: 7 is the first number that is not a sum of two powers of two.
NARROW_SECRET = 6
#: FrodoKEM-640's noise reaches this far. It takes a second adder, and a fourth bit.
WIDE_SECRET = 12


class Multiplier(wiring.Component):
    """`product` = `a` · `magnitude` mod 2^bits, `latency` cycles later.

    `magnitude` is at most `largest`. Unless it is `pipelined`, the multiplier has no register.
    """

    a: Signal
    magnitude: Signal
    product: Signal

    #: The registers inside it when it is pipelined.
    _STAGES = 0

    def __init__(self, bits: int, *, largest: int = NARROW_SECRET, pipelined: bool = False) -> None:
        if largest not in (NARROW_SECRET, WIDE_SECRET):
            raise ParameterError(f"largest={largest} must be {NARROW_SECRET} or {WIDE_SECRET}")
        self.largest, self.latency = largest, self._STAGES if pipelined else 0
        magnitude = In(largest.bit_length())
        super().__init__({"a": In(bits), "magnitude": magnitude, "product": Out(bits)})

    def elaborate(self, platform: object) -> Module:
        raise NotImplementedError


class FilianoreMultiplier(Multiplier):
    """One adder behind two multiplexers (Bian et al., Fig. 3): 0 to 6 is {0, 2, 4} + {0, 1, 2}.

    Beyond the paper, 0 to 12 is {0, 4, 8} + {0, 2} + {0, 1, 2}.
    """

    # With its selects decoded a cycle ahead, each bit of a multiplexer is one 4-input LUT.
    _STAGES = 1

    def elaborate(self, platform: object) -> Module:
        m = Module()
        one, two, four = (self.magnitude[bit] for bit in range(3))
        a = delayed(m, self.a, self.latency)

        def shifted_if(selected: Value, places: int) -> Value:
            select = delayed(m, selected, self.latency)
            return a.shift_left(places)[: len(a)] & select.replicate(len(a))

        if self.largest == NARROW_SECRET:
            larger = shifted_if(four, 2) | shifted_if(two & ~four, 1)
            smaller = shifted_if(two & four, 1) | shifted_if(one, 0)
        else:
            eight = self.magnitude[3]
            larger = shifted_if(eight, 3) | shifted_if(four & ~eight, 2)
            larger += shifted_if(two | eight & four, 1)
            smaller = shifted_if(eight & four, 1) | shifted_if(one, 0)
        m.d.comb += self.product.eq(larger + smaller)
        return m


class PlainMultiplier(Multiplier):
    """The baseline: whatever the tools make of `*`, which on an FPGA is a DSP block."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.product.eq(self.a * self.magnitude)
        return m


MULTIPLIERS: dict[str, type[Multiplier]] = {
    "filianore": FilianoreMultiplier,
    "plain": PlainMultiplier,
}
