"""Every reducer as a circuit, against Python's and numpy's own remainders."""

import random

import numpy as np
import pytest
from amaranth import Cat, Module
from amaranth.lib import stream, wiring
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dse.designs.ntt import Ntt
from dse.reference import polynomials
from dse.sim import Phase, simulate, unpack
from hdl.arith.canonical import canonical
from hdl.arith.pipeline import Pipeline
from hdl.arith.ranges import Range, centre
from hdl.arith.reducers import REDUCERS
from hdl.arith.reducers.filianore import short_barrett
from hdl.ntt.interface import Op
from hdl.ntt.lazy.bounds import derive_bounds
from hdl.rings import RINGS, nearest_prime
from hdl.streams import delayed_flag

BUILT_IN = ["barrett", "division", "filianore", "kred", "kred2x", "montgomery"]
EVERY_REDUCER = pytest.mark.parametrize(
    ("name", "in_dsps"),
    [*((name, False) for name in BUILT_IN), ("barrett", True), ("montgomery", True)],
)


class Harness(wiring.Component):
    """The terms that `build` makes of x, side by side. `valid` trusts their declared stage."""

    def __init__(self, inputs, build, adders_per_stage=2):
        self.pipe = Pipeline(adders_per_stage)
        self.given = self.pipe.input(inputs)
        self.terms = self.pipe.aligned(*build(self.pipe, self.given), room=0)
        self.widths = [term.range.width for term in self.terms]
        super().__init__(
            {
                "x": wiring.In(stream.Signature(inputs.width, always_ready=True)),
                "y": wiring.Out(stream.Signature(sum(self.widths), always_ready=True)),
            }
        )

    def elaborate(self, platform):
        m = Module()
        self.pipe.emit(m)
        m.d.comb += [
            self.given.value.eq(self.x.payload),
            self.y.payload.eq(Cat(term.value for term in self.terms)),
            self.y.valid.eq(delayed_flag(m, self.x.valid, self.terms[0].stage)),
        ]
        return m

    def run(self, values, simulator="amaranth"):
        [seen] = simulate(
            self, [Phase("x", {"x": values}, {"y": len(values)})], simulator=simulator
        )
        fields = zip(unpack(seen.outputs["y"], *self.widths), self.terms, strict=True)
        return [[signed(word, term.range) for word in words] for words, term in fields]


def signed(word, span):
    return word - (word >> span.width - 1 << span.width) if span.low < 0 else word


def check_every_product(name, in_dsps, q):
    products = Range(0, (q - 1) ** 2)
    reducer = REDUCERS[name](q, products, dsp_constants=in_dsps)
    circuit = Harness(products, lambda pipe, x: [canonical(pipe, reducer.reduce(pipe, x), q)])
    checked = 0
    for start in range(0, products.high + 1, 1 << 21):
        x = np.arange(start, min(start + (1 << 21), products.high + 1))
        [seen] = simulate(circuit, [Phase("products", {"x": x}, {"y": len(x)})])
        assert np.array_equal(seen.outputs["y"], x * reducer.scale % q)
        checked += len(x)
    assert checked == (q - 1) ** 2 + 1


@EVERY_REDUCER
def test_every_input_for_3329(name, in_dsps):
    check_every_product(name, in_dsps, 3329)


@pytest.mark.slow
@EVERY_REDUCER
def test_every_input_for_12289(name, in_dsps):
    check_every_product(name, in_dsps, 12289)


@st.composite
def primes(draw):
    bits = draw(st.sampled_from([3, 5, 8, 13, 17, 18, 24, 31, 33, 48, 63, 64]))
    order = 1 << draw(st.integers(max(1, bits // 8), bits - 2))
    return nearest_prime(draw(st.integers(1 << bits - 1, (1 << bits) - 1)), order)


@EVERY_REDUCER
@settings(max_examples=12)
@example(q=nearest_prime(0xD1B54A32D192ED03, 1 << 17), lazy=True, adders_per_stage=2)
@given(q=primes(), lazy=st.booleans(), adders_per_stage=st.integers(1, 4))
def test_random_primes_up_to_64_bits(name, in_dsps, q, lazy, adders_per_stage):
    inputs = Range(-6 * q, 7 * q) * Range.centred(q) if lazy else Range(0, (q - 1) ** 2)
    reducer = REDUCERS[name](q, inputs, dsp_constants=in_dsps)

    def build(pipe, x):
        partly = reducer.reduce(pipe, x)
        return partly, canonical(pipe, partly, q)

    draw = random.Random(q).randint
    values = [inputs.low, inputs.high, 0, 1, *(draw(inputs.low, inputs.high) for _ in range(20))]
    near_multiples = (x // q * q + offset for x in values[:8] for offset in (-1, 0, 1))
    values += [x for x in near_multiples if Range(x, x) <= inputs]
    circuit = Harness(inputs, build, adders_per_stage)
    partly, fully = circuit.run(values)
    assert fully == [x * reducer.scale % q for x in values]
    assert [value % q for value in partly] == fully
    assert Range(min(partly), max(partly)) <= circuit.terms[0].range


@EVERY_REDUCER
def test_a_multiple_of_q_gives_zero_and_not_q(name, in_dsps):
    q = 12289
    reducer = REDUCERS[name](q, Range(0, (q - 1) ** 2), dsp_constants=in_dsps)
    circuit = Harness(reducer.inputs, lambda pipe, x: [canonical(pipe, reducer.reduce(pipe, x), q)])
    multiples = [k * q for k in (*range(40), 4096, q - 2)]
    assert circuit.run(multiples) == [[0] * len(multiples)]


def test_short_barrett_is_the_papers_for_16_bits():
    circuit = Harness(Range.of_bits(16), lambda pipe, x: [short_barrett(pipe, x, 12289)])
    values = range(1 << 16)
    assert circuit.run(values, "auto") == [[p - (5 * p >> 16) * 12289 for p in values]]
    assert circuit.terms[0].range == Range(0, 16379)


def test_the_worst_input_of_a_forward_transform_needs_every_bit_and_overflows_none():
    """Random inputs stay far from the bound, since their reduced products cancel.

    With a_j = 0 unless j is a power of two, each layer adds one product that we can choose to a_0.
    """
    design, ring = Ntt(ring="newhope"), RINGS["newhope"]
    n, q = ring.n, ring.q
    bounds = derive_bounds(ring, design.style_for(q))
    reducer = bounds.twiddle_reducer
    twiddles = [centre(ring.zetas[1 << i] * pow(reducer.scale, -1, q), q) for i in range(10)]
    circuit = Harness(reducer.inputs, lambda pipe, x: [reducer.reduce(pipe, x)])
    [reduced] = circuit.run([v * w for w in twiddles for v in range(q)], "auto")
    gains = np.reshape(reduced, (10, q))

    a = [q - 1] + [0] * (n - 1)
    for layer, gain in enumerate(gains):
        a[n >> layer + 1] = int(gain.argmax())
    peak = q - 1 + int(gains.max(axis=1).sum())
    assert 1 << bounds.words.width - 2 < peak <= bounds.words.high
    [seen] = design.simulate([design.phase(Op.FORWARD, a, n)])
    assert seen.outputs["results"] == polynomials.forward(a, q, ring.root)
    assert seen.outputs["results"][0] == peak % q
