"""A family of your own: a modular adder, with one or two stages between its registers."""

from collections.abc import Iterator
from dataclasses import dataclass

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from dse.designs import Design, parameter
from dse.designs.operands import seeded_residues
from dse.sim import Phase, Trace, pack
from hdl.errors import ParameterError
from hdl.streams import delayed, delayed_flag


class ModularAdder(wiring.Component):
    """c = a + b mod q, one sum a cycle, with a fixed latency and no back-pressure.

    Ports
    -----
    operands : in
        a and b, each in [0, q).
    sums : out
        c, in [0, q), in the order of the operands.
    """

    operands: stream.Interface
    sums: stream.Interface

    def __init__(self, q: int, stages: int) -> None:
        self.q, self.stages = q, stages
        pair = data.StructLayout({"a": range(q), "b": range(q)})
        super().__init__(
            {
                "operands": In(stream.Signature(pair, always_ready=True)),
                "sums": Out(stream.Signature(range(q), always_ready=True)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # Registers at the ports keep a neighbour's logic out of this circuit's paths.
        a, b = (delayed(m, self.operands.payload[name], 1) for name in ("a", "b"))
        total = delayed(m, a + b, self.stages - 1)
        reduced = Signal(range(self.q))
        m.d.comb += reduced.eq(Mux(total >= self.q, total - self.q, total))
        m.d.comb += self.sums.payload.eq(delayed(m, reduced, 1))
        m.d.comb += self.sums.valid.eq(delayed_flag(m, self.operands.valid, self.stages + 1))
        return m


@dataclass(frozen=True, kw_only=True)
class ModAdd(Design):
    """A pipelined modular adder."""

    name = "mod_add"
    problem = ("q",)

    q: int = parameter(12289, "the modulus")
    stages: int = parameter(1, "stages for the sum and its correction", choices=(1, 2))

    def __post_init__(self) -> None:
        if not 2 <= self.q < 2**64:
            raise ParameterError(f"q={self.q} must be at least 2 and below 2^64")

    def circuit(self) -> ModularAdder:
        return ModularAdder(self.q, self.stages)

    def bench(self) -> Iterator[Phase]:
        q, bits = self.q, (self.q - 1).bit_length()
        for name, a, b in (
            ("batch", seeded_residues("a", 256, q), seeded_residues("b", 256, q)),
            ("extremes", [0, 0, 1, q - 1], [0, q - 1, q - 1, q - 1]),
        ):
            yield Phase(
                name,
                feed={"operands": pack((a, bits), (b, bits))},
                expect={"sums": [(x + y) % q for x, y in zip(a, b, strict=True)]},
                stalls=name == "extremes",
            )

    def figures(self, trace: Trace) -> dict[str, int]:
        batch = trace[0]
        cycles = batch.span("operands", "sums")
        return {"cycles": cycles, "cycles_io": cycles}
