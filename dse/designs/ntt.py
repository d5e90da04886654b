"""An NTT core, in this project's architecture or in one of the papers'."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from dse.designs._arithmetic import ModularDesign
from dse.designs.base import Answer, Request, Simulate, parameter
from dse.designs.operands import residues, seeded_residues
from dse.reference import polynomials
from dse.sim import Phase, PhaseTrace, Trace
from hdl.blocks import memories
from hdl.errors import ParameterError
from hdl.ntt.interface import NttCore, Op, Pass
from hdl.ntt.kuo import KuoNtt
from hdl.ntt.lazy.core import LazyNtt
from hdl.ntt.lazy.engine import ram_kind, rom_kind
from hdl.ntt.lazy.geometry import Geometry
from hdl.ntt.nguyen import NguyenNtt
from hdl.rings import RING_ALIASES, RINGS, Ring

_PAPERS: dict[str, Any] = {"kuo": KuoNtt, "nguyen": NguyenNtt}
_TWO_OPERANDS = (Op.POINTWISE, Op.MULTIPLY)


@dataclass(frozen=True, kw_only=True)
class Ntt(ModularDesign):
    """A core that loads, transforms, multiplies and unloads polynomials mod X^n + 1."""

    name: ClassVar[str] = "ntt"
    operations: ClassVar[Mapping[str, str]] = {
        "forward": "a → c, its transform",
        "inverse": "a → c, the polynomial whose transform is a",
        "pointwise": "transforms a, b → c, the transform of their product",
        "multiply": "a, b → c = a·b mod X^n + 1",
    }
    problem: ClassVar[Collection[str]] = ("n", "q", "root")
    presets: ClassVar[Collection[str]] = ("ring",)
    small: ClassVar[Mapping[str, object]] = {"n": 64, "q": 12289}
    variants: ClassVar[Sequence[Mapping[str, object]]] = ({"arch": "kuo"}, {"arch": "nguyen"})

    ring: str | None = parameter(
        None,
        "a named ring, in place of n and q; newhope if none is given",
        choices=tuple(RINGS),
        aliases=RING_ALIASES,
    )
    n: int | None = parameter(None, "coefficients: a power of two from 16 to 65,536")
    q: int | None = parameter(None, "the modulus: a prime below 2^64 that is 1 mod n")
    root: int | None = parameter(None, "a root of unity of order 2n, or n if there is none")
    butterflies: int = parameter(4, "butterfly units: a power of two up to 32")
    arch: str = parameter("lazy", "this project's core, or a paper's", choices=("lazy", *_PAPERS))
    columns: int | None = parameter(
        None, "lazy: layers for each trip to memory; auto is 2 where possible", choices=(1, 2)
    )
    ram: str | None = parameter(None, "lazy: where polynomials are kept", choices=memories.KINDS)
    rom: str | None = parameter(None, "lazy: where twiddles are kept", choices=memories.KINDS)
    reorder: bool | None = parameter(
        None, "kuo, nguyen: a transform runs the reordering pass; auto is yes for kuo only"
    )

    def __post_init__(self) -> None:
        ring = self._resolve_ring()
        if self.arch == "lazy":
            self._refuse(reorder=self.reorder is not None)
            geometry = Geometry.of(ring, self.butterflies, self.columns)
            self.resolve_style(ring.q)
            self.resolve(
                columns=geometry.columns,
                ram=self.ram or ram_kind(geometry, self.style_for(ring.q)),
                rom=self.rom or rom_kind(geometry),
            )
            return
        self._refuse(
            **{key: getattr(self, key) is not None for key in ("columns", "ram", "rom")},
            dsp_constants=self.dsp_constants is not None,
            dsp_product=not self.dsp_product,
            adders_per_stage=self.adders_per_stage != ModularDesign.adders_per_stage,
        )
        reorder = self.arch == "kuo" if self.reorder is None else self.reorder
        self.resolve(reducer=self.reducer or "kred", reorder=reorder)
        _PAPERS[self.arch].check(ring, **self._paper_choices)

    def _resolve_ring(self) -> Ring:
        name = RING_ALIASES.get(self.ring or "", self.ring)
        if name is None and self.n is None and self.q is None:
            name = "newhope"
        if name is not None and name not in RINGS:
            raise ParameterError(f"there is no ring {name!r}; known: {', '.join(RINGS)}")
        named = RINGS[name or "newhope"]
        n, q = (named.n if self.n is None else self.n), (named.q if self.q is None else self.q)
        if name is not None and (n, q) != (named.n, named.q):
            raise ParameterError(
                f"ring={name} has n={named.n} and q={named.q}; give either a ring, or n and q"
            )
        ring = Ring.of(n, q, named.root if name and self.root is None else self.root)
        name = name or next((key for key, known in RINGS.items() if known == ring), None)
        self.resolve(ring=name, n=n, q=q, root=ring.root)
        return ring

    def _refuse(self, **given: bool) -> None:
        for key, is_given in given.items():
            if is_given:
                raise ParameterError(f"{key} does not apply to arch={self.arch}; leave it out")

    @property
    def _ring(self) -> Ring:
        assert self.n and self.q and self.root
        return Ring(self.n, self.q, self.root)

    @property
    def _paper_choices(self) -> dict[str, Any]:
        return {"butterflies": self.butterflies, "reducer": self.reducer, "reorder": self.reorder}

    def circuit(self) -> NttCore:
        ring = self._ring
        if self.arch in _PAPERS:
            return _PAPERS[self.arch](ring, **self._paper_choices)
        geometry = Geometry.of(ring, self.butterflies, self.columns)
        return LazyNtt(geometry, self.style_for(ring.q), ram=self.ram, rom=self.rom)

    def phase(
        self,
        op: Op,
        operands: Sequence[int],
        results: Sequence[int] | int,
        *,
        stalls: bool = False,
    ) -> Phase:
        """One operation, from its command to its last result."""
        return Phase(
            op.name.lower(),
            {"command": [op.value], "operands": operands},
            {"results": results},
            stalls=stalls,
            # No word moves while it computes: three transforms on one butterfly, and some more.
            patience=4 * self._ring.n * (self._ring.log_n + 4),
        )

    def _expected(self, op: Op, a: Sequence[int], b: Sequence[int]) -> list[int]:
        q, root = self._ring.q, self._ring.root
        # The papers' cores keep the transform in natural order.
        order = polynomials.bit_reversed if self.arch in _PAPERS else list
        if op is Op.FORWARD:
            return order(polynomials.forward(a, q, root))
        if op is Op.INVERSE:
            return polynomials.inverse(order(a), q, root)
        if op is Op.POINTWISE:
            return polynomials.pointwise(a, b, q, root)
        return polynomials.multiply(a, b, q)

    def bench(self) -> Iterator[Phase]:
        """Every operation on random operands, then under back-pressure, then on extreme ones."""
        n, q = self._ring.n, self._ring.q
        a, b = seeded_residues("a", n, q), seeded_residues("b", n, q)
        zero, full = [0] * n, [q - 1] * n
        lowest, highest = [q - 1, *zero[1:]], [*zero[1:], 1]
        jagged = [(q - 1) * (i.bit_count() % 2) for i in range(n)]
        cases = [(op, a, b, False) for op in Op] + [(op, b, jagged, True) for op in Op]
        cases += [(op, full, full, False) for op in Op]
        cases += [
            (Op.FORWARD, zero, zero, False),
            (Op.INVERSE, jagged, zero, False),
            (Op.FORWARD, highest, zero, False),
            (Op.MULTIPLY, highest, highest, False),
            (Op.MULTIPLY, lowest, jagged, False),
        ]
        for op, first, second, stalls in cases:
            operands = first + second if op in _TWO_OPERANDS else first
            yield self.phase(op, operands, self._expected(op, first, second), stalls=stalls)

    def figures(self, trace: Trace) -> dict[str, int]:
        """`cycles` is a forward transform, from its last operand to "done", and so are the counts
        of the other operations. Those that end in `_io` run from the first operand to the last
        result. The rest divide the forward transform into its passes.
        """

        figures = {}
        # A user's core may lack some of the operations.
        for op in Op:
            name = "cycles" if op is Op.FORWARD else f"cycles_{op.name.lower()}"
            if runs := [seen for seen in trace if seen.name == op.name.lower()]:
                figures[name] = max(map(_computing, runs))
                if op in (Op.FORWARD, Op.MULTIPLY):
                    figures[f"{name}_io"] = _with_loading(runs[0])
        if "cycles" not in figures:
            return figures
        forward = trace[0]
        ends = [forward.last("operands"), *forward.arrivals["passes"]]
        for kind, start, end in zip(forward.outputs["passes"], ends, ends[1:], strict=False):
            key = f"cycles_{Pass(kind).name.lower()}"
            figures[key] = figures.get(key, 0) + end - start
        return figures

    def answer(self, request: Request, simulate: Simulate) -> Answer:
        op, ring = Op[request["op"].upper()], self._ring
        names = "ab" if op in _TWO_OPERANDS else "a"
        operands = [value for name in names for value in residues(request, name, ring.n, ring.q)]
        [seen] = simulate([self.phase(op, operands, ring.n)])
        return {"c": seen.outputs["results"], "cycles": _computing(seen)}


def _computing(seen: PhaseTrace) -> int:
    """From the last operand, which starts the computation, to "done"."""
    return seen.last("passes") - seen.last("operands")


def _with_loading(seen: PhaseTrace) -> int:
    return seen.span("operands", "results")
