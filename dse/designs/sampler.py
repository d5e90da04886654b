"""The samplers of NewHope and ML-KEM on their own, without the Keccak core that feeds them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from dse.core.errors import BadInput
from dse.designs.base import Answer, Design, Request, Simulate, parameter
from dse.designs.operands import hex_bytes, seeded_bytes
from dse.reference import mlkem
from dse.reference import newhope as reference
from dse.reference.newhope import N, Q
from dse.sim import Phase, Trace, pack, unpack
from hdl.blocks.bank import Bank
from hdl.sampling.samplers import (
    NOISE_BITS,
    PARSED_BITS,
    SMALL_NOISE_BITS,
    Binomial,
    Parse,
    SmallBinomial,
)

_ETAS = {"cbd2": 2, "cbd3": 3}
#: For each rejection sampler: its modulus, the bits of a candidate, and the degree of its ring.
_UNIFORM = {"parse": (Q, PARSED_BITS, N), "sample-ntt": (mlkem.Q, 12, mlkem.N)}


@dataclass(frozen=True, kw_only=True)
class Sampler(Design):
    """A public polynomial by rejection, or binomial noise, from a word of random bits a cycle."""

    name: ClassVar[str] = "sampler"
    operations: ClassVar[Mapping[str, str]] = {
        "sample": "stream (bytes, in whole words) → samples; rejection gives whole fours"
    }
    variants: ClassVar[Sequence[Mapping[str, object]]] = ({"kind": "parse"}, {"kind": "cbd3"})
    problem: ClassVar[Sequence[str]] = ("kind",)

    kind: str = parameter(
        "binomial",
        "NewHope's ψ16 or Parse; ML-KEM's noise for η = 2 or 3, or its SampleNTT",
        choices=("binomial", "parse", *_ETAS, "sample-ntt"),
        aliases={"uniform": "parse", "psi16": "binomial"},
    )

    def _unit(self) -> Parse | Binomial | SmallBinomial:
        if self.kind in _UNIFORM:
            return Parse(*_UNIFORM[self.kind][:2])
        return SmallBinomial(_ETAS[self.kind]) if self.kind in _ETAS else Binomial()

    def circuit(self) -> Bank:
        return Bank([self._unit()])

    @property
    def _widths(self) -> list[int]:
        """The samples of one word of results."""
        if self.kind in _UNIFORM:
            return [_UNIFORM[self.kind][1]] * Parse.lanes
        if self.kind in _ETAS:
            return [SMALL_NOISE_BITS] * SmallBinomial.lanes
        return [NOISE_BITS] * Binomial.lanes

    @property
    def _word_bits(self) -> int:
        if self.kind in _UNIFORM:
            return sum(self._widths)
        return 2 * _ETAS.get(self.kind, 16) * len(self._widths)

    def bench(self) -> Iterator[Phase]:
        """One polynomial; then, with gaps, the extremes and each pattern of rejections."""
        stream = seeded_bytes("sampler", 4 * N)
        if self.kind == "binomial":
            halves = [(1 << ones) - 1 for ones in range(17)]
            extremes = reference.pack([h for a in halves for b in halves for h in (a, b, b, a)], 16)
            yield self._checked("polynomial", stream, reference.binomial(stream))
            yield self._checked("extremes", extremes, reference.binomial(extremes))
            return
        if eta := _ETAS.get(self.kind):
            every = mlkem.encode([bits for bits in range(4**eta) for _ in range(8)], 2 * eta)
            for name, given in (("polynomial", stream[: 64 * eta]), ("extremes", every)):
                yield self._checked(name, given, mlkem.binomial(given, eta))
            return
        q, bits, n = _UNIFORM[self.kind]
        limit, words = (1 << bits) // q * q, mlkem.decode(stream, bits)
        words = words[: [at for at, word in enumerate(words) if word < limit][n - 1] + 1]
        # Words that are rejected fill up the last lane, so that no sample is left waiting.
        words += [limit] * (-len(words) % Parse.lanes)
        patterns = [
            limit + at if (a | b << 4) >> at & 1 else limit - 1 - at - 8 * b
            for a in range(16)
            for b in range(16)
            for at in range(8)
        ]
        for name, candidates in (("polynomial", words), ("extremes", patterns)):
            accepted = [word for word in candidates if word < limit]
            yield self._checked(name, mlkem.encode(candidates, bits), accepted)

    def _checked(self, name: str, stream: bytes, samples: reference.Integers) -> Phase:
        lanes = len(self._widths)
        results = pack(*((samples[at::lanes], width) for at, width in enumerate(self._widths)))
        feed = {"operands": mlkem.decode(stream, self._word_bits)}
        return Phase(name, feed, {"results": results}, stalls=name == "extremes")

    def figures(self, trace: Trace) -> dict[str, int]:
        cycles = trace[0].span("operands", "results")
        return {"cycles": cycles, "cycles_io": cycles}

    def answer(self, request: Request, simulate: Simulate) -> Answer:
        stream = hex_bytes(request, "stream", None)
        size = self._word_bits // 8
        if not stream or len(stream) % size:
            raise BadInput(f"stream has {len(stream)} bytes, but needs a multiple of {size}")
        words = [
            int.from_bytes(stream[at : at + size], "little") for at in range(0, len(stream), size)
        ]
        unit = Parse if self.kind in _UNIFORM else SmallBinomial if self.kind in _ETAS else Binomial
        cycles = len(words) + 1 + unit.latency
        [seen] = simulate([Phase("sample", {"operands": words}, min_cycles=cycles)])
        lanes = unpack(seen.outputs["results"], *self._widths)
        samples = [sample for word in zip(*lanes, strict=True) for sample in word]
        if self.kind not in _UNIFORM:
            sign = 1 << self._widths[0] - 1
            samples = [(sample ^ sign) - sign for sample in samples]
        return {"samples": samples, "cycles": seen.cycles}
