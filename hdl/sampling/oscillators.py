"""The ring-oscillator source of Wold and Tan, which Kuo et al. use with 32 rings.

Each ring is sampled by a flip-flop of its own before the XOR tree, so that the tree sees only
settled levels. The entropy of the result is unmeasured: it depends on the jitter of a real device.
"""

from amaranth import Cat, Const, Instance, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.blocks.logic import split
from hdl.errors import ParameterError
from hdl.sampling.health import DETECTION_CYCLES, HealthTests
from hdl.streams import delayed_flag, registered

FAMILIES = ("ecp5", "xc7")


class RingSampler(wiring.Component):
    """Samples `rings`, XORs them into a bit a cycle, and gathers `width` bits into a word.

    No bit is used twice: gathering starts again only once a word has been taken. A word is held
    back until a run of equal bits that began within it would have raised the `alarm`.
    """

    rings: Signal
    random: stream.Interface
    alarm: stream.Interface

    def __init__(self, rings: int, width: int) -> None:
        self.width = width
        super().__init__({"rings": In(rings), **_ports(width)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.health = health = HealthTests()
        level, depth = registered(m, self.rings), 1
        while len(level) > 1:
            level = registered(m, Cat(six.xor() for six in split(level, 6)))
            depth += 1
        m.d.comb += [
            health.bit.eq(level),
            # What the tree held at power-up is no sample.
            health.enable.eq(delayed_flag(m, Const(1), depth)),
            self.alarm.valid.eq(health.failed),
            self.alarm.payload.eq(1),
        ]
        count, word = Signal(range(max(self.width, DETECTION_CYCLES))), self.random.payload
        m.d.sync += count.eq(count + 1)

        def after(cycles: int, state: str) -> None:
            with m.If(count == cycles - 1):
                m.d.sync += count.eq(0)
                m.next = state

        with m.FSM():
            with m.State("starting"):
                m.d.sync += count.eq(0)
                with m.If(health.started):
                    m.next = "gathering"
            with m.State("gathering"):
                m.d.sync += word.eq(Cat(word[1:], level))
                after(self.width, "holding")
            with m.State("holding"):
                after(DETECTION_CYCLES, "offering")
                with m.If(health.failed):
                    m.next = "stopped"
            with m.State("offering"):
                m.d.comb += self.random.valid.eq(1)
                m.d.sync += count.eq(0)
                with m.If(self.random.ready):
                    m.next = "gathering"
            with m.State("stopped"):
                pass
        return m


def _ports(width: int) -> dict[str, wiring.Member]:
    return {"random": Out(stream.Signature(width)), "alarm": Out(stream.Signature(1))}


class RandomSource(wiring.Component):
    """Random bits from rings of inverters, with health tests. Its entropy is unmeasured.

    The inverters are LUT cells of one FPGA family, since synthesis would fold inferred ones away.

    Ports
    -----
    random : out
        Raw bits, with no conditioning. At 64 bits it fits NewHope's `random` port. The first word
        comes after a start-up test of 1,024 bits.
    alarm : out
        Valid from the failure of a health test until a reset. No word is gathered for `random`
        meanwhile. It may be left open.
    """

    random: stream.Interface
    alarm: stream.Interface

    def __init__(self, family: str, rings: int = 32, inverters: int = 3, width: int = 64) -> None:
        if family not in FAMILIES:
            raise ParameterError(
                f"ring oscillators need an FPGA target: use {' or '.join(FAMILIES)}"
            )
        self.check(rings, inverters, width)
        self.family, self.rings, self.inverters, self.width = family, rings, inverters, width
        super().__init__(_ports(width))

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
        wiring.connect(m, sampler.alarm, wiring.flipped(self.alarm))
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
