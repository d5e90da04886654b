"""A Cooley-Tukey butterfly on its own: the unit on which reducers are ranked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dse.designs._arithmetic import ModularUnit
from dse.designs.base import Answer, Request, Simulate
from dse.designs.calls import Array, Call
from dse.designs.operands import residues
from dse.sim import Phase, pack, unpack
from hdl.arith import units


@dataclass(frozen=True, kw_only=True)
class Butterfly(ModularUnit):
    """A pipelined butterfly, with the reducer's scale folded into its twiddle."""

    name: ClassVar[str] = "butterfly"
    operations: ClassVar[Mapping[str, str]] = {
        "butterfly": "lists a, b, w → x = a + w·b and y = a - w·b mod q"
    }

    def circuit(self) -> units.Butterfly:
        return units.Butterfly(self.q, self.style_for(self.q))

    @property
    def _twiddle_factor(self) -> int:
        return units.twiddle_factor(self.q, self.style_for(self.q))

    def _operands(self, *fields: Sequence[int]) -> dict[str, np.ndarray]:
        return {"operands": pack(*((values, self.bits) for values in fields))}

    def calls(self) -> Iterator[Call]:
        arrays = [Array("abw", "operands", 3, self.bits), Array("xy", "results", 2, self.bits)]
        text = f"a, b and w · {self._twiddle_factor} mod q → a + w·b and a - w·b mod q"
        yield Call("butterfly", text, arrays)

    def bench(self) -> Iterator[Phase]:
        q, unfold = self.q, pow(self._twiddle_factor, -1, self.q)
        # The extremes are those of the stored twiddle, since that is what the multiplier sees.
        for name, (a, b, stored) in (
            ("batch", self.random_operands(3)),
            ("extremes", self.extreme_operands(3)),
        ):
            t = [value * w * unfold for value, w in zip(b, stored, strict=True)]
            x, y = ([(u + sign * v) % q for u, v in zip(a, t, strict=True)] for sign in (1, -1))
            results = pack((x, self.bits), (y, self.bits))
            yield Phase(
                name, self._operands(a, b, stored), {"results": results}, stalls=name == "extremes"
            )

    def answer(self, request: Request, simulate: Simulate) -> Answer:
        a = residues(request, "a", None, self.q)
        b, w = (residues(request, name, len(a), self.q) for name in "bw")
        factor = self._twiddle_factor
        operands = self._operands(a, b, [twiddle * factor % self.q for twiddle in w])
        [seen] = simulate([Phase("butterfly", operands, {"results": len(a)})])
        x, y = unpack(seen.outputs["results"], self.bits, self.bits)
        return {"x": x, "y": y, "cycles": self.elapsed(seen)}
