"""The streaming architecture with all four operations."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring

from hdl.arith.style import Style
from hdl.blocks.counters import Count
from hdl.blocks.gearboxes import join
from hdl.ntt.interface import NttCore, Op, Pass
from hdl.ntt.products import Products
from hdl.ntt.streaming.transform import StreamingTransform
from hdl.rings import Ring
from hdl.streams import SkidBuffer

#: Transforms that may be on their way at once. Only the shortest rings ever have so many.
_MOST_UNDER_WAY = 255


class StreamingNtt(NttCore):
    """A pipelined negacyclic NTT, which takes a polynomial as soon as the last has entered.

    `FORWARD` takes coefficients in natural order and gives their negacyclic transform,
    in bit-reversed order. `INVERSE` and `POINTWISE` take that order. Transforms follow one
    another with no gap, and their commands may be sent ahead. `POINTWISE` and `MULTIPLY` have the
    core to themselves: they wait for earlier results to leave, and later commands wait for theirs.
    `passes` has one word for each operation, as its last word is ready.
    """

    def __init__(self, ring: Ring, style: Style, lanes: int) -> None:
        self._transform = StreamingTransform(ring, style, lanes, has_inverse=True)
        super().__init__(ring, self._transform.lanes)
        halved = lanes == 1 and not ring.complete
        self._products = Products(ring, style, self.lanes, slots=1, most_terms=1, halved=halved)

    def elaborate(self, platform: object) -> Module:
        m, words = Module(), self.ring.n // self.lanes
        m.submodules.transform = transform = self._transform
        m.submodules.products = products = self._products
        m.submodules.commands = commands = SkidBuffer(Op)
        m.submodules.operands = operands = SkidBuffer(len(self.operands.payload))
        m.submodules.output = output = SkidBuffer(len(self.results.payload))
        wiring.connect(m, wiring.flipped(self.command), commands.i)
        wiring.connect(m, wiring.flipped(self.operands), operands.i)
        wiring.connect(m, output.o, wiring.flipped(self.results))
        command, given = commands.o, operands.o

        left = Count(m, words, output.i.valid & output.i.ready, "left")
        asked = Signal(range(_MOST_UNDER_WAY + 1))
        answered = Signal.like(asked)
        is_empty = Signal()
        is_crowded = Signal()
        m.d.sync += [
            self.passes.valid.eq(left.wraps),
            is_empty.eq((asked == answered) & ~(command.valid & command.ready)),
            is_crowded.eq((asked - answered)[len(asked) - 1]),
        ]
        with m.If(command.valid & command.ready):
            m.d.sync += asked.eq(asked + 1)
        with m.If(self.passes.valid):
            m.d.sync += answered.eq(answered + 1)

        # A product keeps a, streams b past it, and in `MULTIPLY` sends the result round again.
        in_product = Signal()
        multiplies = Signal()
        entered = Count(
            m,
            3,
            Count(m, words, transform.operands.valid & transform.operands.ready & in_product).wraps,
        )
        sent = Count(m, 3, transform.command.valid & transform.command.ready & in_product)
        keeping = Signal()
        streaming = Signal()
        m.d.comb += [products.terms.valid.eq(1), products.terms.payload.eq(-1)]
        with m.If(left.wraps):
            m.d.sync += in_product.eq(0)

        is_transform = (command.payload == Op.FORWARD) | (command.payload == Op.INVERSE)
        pending = Signal()
        with m.If(in_product):
            m.d.comb += [
                transform.command.valid.eq(pending),
                transform.command.payload.eq(Op(sent.is_last.as_unsigned() + Op.FORWARD.value)),
            ]
        with m.Elif(is_transform):
            with m.If(~is_crowded):
                join(m, command, transform.command)
        with m.Elif(is_empty & command.valid):
            m.d.comb += command.ready.eq(1)
            is_multiply = command.payload == Op.MULTIPLY
            m.d.sync += [in_product.eq(1), keeping.eq(1)]
            m.d.sync += [multiplies.eq(is_multiply), pending.eq(is_multiply)]
        with m.If(sent.wraps):
            m.d.sync += pending.eq(0)

        spectra = stream.Signature(len(given.payload)).create()
        is_pointwise = in_product & ~multiplies
        with m.If(is_pointwise):
            join(m, given, spectra)
            join(m, products.sums, output.i)
        with m.Else():
            with m.If(entered.is_last):
                join(m, products.sums, transform.operands)
            with m.Else():
                join(m, given, transform.operands)
            with m.If(keeping | streaming):
                join(m, transform.results, spectra)
            with m.Else():
                join(m, transform.results, output.i)
        m.d.comb += [
            products.kept.payload.values.eq(spectra.payload),
            products.kept.valid.eq(spectra.valid & keeping),
            products.factors.payload.eq(spectra.payload),
            products.factors.valid.eq(spectra.valid & streaming),
            spectra.ready.eq(keeping | (streaming & products.factors.ready)),
        ]
        with m.If(Count(m, words, spectra.valid & spectra.ready, "spectrum_word").wraps):
            m.d.sync += [keeping.eq(0), streaming.eq(keeping)]
        with m.If(is_pointwise):
            m.d.sync += self.passes.payload.eq(Pass.POINTWISE)
        with m.Else():
            m.d.sync += self.passes.payload.eq(Pass.BUTTERFLIES)
        return m
