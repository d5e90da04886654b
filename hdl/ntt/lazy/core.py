"""The default NTT architecture, behind the stream ports that all architectures share."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from hdl.arith.canonical import canonical
from hdl.arith.pipeline import Pipeline
from hdl.arith.ranges import Range
from hdl.arith.style import Style
from hdl.blocks.logic import split
from hdl.blocks.multiplexers import lanes_of, one_hot, selected
from hdl.ntt.interface import NttCore, Op, Pass
from hdl.ntt.lazy.engine import Engine
from hdl.ntt.lazy.geometry import Geometry, Layout
from hdl.streams import SkidBuffer


class LazyNtt(NttCore):
    """An in-place negacyclic NTT with lazy reduction, one wide memory, and one product a butterfly.

    `FORWARD` takes coefficients in natural order and gives their negacyclic transform,
    in bit-reversed order. `INVERSE` and `POINTWISE` take that order. ψ and n^-1 are part of
    the twiddles, so there is no other pass.
    """

    def __init__(
        self,
        geometry: Geometry,
        style: Style,
        *,
        ram: str | None = None,
        rom: str | None = None,
        multiplies: bool = True,
    ) -> None:
        super().__init__(geometry.ring, geometry.port_lanes)
        self._engine = Engine(geometry, style, ram=ram, rom=rom, multiplies=multiplies)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.engine = engine = self._engine
        m.submodules.output = output = SkidBuffer(self.lanes * self.ring.bits)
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
        words = self.ring.n // self.lanes
        index = Signal(range(words))
        at_end = Signal()
        accepted = self.operands.valid & loading
        with m.If(accepted | (unloading & advance)):
            m.d.sync += [index.eq(index + 1), at_end.eq(index == words - 2)]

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

        word, group = self._place(m, index, in_spectrum)
        self._load(m, group, in_spectrum)
        m.d.comb += [
            engine.write_valid.eq(accepted),
            engine.write_address.eq(Cat(word, slot)),
            engine.read_address.eq(word),
            engine.read_enable.eq(advance),
        ]
        with m.If(self._unload(m, group, in_spectrum, unloading, output)):
            m.d.sync += idle.eq(1)
        return m

    @property
    def _layouts(self) -> tuple[Layout, Layout]:
        return self._engine.geometry.spectrum_layout, self._engine.geometry.coefficient_layout

    def _place(self, m: Module, index: Signal, in_spectrum: Signal) -> tuple[Signal, Signal]:
        """The word that holds the port's word `index`, and which group of its lanes does."""
        geometry, low = self._engine.geometry, self.lanes.bit_length() - 1
        word = Signal(geometry.word_bits)
        group = Signal(range(geometry.lanes // self.lanes))
        spectrum, coefficients = (
            Cat(index[bit - low] for bit in (*layout.word, *layout.lane) if bit >= low)
            for layout in self._layouts
        )
        m.d.comb += Cat(word, group).eq(Mux(in_spectrum, spectrum, coefficients))
        return word, group

    def _load(self, m: Module, group: Signal, in_spectrum: Signal) -> None:
        engine, chosen = self._engine, one_hot(group)
        given = split(self.operands.payload, self.ring.bits)
        for lane, value in enumerate(lanes_of(engine.write_data)):
            places = [layout.place(lane, self.lanes) for layout in self._layouts]
            groups, positions = zip(*places, strict=True)
            m.d.comb += [
                engine.write_lanes[lane].eq(_either(in_spectrum, chosen, groups)),
                value.eq(_either(in_spectrum, given, positions)),
            ]

    def _unload(
        self, m: Module, group: Signal, in_spectrum: Signal, unloading: Signal, output: SkidBuffer
    ) -> Value:
        """Pick a group of each word read, and reduce it. Returns a flag: the last has left."""
        engine, advance, span = self._engine, output.i.ready, self._engine.bounds.results
        pipe = Pipeline(engine.style.adders_per_stage, enable=advance)
        late = pipe.at(pipe.input(Range.of_bits(len(group)), group), Engine.READ_LATENCY - 1)
        choices = Range.of_bits(1 << len(group))
        chosen = pipe.register(pipe.input(choices, one_hot(late.value), late.stage))
        read = [value[: span.width] for value in engine.read_data]
        lanes = [
            {layout.place(lane, self.lanes): lane for lane in range(len(read))}
            for layout in self._layouts
        ]
        values = []
        for position in range(self.lanes):
            options = [
                _either(in_spectrum, read, [found[option, position] for found in lanes])
                for option in range(choices.width)
            ]
            value = pipe.input(span, selected(m, options, chosen.value), chosen.stage)
            values.append(pipe.registered(canonical(pipe, pipe.register(value), self.ring.q)))
        pipe.emit(m)

        valid = Signal(values[0].stage + 1)
        with m.If(advance):
            m.d.sync += valid.eq(Cat(unloading, valid))
        m.d.comb += [
            output.i.payload.eq(Cat(v.value for v in values)),
            output.i.valid.eq(valid[-2]),
        ]
        return advance & (valid[-2:] == Const(0b10, 2))


def _either(is_first: Value, values: Sequence[Value] | Value, indices: Sequence[int]) -> Value:
    first, second = indices
    return values[first] if first == second else Mux(is_first, values[first], values[second])
