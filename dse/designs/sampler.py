"""NewHope's samplers on their own, without the Keccak core that feeds them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from dse.core.errors import BadInput
from dse.designs._words import WORD_BYTES, to_words
from dse.designs.base import Answer, Design, Request, Simulate, parameter
from dse.designs.operands import hex_bytes, seeded_bytes
from dse.reference import newhope as reference
from dse.reference.newhope import N, Q
from dse.sim import Phase, Trace, pack, unpack
from hdl.blocks.bank import Bank
from hdl.sampling.samplers import NOISE_BITS, PARSED_BITS, Binomial, Parse


@dataclass(frozen=True, kw_only=True)
class Sampler(Design):
    """Parse, which gives NewHope's public polynomial, or its ψ16 noise, from 64 bits a cycle."""

    name: ClassVar[str] = "sampler"
    operations: ClassVar[Mapping[str, str]] = {
        "sample": "stream (bytes, a multiple of 8) → samples; Parse gives whole fours, below 5q"
    }
    variants: ClassVar[Sequence[Mapping[str, object]]] = ({"kind": "parse"},)
    problem: ClassVar[Sequence[str]] = ("kind",)

    kind: str = parameter(
        "binomial",
        "ψ16, or uniform by rejection",
        choices=("binomial", "parse"),
        aliases={"uniform": "parse", "psi16": "binomial"},
    )

    def circuit(self) -> Bank:
        return Bank([Parse(Q) if self.kind == "parse" else Binomial()])

    def bench(self) -> Iterator[Phase]:
        """One polynomial; then, with gaps, the extremes and each pattern of rejections."""
        stream = seeded_bytes("sampler", 4 * N)
        if self.kind == "binomial":
            halves = [(1 << ones) - 1 for ones in range(17)]
            extremes = reference.pack([h for a in halves for b in halves for h in (a, b, b, a)], 16)
            yield self._checked("polynomial", stream, reference.binomial(stream))
            yield self._checked("extremes", extremes, reference.binomial(extremes))
            return
        # Words that are rejected fill up the last lane, so that no sample is left waiting.
        words = reference.unpack(stream, PARSED_BITS)
        words = words[: (words < 5 * Q).nonzero()[0][N - 1] + 1].tolist()
        words += [5 * Q] * (-len(words) % Parse.lanes)
        patterns = [
            5 * Q + at if (a | b << 4) >> at & 1 else 5 * Q - 1 - at - 8 * b
            for a in range(16)
            for b in range(16)
            for at in range(8)
        ]
        for name, given in (("polynomial", words), ("extremes", patterns)):
            accepted = [word for word in given if word < 5 * Q]
            yield self._checked(name, reference.pack(given, PARSED_BITS), accepted)

    @property
    def _widths(self) -> list[int]:
        return (
            [PARSED_BITS] * Parse.lanes if self.kind == "parse" else [NOISE_BITS] * Binomial.lanes
        )

    def _checked(self, name: str, stream: bytes, samples: reference.Integers) -> Phase:
        lanes = len(self._widths)
        results = pack(*((samples[at::lanes], width) for at, width in enumerate(self._widths)))
        feed = {"operands": to_words(stream)}
        return Phase(name, feed, {"results": results}, stalls=name == "extremes")

    def figures(self, trace: Trace) -> dict[str, int]:
        cycles = trace[0].span("operands", "results")
        return {"cycles": cycles, "cycles_io": cycles}

    def answer(self, request: Request, simulate: Simulate) -> Answer:
        stream = hex_bytes(request, "stream", None)
        if not stream or len(stream) % WORD_BYTES:
            raise BadInput(f"stream has {len(stream)} bytes, but needs a multiple of {WORD_BYTES}")
        words = to_words(stream)
        cycles = len(words) + 1 + (Parse if self.kind == "parse" else Binomial).latency
        [seen] = simulate([Phase("sample", {"operands": words}, min_cycles=cycles)])
        lanes = unpack(seen.outputs["results"], *self._widths)
        samples = [sample for word in zip(*lanes, strict=True) for sample in word]
        if self.kind == "binomial":
            sign = 1 << NOISE_BITS - 1
            samples = [(sample ^ sign) - sign for sample in samples]
        return {"samples": samples, "cycles": seen.cycles}
