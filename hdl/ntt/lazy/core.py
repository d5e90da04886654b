"""The default NTT architecture, behind the stream ports that all architectures share."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from hdl.arith.canonical import canonical
from hdl.arith.pipeline import BIT, Pipeline, Term
from hdl.arith.ranges import Range
from hdl.arith.style import Style
from hdl.ntt.interface import NttCore, Op, Pass
from hdl.ntt.lazy.engine import Engine
from hdl.ntt.lazy.geometry import Geometry
from hdl.streams import SkidBuffer


class LazyNtt(NttCore):
    """An in-place negacyclic NTT with lazy reduction, one wide memory, and one product a butterfly.

    `FORWARD` takes coefficients in natural order and gives the transform of FIPS 203 and FIPS 204,
    in their bit-reversed order. `INVERSE` and `POINTWISE` take that order. ψ and n^-1 are part of
    the twiddles, so there is no other pass.
    """

    def __init__(
        self, geometry: Geometry, style: Style, *, ram: str | None = None, rom: str | None = None
    ) -> None:
        super().__init__(geometry.ring)
        self._engine = Engine(geometry, style, ram=ram, rom=rom)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.engine = engine = self._engine
        m.submodules.output = output = SkidBuffer(self.ring.bits)
        wiring.connect(m, output.o, wiring.flipped(self.results))
        advance = output.i.ready

        idle = Signal()
        loading = Signal()
        unloading = Signal()
        started = Signal()
        m.d.comb += [self.command.ready.eq(idle), self.operands.ready.eq(loading)]
        with m.If(engine.awake & ~started):
            m.d.sync += [idle.eq(1), started.eq(1)]

        # Loading and unloading share one index, which each leaves at zero.
        index = Signal(self.ring.log_n)
        at_end = Signal()
        accepted = self.operands.valid & loading
        with m.If(accepted | (unloading & advance)):
            m.d.sync += [index.eq(index + 1), at_end.eq(index == self.ring.n - 2)]

        # What is left to run, in order: forward on b, forward on a, pointwise, inverse.
        pending = Signal(4)
        step = Signal()
        slot = Signal()
        more_operands = Signal()
        in_spectrum = Signal()
        ends_in_spectrum = Signal()
        op = self.command.payload
        with m.If(self.command.valid & idle):
            multiply = op == Op.MULTIPLY
            m.d.sync += [
                idle.eq(0),
                loading.eq(1),
                pending.eq(
                    Cat(
                        multiply,
                        *(multiply | (op == one) for one in (Op.FORWARD, Op.POINTWISE, Op.INVERSE)),
                    )
                ),
                more_operands.eq(multiply | (op == Op.POINTWISE)),
                in_spectrum.eq((op == Op.INVERSE) | (op == Op.POINTWISE)),
                ends_in_spectrum.eq((op == Op.FORWARD) | (op == Op.POINTWISE)),
            ]
        with m.If(accepted & at_end):
            m.d.sync += [loading.eq(more_operands), slot.eq(more_operands), more_operands.eq(0)]
        m.d.sync += step.eq((accepted & at_end & ~more_operands) | engine.done)

        due = Cat(step & pending[i] & ~pending[:i].any() for i in range(len(pending)))
        m.d.comb += [
            engine.forward.eq(due[0] | due[1]),
            engine.slot.eq(pending[0]),
            engine.pointwise.eq(due[2]),
            engine.inverse.eq(due[3]),
            self.passes.valid.eq(engine.done),
        ]
        is_pointwise = Signal()
        with m.If(step):
            m.d.sync += [
                pending.eq(pending & ~due),
                is_pointwise.eq(due[2]),
                in_spectrum.eq(ends_in_spectrum),
                unloading.eq(~pending.any()),
            ]
        with m.If(is_pointwise):
            m.d.comb += self.passes.payload.eq(Pass.POINTWISE)
        with m.If(unloading & advance & at_end):
            m.d.sync += unloading.eq(0)

        word, lane = self._place(m, index, in_spectrum)
        m.d.comb += [
            engine.write_valid.eq(accepted),
            engine.write_address.eq(Cat(word, slot)),
            engine.write_lanes.eq(1 << lane),
            *(given.eq(self.operands.payload) for given in engine.write_data),
            engine.read_address.eq(word),
            engine.read_enable.eq(advance),
        ]
        with m.If(self._unload(m, lane, unloading, output)):
            m.d.sync += idle.eq(1)
        return m

    def _place(self, m: Module, index: Signal, in_spectrum: Signal) -> tuple[Signal, Signal]:
        """The word and the lane of coefficient `index`."""
        geometry = self._engine.geometry
        word = Signal(geometry.word_bits)
        lane = Signal(range(geometry.lanes))
        spectrum, coefficients = (
            Cat(index[bit] for bit in (*layout.word, *layout.lane))
            for layout in (geometry.spectrum_layout, geometry.coefficient_layout)
        )
        m.d.comb += Cat(word, lane).eq(Mux(in_spectrum, spectrum, coefficients))
        return word, lane

    def _unload(self, m: Module, lane: Signal, unloading: Signal, output: SkidBuffer) -> Value:
        """Pick a lane of each word read, and reduce it. Returns a flag: the last has left."""
        engine, advance = self._engine, output.i.ready
        pipe = Pipeline(engine.style.adders_per_stage, enable=advance)
        chosen = pipe.at(pipe.input(Range.of_bits(len(lane)), lane), Engine.READ_LATENCY)
        lanes = (
            pipe.override(
                pipe.input(engine.bounds.results, engine.read_data[position], chosen.stage),
                Term(chosen.value != position, BIT, chosen.stage),
            )
            for position in range(engine.geometry.lanes)
        )
        value = pipe.registered(canonical(pipe, pipe.register(pipe.merge(*lanes)), self.ring.q))
        pipe.emit(m)

        valid = Signal(value.stage + 1)
        with m.If(advance):
            m.d.sync += valid.eq(Cat(unloading, valid))
        m.d.comb += [output.i.payload.eq(value.value), output.i.valid.eq(valid[-2])]
        return advance & (valid[-2:] == Const(0b10, 2))
