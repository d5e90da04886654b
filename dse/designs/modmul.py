"""A modular multiplier on its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from dse.designs._arithmetic import ModularUnit
from dse.designs.base import Answer, Request, Simulate
from dse.designs.calls import Array, Call
from dse.designs.operands import residues
from dse.sim import Phase, pack
from hdl.arith.units import ModularMultiplier


@dataclass(frozen=True, kw_only=True)
class Modmul(ModularUnit):
    """A pipelined modular multiplier, with any scale factor removed in the circuit."""

    name: ClassVar[str] = "modmul"
    operations: ClassVar[Mapping[str, str]] = {"multiply": "lists a, b → c = a·b mod q"}
    has_twiddles: ClassVar[bool] = False

    def circuit(self) -> ModularMultiplier:
        return ModularMultiplier(self.q, self.style_for(self.q))

    def calls(self) -> Iterator[Call]:
        arrays = [Array("ab", "operands", 2, self.bits), Array("c", "results", 1, self.bits)]
        yield Call("multiply", "c[0] = ab[0] · ab[1] mod q", arrays)

    def bench(self) -> Iterator[Phase]:
        for name, (a, b) in (
            ("batch", self.random_operands(2)),
            ("extremes", self.extreme_operands(2)),
        ):
            yield Phase(
                name,
                {"operands": pack((a, self.bits), (b, self.bits))},
                {"results": [x * y % self.q for x, y in zip(a, b, strict=True)]},
                stalls=name == "extremes",
            )

    def answer(self, request: Request, simulate: Simulate) -> Answer:
        a = residues(request, "a", None, self.q)
        b = residues(request, "b", len(a), self.q)
        operands = pack((a, self.bits), (b, self.bits))
        [seen] = simulate([Phase("multiply", {"operands": operands}, {"results": len(a)})])
        return {"c": seen.outputs["results"], "cycles": self.elapsed(seen)}
