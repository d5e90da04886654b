"""The 2×2 butterfly block of Figure 1, and the range that its lanes must hold."""

from collections.abc import Sequence
from functools import cache

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdl.arith.pipeline import BIT, Pipeline, Term
from hdl.arith.products import product
from hdl.arith.ranges import Range
from hdl.arith.reducers.kred import k_red, k_red_2x, split_modulus
from hdl.blocks.multiplexers import lanes_of

LANES = 4
#: Two adders in a row are no slower than a DSP, up to about this width.
_NARROW_BITS = 20


def is_bounded(q: int) -> bool:
    """Whether values stop growing: a layer keeps q/2^2m of one operand and 1/2^m of the other."""
    _, m = split_modulus(q)
    return q + (1 << m) < 1 << 2 * m


@cache
def lane_range(q: int) -> Range:
    """The smallest range that holds every residue and that no layer, in either mode, leaves."""
    span, factor = Range.residues(q), Range.residues(q)
    while True:
        pipe = Pipeline()
        u, v = k_red(pipe, pipe.input(span), q), k_red_2x(pipe, pipe.input(span * factor), q)
        grown = span | u.range | v.range | u.range + v.range | u.range - v.range
        if grown == span:
            return span
        span = grown


class Block(wiring.Component):
    """Two layers of two butterflies, on lanes A, B, C and D. It takes a row every cycle.

    In NTT mode a layer gives K-RED(u) ± K-RED-2x(v·w), and so scales by k. In MUL mode it skips
    those adders and exchanges u and v: lanes B and D meet their factors in the first layer, and A
    and C in the second. Each lane then passes one K-RED and one K-RED-2x, and is scaled by k³.

    Ports
    -----
    transform : in
        NTT mode: s in Algorithm 1. It is steady while values are inside.
    values : in
        From registers, in `lane_range`.
    first_factors, second_factors : in
        From registers, in [0, q). The second layer's are due `layer_latency` cycles after `values`.
    results : out
        In registers, two `layer_latency` later, in the order A, C, B, D of the paper's SIPOs.
    """

    transform: Signal
    values: data.View
    first_factors: data.View
    second_factors: data.View
    results: data.View

    def __init__(self, q: int) -> None:
        self._q, self.span = q, lane_range(q)
        row = data.ArrayLayout(self.span.shape, LANES)
        pair = data.ArrayLayout(Range.residues(q).shape, 2)
        inputs = {"transform": In(1), "values": In(row)}
        factors = {"first_factors": In(pair), "second_factors": In(pair)}
        super().__init__({**inputs, **factors, "results": Out(row)})

        self._pipe = Pipeline(adders_per_stage=2 if self.span.width <= _NARROW_BITS else 1)
        lanes = [self._pipe.input(self.span, value) for value in lanes_of(self.values)]
        middle = self._layer(lanes, self.first_factors)
        self._results = self._layer(middle, self.second_factors)
        self.layer_latency = middle[0].stage

    def _layer(self, lanes: Sequence[Term], factors: data.View) -> list[Term]:
        """Two sums and two differences, or in MUL mode v and u of each butterfly in turn."""
        pipe, q = self._pipe, self._q
        reduced = []
        for u, v, factor in zip(lanes[0::2], lanes[1::2], lanes_of(factors), strict=True):
            v = k_red_2x(pipe, product(pipe, v, pipe.input(Range.residues(q), factor, v.stage)), q)
            # K-RED narrows a value, so it goes first and the delay after it.
            reduced += [pipe.at(k_red(pipe, u, q), v.stage), v]
        u0, v0, u1, v1 = (pipe.register(term).value for term in reduced)
        # The outer lanes need no multiplexer: a flip-flop's reset clears the adder's other operand.
        stage = reduced[0].stage
        multiplies = Term(~self.transform, BIT, stage)
        u0_or_zero, v1_or_zero = (pipe.override(reduced[i], multiplies).value for i in (0, 3))
        results = (
            u0_or_zero + v0,
            Mux(self.transform, u1 + v1, u0),
            Mux(self.transform, u0 - v0, v1),
            u1 - v1_or_zero,
        )
        return [pipe.register(Term(r, self.span, stage + 1).within(self.span)) for r in results]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._pipe.emit(m)
        m.d.comb += [self.results[lane].eq(term.value) for lane, term in enumerate(self._results)]
        return m
