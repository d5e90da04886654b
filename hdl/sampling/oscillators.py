"""The ring-oscillator source of Wold and Tan, which Kuo et al. use with 32 rings.

Each ring is sampled by a flip-flop of its own before the XOR tree, so that the tree sees only
settled levels. The entropy of the result is unmeasured: it depends on the jitter of a real device.
"""

from amaranth import Cat, Instance, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.blocks.logic import split
from hdl.errors import ParameterError
from hdl.streams import registered

FAMILIES = ("ecp5", "xc7")


class RingSampler(wiring.Component):
    """Samples `rings`, XORs them into a bit a cycle, and gathers `width` bits into a word.

    No bit is used twice: gathering starts again only once a word has been taken.
    """

    rings: Signal
    random: stream.Interface

    def __init__(self, rings: int, width: int) -> None:
        self.width = width
        super().__init__({"rings": In(rings), "random": Out(stream.Signature(width))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        level, depth = registered(m, self.rings), 1
        while len(level) > 1:
            level = registered(m, Cat(six.xor() for six in split(level, 6)))
            depth += 1
        # The count starts below zero, so that what the tree held at power-up is shifted through.
        count = Signal(range(-depth, self.width), init=-depth)
        word = self.random.payload
        with m.If(~self.random.valid):
            full = count == self.width - 1
            m.d.sync += [word.eq(Cat(word[1:], level)), self.random.valid.eq(full)]
            m.d.sync += count.eq(Mux(full, 0, count + 1))
        with m.Elif(self.random.ready):
            m.d.sync += self.random.valid.eq(0)
        return m


class RandomSource(wiring.Component):
    """Random bits from free-running rings of inverters, a bit a cycle. Its entropy is unmeasured.

    The inverters are LUT cells of one FPGA family, since synthesis would fold inferred ones away.

    Ports
    -----
    random : out
        Raw bits, with no conditioning or health test. At 64 bits it fits NewHope's `random` port.
    """

    random: stream.Interface

    def __init__(self, family: str, rings: int = 32, inverters: int = 3, width: int = 64) -> None:
        if family not in FAMILIES:
            raise ParameterError(
                f"ring oscillators need an FPGA target: use {' or '.join(FAMILIES)}"
            )
        self.check(rings, inverters, width)
        self.family, self.rings, self.inverters, self.width = family, rings, inverters, width
        super().__init__({"random": Out(stream.Signature(width))})

    @staticmethod
    def check(rings: int, inverters: int, width: int) -> None:
        for name, value in {"rings": rings, "inverters": inverters, "width": width}.items():
            if not 1 <= value <= 1024:
                raise ParameterError(f"{name}={value} is out of range: it runs from 1 to 1024")
        if inverters % 2 == 0:
            raise ParameterError(
                f"inverters={inverters} is even, so a ring would not oscillate; try {inverters + 1}"
            )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.sampler = sampler = RingSampler(self.rings, self.width)
        wiring.connect(m, sampler.random, wiring.flipped(self.random))
        for tap in split(sampler.rings, 1):
            nodes = [Signal() for _ in range(self.inverters)]
            for index, node in enumerate(nodes):
                m.submodules += self._inverter(nodes[index - 1], node)
            m.d.comb += tap.eq(nodes[0])
        return m

    def _inverter(self, i: Value, o: Value) -> Instance:
        if self.family == "xc7":
            return Instance("LUT1", a_keep=1, p_INIT=0b01, i_I0=i, o_O=o)
        return Instance("LUT4", a_keep=1, p_INIT=0x5555, i_A=i, i_B=0, i_C=0, i_D=0, o_Z=o)
