"""Alice's NewHope arithmetic on R-Filianore."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import ClassVar

import numpy as np

from dse.core.errors import WrongResult
from dse.designs.base import Answer, Design, Request, Simulate, parameter
from dse.designs.operands import residues, seeded_bytes, seeded_residues
from dse.designs.r_filianore.schedule import STEPS, Host, Pass
from dse.reference import polynomials
from dse.reference.noise import DISTRIBUTIONS
from dse.reference.r_filianore import Q, R, butterfly
from dse.sim import Phase, PhaseTrace, Trace
from hdl.errors import ParameterError
from hdl.frodo.r_filianore import WORD_BITS, Mode, RFilianoreUnit
from hdl.rings import MIN_N, Ring

# The largest n for which q has a root of unity of order 2n.
_MAX_N = 2048


@dataclass(frozen=True, kw_only=True)
class RFilianore(Design):
    """Alice's NewHope arithmetic on one multiply-and-reduce unit (Bian et al.).

    The host holds the polynomials and the twiddles. `cycles` is her whole share of a key exchange.
    """

    name: ClassVar[str] = "r-filianore"
    problem: ClassVar[Collection[str]] = ("n",)
    operations: ClassVar[Mapping[str, str]] = {
        "forward": "a, in bit-reversed order → c, NewHope's transform of it",
        "inverse": "a → c, in natural order",
        "offer": "a_hat, s, e → b_hat",
        "finish": "s, u_hat → v (transforms s first, which `cycles` leaves out)",
    }
    figure_help: ClassVar[Mapping[str, str]] = {
        "bytes_read": "what the main operation reads from the host's memory",
        "bytes_written": "what it writes there",
        "input_bits": "the operand bits that enter in a cycle",
        "output_bits": "the bits of a word of results",
    }
    small: ClassVar[Mapping[str, object]] = {"n": 16}
    variants: ClassVar[Sequence[Mapping[str, object]]] = ({"pipelined": False},)

    n: int = parameter(1024, "the degree, a power of two; q is always 12289")
    pipelined: bool = parameter(True, "put four registers between the input and the output's")

    def __post_init__(self) -> None:
        if not MIN_N <= self.n <= _MAX_N:
            raise ParameterError(f"n={self.n} is out of range: n runs from {MIN_N} to {_MAX_N}")
        Ring.of(self.n, Q)

    def circuit(self) -> RFilianoreUnit:
        return RFilianoreUnit(pipelined=self.pipelined)

    def bench(self) -> list[Phase]:
        """The extreme words in every mode, with gaps; then Alice's offer and finish."""
        words = [0, 1, 2, Q // 2, Q - 1, Q, Q + 1, (1 << WORD_BITS) - 1]
        operands = np.transpose(list(product(words, repeat=3)))
        edges = [Pass(step, *operands) for step in ("convert", "forward", "multiply_add")]
        gapped = [replace(p.phase(*_model(p)), name="edges", stalls=True) for p in edges]
        return gapped + self.workload()

    def workload(self) -> list[Phase]:
        ring, phases = Ring.of(self.n, Q), []

        def execute(one: Pass) -> tuple[np.ndarray, np.ndarray]:
            results = _model(one)
            phases.append(one.phase(*results))
            return results

        a_hat, u_hat = (np.array(seeded_residues(f"r-filianore/{x}", ring.n, Q)) for x in "au")
        s, e = (
            DISTRIBUTIONS["psi16"].sample(seeded_bytes(f"r-filianore/{x}", 4 * ring.n)) % Q
            for x in "se"
        )
        host = Host(ring, execute)
        b_hat, s_hat = host.offer(a_hat, s, e)
        _check_against_textbook(ring, a_hat, s, e, u_hat, b_hat, host.finish(u_hat, s_hat))
        return phases

    def figures(self, trace: Trace) -> dict[str, int]:
        """`cycles` is Alice's offer and finish, whose operands stream in as the unit computes.

        Each other `cycles_` figure is one kind of pass. The bytes are those of 14-bit words,
        twiddles included, packed without padding.
        """
        counts = _counts([seen for seen in trace if seen.name in STEPS])
        by_step = {
            f"cycles_{s}": sum(seen.cycles for seen in trace if seen.name == s) for s in STEPS
        }
        widths = {"input_bits": 3 * WORD_BITS, "output_bits": 2 * WORD_BITS}
        return {**counts, "cycles_io": counts["cycles"], **by_step, **widths}

    def answer(self, request: Request, simulate: Simulate) -> Answer:
        trace: Trace = []

        def execute(one: Pass) -> tuple[np.ndarray, np.ndarray]:
            # A pass reads what the last one wrote, and the unit keeps nothing from one to the next.
            (seen,) = simulate([one.phase(len(one.op0), len(one.op0))])
            trace.append(seen)
            return np.array(seen.outputs["sums"]), np.array(seen.outputs["differences"])

        def given(*names: str) -> list[np.ndarray]:
            return [np.array(residues(request, name, self.n, Q)) for name in names]

        host = Host(Ring.of(self.n, Q), execute)
        match request["op"]:
            case "forward":
                name, words = "c", host.forward(*given("a"))
            case "inverse":
                name, words = "c", host.inverse(*given("a"))
            case "offer":
                name, words = "b_hat", host.offer(*given("a_hat", "s", "e"))[0]
            case _:
                s, u_hat = given("s", "u_hat")
                s_hat = host.secret(s)
                trace.clear()
                name, words = "v", host.finish(u_hat, s_hat)
        return {name: (words % Q).tolist(), **_counts(trace)}


def _model(one: Pass) -> tuple[np.ndarray, np.ndarray]:
    if one.mode == Mode.CONVERT:
        return butterfly(one.op0, np.array(R * R % Q), np.array(0))
    return butterfly(one.op0, one.op1, one.op2)


def _counts(phases: Sequence[PhaseTrace]) -> dict[str, int]:
    read = sum(STEPS[seen.name][1] * len(seen.outputs["sums"]) for seen in phases)
    written = sum(len(words) for seen in phases for words in seen.outputs.values())
    return {
        "cycles": sum(seen.cycles for seen in phases),
        "bytes_read": read * WORD_BITS // 8,
        "bytes_written": written * WORD_BITS // 8,
    }


def _check_against_textbook(ring: Ring, *polynomials_of_alice: np.ndarray) -> None:
    """The bench expects the model's words, so they must be shown to mean the right values."""
    a_hat, s, e, u_hat, b_hat, v = polynomials_of_alice
    s_hat, e_hat = (
        np.array(polynomials.evaluate(polynomials.bit_reversed(x.tolist()), Q, ring.root))
        for x in (s, e)
    )
    v_hat = np.array(polynomials.evaluate(v.tolist(), Q, ring.root))
    if ((a_hat * s_hat + e_hat - b_hat) % Q).any() or ((u_hat * s_hat - v_hat) % Q).any():
        raise WrongResult("the schedule's b_hat or v differs from the textbook's")
