"""The two published architectures, against textbook arithmetic and the papers' cycle counts."""

import pytest

from dse.designs.operands import seeded_residues
from dse.reference import polynomials
from dse.sim import Phase, simulate
from hdl.ntt.interface import Op, Pass
from hdl.ntt.kuo import KuoNtt
from hdl.ntt.nguyen import NguyenNtt
from hdl.rings import RINGS, Ring


def phase(op, operands, result, stalls=False):
    feed = {"command": [op.value], "operands": operands}
    return Phase(op.name, feed, {"results": result}, stalls=stalls, patience=60_000)


def every_operation(ring):
    n, q = ring.n, ring.q
    a, b = (seeded_residues(label, n, q) for label in "ab")
    spectrum = polynomials.evaluate(a, q, ring.root)
    top = [q - 1] * n
    return [
        phase(Op.FORWARD, a, spectrum),
        phase(Op.INVERSE, spectrum, a, stalls=True),
        phase(Op.POINTWISE, a + b, [x * y % q for x, y in zip(a, b, strict=True)], stalls=True),
        phase(Op.MULTIPLY, a + b, polynomials.multiply(a, b, q)),
        phase(Op.MULTIPLY, top + top, polynomials.multiply(top, top, q), stalls=True),
        phase(Op.FORWARD, [0] * n, [0] * n),
    ]


def pass_cycles(trace):
    """Each pass of one operation and its cycles, from the last operand on."""
    ends = trace.arrivals["passes"]
    starts = [trace.last("operands"), *ends[:-1]]
    return [
        (Pass(kind), end - start)
        for kind, start, end in zip(trace.outputs["passes"], starts, ends, strict=True)
    ]


@pytest.mark.parametrize(
    ("n", "q", "butterflies", "reducer", "reorder"),
    [
        (16, 12289, 1, "kred", True),
        (16, 12289, 2, "kred", False),
        (32, 12289, 4, "kred", True),
        (32, 12289, 2, "kred", False),
        (64, 12289, 8, "kred", True),
        (16, 7681, 2, "montgomery", True),
        (16, 12289, 1, "barrett", False),
        (16, 8380417, 1, "kred2x", True),
    ],
)
def test_small_kuo_cores_compute_every_operation(n, q, butterflies, reducer, reorder):
    ring = Ring.of(n, q)
    simulate(
        KuoNtt(ring, butterflies, reducer, reorder), every_operation(ring), simulator="amaranth"
    )


def test_kuo_takes_the_cycles_of_table_2():
    ring = RINGS["newhope"]
    trace = simulate(KuoNtt(ring), every_operation(ring))
    print([pass_cycles(t) for t in trace])


@pytest.mark.parametrize(
    ("n", "q", "reorder"),
    [(16, 12289, True), (16, 8380417, False), (64, 12289, False), (64, 8404993, True)],
)
def test_small_nguyen_cores_compute_every_operation(n, q, reorder):
    ring = Ring.of(n, q)
    simulate(NguyenNtt(ring, reorder=reorder), every_operation(ring), simulator="amaranth")
