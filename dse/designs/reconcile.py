"""NewHope's reconciliation on its own."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dse.core.errors import BadInput
from dse.designs.base import Answer, Design, Request, Simulate, parameter
from dse.designs.operands import field, integers, residues, seeded_residues
from dse.reference import newhope as reference
from dse.sim import Phase, PhaseTrace, Trace, pack, unpack
from hdl.blocks.bank import Bank
from hdl.newhope.parameters import GROUP, HINT_BITS, RING, N, Q
from hdl.newhope.reconciliation import HelpRec, Rec


@dataclass(frozen=True, kw_only=True)
class Reconcile(Design):
    """HelpRec with its key bit for Bob, or Rec for Alice, at a group of four a cycle in each copy.

    With g groups, group i is entries i, i + g, i + 2g and i + 3g, of `x` and of the hints `r`.
    """

    name: ClassVar[str] = "reconcile"
    problem: ClassVar[Collection[str]] = ("role",)
    operations: ClassVar[Mapping[str, str]] = {
        "helprec": "bob: x (4g residues), dither (g bits) → hints r, key_bits",
        "rec": "alice: x, r → key_bits",
    }
    variants: ClassVar[Sequence[Mapping[str, object]]] = ({"role": "bob", "copies": 2},)

    role: str = parameter("alice", "Rec for alice, HelpRec for bob", choices=("alice", "bob"))
    copies: int = parameter(1, "groups a cycle", choices=(1, 2))

    def circuit(self) -> Bank:
        return Bank([Rec() if self.role == "alice" else HelpRec() for _ in range(self.copies)])

    def bench(self) -> Iterator[Phase]:
        """A random polynomial; then values beside the multiples of q/16, where the ties are."""
        edges = np.array([(k * Q // 16 + step) % Q for k in range(16) for step in (-1, 0, 1)])
        cases = {
            "polynomial": np.array(seeded_residues("x", N, Q)),
            "edges": edges[seeded_residues("edges", 8 * N, len(edges))],
        }
        for name, x in cases.items():
            if self.role == "alice":
                beside = seeded_residues("hints", len(x), 1 << HINT_BITS)
                results = [(reference.rec(x, beside), 1)]
            else:
                beside = seeded_residues("dither", len(x) // GROUP, 2)
                hints = reference.help_rec(x, beside)
                results = [*_rows(hints, HINT_BITS), (reference.rec(x, hints), 1)]
            feed, expect = self._operands(x, beside), self._side_by_side(results)
            yield Phase(name, {"operands": feed}, {"results": expect}, stalls=name == "edges")

    def _operands(self, x: reference.Integers, beside: reference.Integers) -> np.ndarray:
        others = _rows(beside, HINT_BITS) if self.role == "alice" else [(np.array(beside), 1)]
        return self._side_by_side([*_rows(x, RING.bits), *others])

    def _side_by_side(self, fields: Sequence[tuple[np.ndarray, int]]) -> np.ndarray:
        padded = [(np.pad(row, (0, -len(row) % self.copies)), width) for row, width in fields]
        copies = range(self.copies)
        return pack(*((row[at :: self.copies], width) for at in copies for row, width in padded))

    def figures(self, trace: Trace) -> dict[str, int]:
        return {"cycles": _elapsed(trace[0]), "cycles_io": _elapsed(trace[0])}

    def answer(self, request: Request, simulate: Simulate) -> Answer:
        role = "alice" if request["op"] == "rec" else "bob"
        if role != self.role:
            raise BadInput(f"{request['op']} needs role={role}")
        x = residues(request, "x", None, Q)
        groups, spare = divmod(len(x), GROUP)
        if spare:
            raise BadInput(f"x has {len(x)} entries, but needs a multiple of {GROUP}")
        name, count, most = ("r", len(x), 3) if role == "alice" else ("dither", groups, 1)
        operands = self._operands(x, integers(field(request, name), name, count, 0, most))
        [seen] = simulate(
            [Phase(request["op"], {"operands": operands}, {"results": len(operands)})]
        )
        widths = [1] if role == "alice" else [HINT_BITS] * GROUP + [1]
        fields = np.array(unpack(seen.outputs["results"], *widths * self.copies))
        rows = fields.T.reshape(-1, len(widths))[:groups].T
        hints = {"r": rows[:-1].ravel().tolist()} if role == "bob" else {}
        return hints | {"key_bits": rows[-1].tolist(), "cycles": _elapsed(seen)}


def _rows(values: reference.Integers, width: int) -> list[tuple[np.ndarray, int]]:
    return [(row, width) for row in np.reshape(values, (GROUP, -1))]


def _elapsed(seen: PhaseTrace) -> int:
    return seen.span("operands", "results")
