"""The default NTT architecture, without the stream ports: for use inside a larger circuit."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range
from hdl.arith.style import Style
from hdl.blocks import memories
from hdl.ntt.interface import Op
from hdl.ntt.lazy.bounds import derive_bounds
from hdl.ntt.lazy.column import Column, Pair
from hdl.ntt.lazy.geometry import Geometry
from hdl.ntt.lazy.program import programs
from hdl.ntt.lazy.sequencer import Sequencer
from hdl.ntt.lazy.twiddles import read_twiddles
from hdl.streams import delayed, delayed_flag


class Engine(wiring.Component):
    """Transforms and multiplies the polynomials in its two slots, in place.

    An address is a word of `geometry.coefficient_layout` or `spectrum_layout`, with the slot as
    its top bit. Values are reduced lazily, so `forward` must start from values that were written,
    `pointwise` from those or from `forward`'s, and `inverse` from those or from `pointwise`'s.

    Ports
    -----
    awake : out
        Rises once a reset has flushed the pipeline. Nothing may be written or started before.
    forward, inverse, pointwise, slot : in
        A pulse starts the operation on `slot`; the last write may come a cycle before it.
        `pointwise` multiplies by the other slot, and destroys that one.
    done : out
        A pulse in the cycle of the last write. From then on the ports below may be used.
    write_valid, write_address, write_lanes, write_data : in
        Writes the chosen lanes of a word, with values in `bounds.loaded`. It lands two cycles
        later, and the word must not be read in that cycle.
    read_address, read_enable : in
    read_data : out
        The word at the address of `READ_LATENCY` enabled cycles ago, with values in
        `bounds.results`. `read_enable` must be high while an operation runs.
    """

    READ_LATENCY = 3

    awake: Signal
    forward: Signal
    inverse: Signal
    pointwise: Signal
    slot: Signal
    done: Signal
    write_valid: Signal
    write_address: Signal
    write_lanes: Signal
    write_data: data.View
    read_address: Signal
    read_enable: Signal
    read_data: data.View

    def __init__(
        self, geometry: Geometry, style: Style, *, ram: str | None = None, rom: str | None = None
    ) -> None:
        self.geometry, self.style = geometry, style
        self.bounds = derive_bounds(geometry.ring, style)
        self._ram, self._rom = ram, rom
        lanes, address_bits = geometry.lanes, geometry.word_bits + 1
        super().__init__(
            {
                "awake": Out(1),
                "forward": In(1),
                "inverse": In(1),
                "pointwise": In(1),
                "slot": In(1),
                "done": Out(1),
                "write_valid": In(1),
                "write_address": In(address_bits),
                "write_lanes": In(lanes),
                "write_data": In(data.ArrayLayout(self.bounds.loaded.shape, lanes)),
                "read_address": In(address_bits),
                "read_enable": In(1, init=1),
                "read_data": Out(data.ArrayLayout(self.bounds.words.shape, lanes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        geometry, words = self.geometry, self.bounds.words
        sequencer = Sequencer(programs(geometry, self.bounds.twiddle_reducer.scale))
        pipe = Pipeline(self.style.adders_per_stage)
        running = sequencer.during(lambda _: True)
        slot = Signal(reset_less=True)
        with m.If(self.forward | self.inverse | self.pointwise):
            m.d.sync += slot.eq(self.slot)

        slot_bit = slot << geometry.word_bits
        address_bits = len(sequencer.sweeps[0].read)
        width = words.width * geometry.lanes
        kind = self._ram or ram_kind(geometry, self.style)
        m.submodules.memory = memory = memories.ram(width, 1 << address_bits, kind)

        read_address = Signal(address_bits, reset_less=True)
        read_word = Signal(width, reset_less=True)
        fetched = memories.read(m, memory, read_address, self.read_enable)
        with m.If(self.read_enable):
            m.d.sync += read_address.eq(
                Mux(running, sequencer.read_address() ^ slot_bit, self.read_address)
            )
            m.d.sync += read_word.eq(fetched)
        m.d.comb += self.read_data.as_value().eq(read_word)

        lanes = [
            pipe.input(words, read_word.word_select(lane, words.width), self.READ_LATENCY)
            for lane in range(geometry.lanes)
        ]
        if kind == "block":
            # With one load in the datapath, `read_word` can be placed right beside the block.
            lanes = [pipe.register(lane) for lane in lanes]
        pairs = list(zip(lanes[: geometry.rows], lanes[geometry.rows :], strict=True))
        key = pipe.input(Range.of_bits(address_bits), read_address, stage=1)
        for index in range(geometry.columns):
            pairs = self._column(m, pipe, sequencer, index, key, pairs)
        pipe.emit(m)

        latency = pairs[0][0].stage + self._write_stages
        in_place = read_address ^ delayed(m, sequencer.write_offset(), 1)
        self._write(
            m,
            memory,
            [pair[half].value for half in (0, 1) for pair in pairs],
            writing=delayed_flag(m, running, latency - 1),
            address=delayed(m, in_place, latency - 2),
        )

        starts = {Op.FORWARD: self.forward, Op.INVERSE: self.inverse, Op.POINTWISE: self.pointwise}
        m.d.comb += [
            self.done.eq(delayed_flag(m, sequencer.emit(m, starts, latency), latency)),
            self.awake.eq(delayed_flag(m, Const(1), latency)),
        ]
        return m

    @property
    def _write_stages(self) -> int:
        """A register before the write port eases placement, where a cycle costs under 0.2%."""
        ring = self.geometry.ring
        return int(ring.n // 2 * ring.layers // self.geometry.butterflies > 512)

    def _write(
        self, m: Module, memory: Memory, results: Sequence[Value], writing: Value, address: Value
    ) -> None:
        """Write a sweep's results, or the user's. `writing` and `address` come a cycle early."""
        width, lanes = self.bounds.words.width, self.geometry.lanes
        given = Signal(self.write_data.shape())
        given_data = delayed(m, Mux(self.write_valid, self.write_data.as_value(), 0), 1)
        given_lanes = delayed_flag(m, Mux(self.write_valid, self.write_lanes, 0), 1)
        given_address = delayed(m, self.write_address, 1)
        port = memory.write_port(granularity=width)
        m.d.comb += Value.cast(given).eq(delayed(m, given_data, 1 - self._write_stages))
        # Outside a sweep the results are zero, so an OR does a multiplexer's job.
        merged = Cat((value | given[lane])[:width] for lane, value in enumerate(results))
        m.d.comb += [
            port.data.eq(delayed(m, merged, self._write_stages)),
            port.en.eq(delayed_flag(m, given_lanes | writing.replicate(lanes), 1)),
            port.addr.eq(delayed(m, Mux(writing, address, given_address), 1)),
        ]

    def _column(
        self,
        m: Module,
        pipe: Pipeline,
        sequencer: Sequencer,
        index: int,
        read_address: Term,
        pairs: Sequence[Pair],
    ) -> list[Pair]:
        column = Column(pipe, sequencer, index, self.bounds, self.style)
        multiplicands = [column.multiplicand(u, v) for u, v in pairs]
        twiddles = read_twiddles(
            m,
            pipe,
            self.geometry,
            sequencer,
            index,
            self._rom or rom_kind(self.geometry),
            read_address,
            multiplicands[0].stage,
            [column.other_multipliers(u) for u, _ in pairs],
        )
        operands = zip(pairs, multiplicands, twiddles, strict=True)
        return column.exchange([column.butterfly(u, d, w) for (u, _), d, w in operands])


def ram_kind(geometry: Geometry, style: Style) -> str:
    """Where the polynomials take less area."""
    ring = geometry.ring
    width = derive_bounds(ring, style).words.width * geometry.lanes
    depth = (2 if ring.complete else 4) << geometry.word_bits
    return memories.cheaper_kind(width, depth, writable=True)


def rom_kind(geometry: Geometry) -> str:
    """Where the twiddles take less area. A row has those of both directions for its own part."""
    depth = 2 * geometry.ring.n // geometry.butterflies
    return memories.cheaper_kind(geometry.rows * geometry.ring.bits, depth, writable=False)
