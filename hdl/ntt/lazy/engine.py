"""The default NTT architecture, without the stream ports: for use inside a larger circuit."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range
from hdl.arith.style import Style
from hdl.blocks import memories
from hdl.blocks.delays import Delays
from hdl.ntt.interface import Op
from hdl.ntt.lazy.bounds import derive_bounds
from hdl.ntt.lazy.column import Column, Pair
from hdl.ntt.lazy.geometry import Geometry
from hdl.ntt.lazy.program import programs
from hdl.ntt.lazy.sequencer import Sequencer
from hdl.ntt.lazy.twiddles import read_twiddles
from hdl.streams import delayed, delayed_flag, registered

_ALWAYS_BLOCK = 256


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
        A pulse starts the operation on `slot`. It may come a cycle after the last write, if the
        words were written in the order of their indices.
        `pointwise` multiplies by the other slot, and destroys that one. An engine that never
        `multiplies` has one slot, and no `pointwise`.
    done : out
        A pulse in the cycle of the last write. From then on the ports below may be used.
    write_valid, write_address, write_lanes, write_data : in
        Writes the chosen lanes of a word, with values in `bounds.loaded`. It lands
        `write_latency` cycles later, and the word must not be read until then.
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
        self,
        geometry: Geometry,
        style: Style,
        *,
        ram: str | None = None,
        rom: str | None = None,
        multiplies: bool = True,
    ) -> None:
        self.geometry, self.style = geometry, style
        self.bounds = derive_bounds(geometry.ring, style)
        self._ram, self._rom, self._multiplies = ram, rom, multiplies
        self.write_latency = 2 + (1 << geometry.columns - 1)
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
        scale = self.bounds.twiddle_reducer.scale
        sequencer = Sequencer(programs(geometry, scale, multiplies=self._multiplies))
        pipe = Pipeline(self.style.adders_per_stage)
        running = sequencer.during(lambda _: True)
        slot = Signal(reset_less=True)
        with m.If(self.forward | self.inverse | self.pointwise):
            m.d.sync += slot.eq(self.slot)

        slot_bit = slot << geometry.word_bits
        address_bits = len(sequencer.sweeps[0].read) if self._multiplies else geometry.word_bits
        width = words.width * geometry.lanes
        kind = self._ram or memories.cheaper_kind(width, 1 << address_bits, writable=True)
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
        pairs = list(zip(lanes[: geometry.rows], lanes[geometry.rows :], strict=True))
        key = pipe.input(Range.of_bits(address_bits), read_address, stage=1)
        # Outside a sweep the results are zero, so an OR does a multiplexer's job.
        given = [
            pipe.input(
                self.bounds.loaded, registered(m, Mux(self.write_valid, value, 0), name="loaded")
            )
            for value in self.write_data
        ]
        given_pairs = list(zip(given[: geometry.rows], given[geometry.rows :], strict=True))
        for index in range(geometry.columns):
            column = Column(pipe, sequencer, index, self.bounds, self.style)
            with pipe.naming("butterfly"):
                pairs = self._butterflies(m, column, key, pairs)
            with pipe.naming("exchange"):
                pairs = column.exchange(pairs, given_pairs if index == geometry.columns - 1 else ())
        pipe.emit(m)

        latency = pairs[0][0].stage
        starts = {Op.FORWARD: self.forward, Op.INVERSE: self.inverse, Op.POINTWISE: self.pointwise}
        flags = Cat(running, sequencer.emit(m, starts, latency))
        in_place = read_address ^ delayed(
            m, sequencer.write_offset()[:address_bits], 1, "write_offset"
        )
        late = Delays(m).delayed(
            Cat(delayed_flag(m, flags, 1, "running_and_ending"), in_place), latency - 3
        )
        writing, ending = delayed_flag(
            m, Mux(self.awake, late[: len(flags)], 0), 1, "writing_and_ending"
        )
        results = Cat(pair[half].value for half in (0, 1) for pair in pairs)
        self._write(
            m, memory, results, writing, delayed(m, late[len(flags) :], 1, "result_address")
        )
        m.d.sync += self.done.eq(ending)

        flushed = Signal((latency - 1).bit_length() + 1)
        m.d.comb += self.awake.eq(flushed[-1])
        with m.If(~self.awake):
            m.d.sync += flushed.eq(flushed + 1)
        return m

    def _write(
        self, m: Module, memory: Memory, results: Value, writing: Value, address: Value
    ) -> None:
        """Write a sweep's results, or the user's. `writing` and `address` come a cycle early."""
        early = self.write_latency - 1
        given_lanes = delayed_flag(
            m, Mux(self.write_valid, self.write_lanes, 0), early, "given_lanes"
        )
        given_address = delayed(m, self.write_address, early, "given_address")
        port = memory.write_port(granularity=self.bounds.words.width)
        m.d.comb += [
            port.data.eq(results),
            port.en.eq(
                delayed_flag(
                    m, given_lanes | writing.replicate(len(given_lanes)), 1, "write_enables"
                )
            ),
            port.addr.eq(delayed(m, Mux(writing, address, given_address), 1, "write_row")),
        ]

    def _butterflies(
        self, m: Module, column: Column, read_address: Term, pairs: Sequence[Pair]
    ) -> list[Pair]:
        with column.pipe.naming("multiplicand"):
            multiplicands = [column.multiplicand(u, v) for u, v in pairs]
        with column.pipe.naming("twiddle"):
            twiddles = read_twiddles(
                m,
                column.pipe,
                self.geometry,
                column.sequencer,
                column.index,
                self._rom or rom_kind(self.geometry),
                read_address,
                multiplicands[0].stage,
                [column.other_multipliers(u) for u, _ in pairs],
            )
        operands = zip(pairs, multiplicands, twiddles, strict=True)
        return [column.butterfly(u, v, d, w) for (u, v), d, w in operands]


def ram_kind(geometry: Geometry, style: Style) -> str:
    """Where the polynomials take less area."""
    ring = geometry.ring
    depth = (2 if ring.complete else 4) << geometry.word_bits
    # Deriving the words' width is slow, and a deep memory is a block RAM at any width.
    if depth >= _ALWAYS_BLOCK:
        return "block"
    width = derive_bounds(ring, style).words.width * geometry.lanes
    return memories.cheaper_kind(width, depth, writable=True)


def rom_kind(geometry: Geometry) -> str:
    """Where the twiddles take less area. A row has those of both directions for its own part."""
    depth = 2 * geometry.ring.n // geometry.butterflies * geometry.neighbours.bit_length()
    shared = 2 if geometry.neighbours > 1 and not geometry.ring.complete else 1
    width = geometry.rows // shared * geometry.ring.bits
    return memories.cheaper_kind(width, depth, writable=False)
