"""Kuo's butterfly: two multipliers, which a φ pass or a pointwise product uses side by side."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdl.arith.canonical import canonical
from hdl.arith.pipeline import Pipeline
from hdl.arith.ranges import Range
from hdl.arith.style import choose_style
from hdl.blocks.multiplexers import lanes_of
from hdl.streams import registered

#: The modulus that the bit-11 offset is made for, as K·2^M + 1.
Q, K, M = 12289, 3, 12
WORD_BITS = 16


class Butterfly(wiring.Component):
    """A pair of values times a pair of factors, and in a layer their sum and difference.

    Ports
    -----
    layer : in
        Whether this pass is a layer of butterflies. It is steady while values are inside.
    values, factors : in
        From registers. In a layer, `factors[0]` must be `unit`.
    products : out, to be registered
        Outside a layer: value·factor·`product_gain`, `product_latency` cycles later.
    sums : out, to be registered
        In a layer: (u + v·ω)·`layer_gain`, `layer_latency` cycles later, and (u - v·ω)·`layer_gain`
        a cycle after that, for values u and v and `factors[1]` = ω·`layer_gain`/`product_gain`.
        Their bits are complemented if `complements`.
    """

    layer: Signal
    values: data.View
    factors: data.View
    products: data.View
    sums: data.View

    complements: bool
    unit: int
    product_gain: int
    layer_gain: int
    product_latency: int
    layer_latency: int

    def __init__(self, span: Range) -> None:
        self.span = span
        pair = data.ArrayLayout(span.shape, 2)
        inputs = {"layer": In(1), "values": In(pair), "factors": In(pair)}
        super().__init__({**inputs, "products": Out(pair), "sums": Out(pair)})

    def elaborate(self, platform: object) -> Module:
        raise NotImplementedError


class OffsetButterfly(Butterfly):
    """Algorithm 5 with the offsets of Section 3.2, which keep every word in 16 unsigned bits.

    With U = K-RED(u), V = K-RED-2x(v·ω) and s = bit 11 of v·ω, the paper's four cases are
    (U + 2q) ± (V - 2q·s). Since K-RED-2x(u·2^12) = -K-RED(u), U comes from the multiplier that a
    layer leaves spare. All sums are taken mod 2^16: only the results are known to fit.
    """

    complements = True
    unit = 1 << M
    product_gain = K * K
    layer_gain = K
    product_latency = 2
    layer_latency = 3

    def __init__(self) -> None:
        super().__init__(Range.of_bits(WORD_BITS))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # A product gets +q. In a layer the first lane gives ~(U + 2q), and the second V - 2q·s.
        m.d.comb += [
            self.products[0].eq(self._lane(m, 0, layer_offsets=(-2 * Q - 1, -2 * Q - 1))),
            self.products[1].eq(self._lane(m, 1, layer_offsets=(0, -2 * Q))),
        ]
        not_u, v = (registered(m, product, WORD_BITS) for product in lanes_of(self.products))
        m.d.comb += [
            self.sums[0].eq(not_u - v),
            self.sums[1].eq(registered(m, not_u + v, WORD_BITS)),
        ]
        return m

    def _lane(self, m: Module, lane: int, layer_offsets: tuple[int, int]) -> Value:
        """K-RED-2x of the lane's product, 9·c0 - 3·c1 + c2, plus an offset that s chooses.

        Each offset, plus 3, is a multiple of 2^12 plus a number below 8. The first part sits above
        c2 and the second below 8·c0, so neither takes an adder.
        """
        product = registered(m, self.values[lane] * self.factors[lane], 2 * WORD_BITS)
        c0, c1, c2 = product[:M], product[M : 2 * M], product[2 * M :]
        if_clear, if_set, outside = (
            Const((offset + 3) % (1 << WORD_BITS), WORD_BITS) for offset in (*layer_offsets, Q)
        )
        offset = Signal(WORD_BITS)
        m.d.comb += offset.eq(Mux(self.layer, Mux(c0[-1], if_set, if_clear), outside))

        nine_c0 = registered(m, Cat(offset[:3], c0) + c0, WORD_BITS)
        three_c1_plus_3 = registered(m, Cat(Const(3, 2), c1) - c1, M + 2)
        top = registered(m, Cat(c2, Const(0, M - len(c2)), offset[M:]), WORD_BITS)
        # Yosys would merge the last two adders into a carry-save tree, which takes more LUTs.
        difference = Signal(WORD_BITS, attrs={"keep": 1})
        m.d.comb += difference.eq(nine_c0 - three_c1_plus_3)
        return difference + top


class ReducingButterfly(Butterfly):
    """The same unit on any other reducer, with every result fully reduced."""

    complements = False
    layer_gain = 1

    def __init__(self, q: int, reducer: str) -> None:
        residues = Range.residues(q)
        super().__init__(residues)
        style = choose_style(q, reducer)
        reduction = style.make_reducer(q, residues * residues)
        self.product_gain = reduction.scale
        self.unit = pow(reduction.scale, -1, q)

        pipe = self._pipe = Pipeline(style.adders_per_stage)
        products = []
        for lane in range(2):
            value, factor = (
                pipe.input(residues, port[lane]) for port in (self.values, self.factors)
            )
            reduced = reduction.reduce(pipe, style.multiply(pipe, value, factor))
            products.append(canonical(pipe, reduced, q))
        u, v = self._products = products
        sums = (canonical(pipe, value, q) for value in (pipe.add(u, v), pipe.subtract(u, v)))
        total, difference = pipe.aligned(*sums, room=0)
        self._sums = total, pipe.register(difference)
        self.product_latency, self.layer_latency = u.stage, total.stage

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._pipe.emit(m)
        for port, terms in ((self.products, self._products), (self.sums, self._sums)):
            m.d.comb += [port[lane].eq(term.value) for lane, term in enumerate(terms)]
        return m
