"""The ports of an engine that keeps polynomials in memory and works on them pass by pass."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.arith.canonical import canonical
from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.products import times
from hdl.arith.ranges import Range
from hdl.blocks import memories
from hdl.blocks.multiplexers import lanes_of, one_hot, selected
from hdl.errors import ParameterError
from hdl.ntt.baseline.program import Program, Task
from hdl.ntt.interface import Pass
from hdl.rings import Ring, nearest_prime

#: A table reduces a value that has at most this many bits more than q.
_UNFOLDED_BITS = 4


class Engine(wiring.Component):
    """Memories, butterflies and a sequencer. A row holds `lanes` consecutive positions of a slot.

    Values in memory are congruent to the right ones, and lie in `values`, which may be wider than
    [0, q). The read and write ports work while `command.ready` is high, both in the same cycle if
    need be. A command may come in the cycle of the last write, and a read in the cycle after it.

    Ports
    -----
    command : in
        `task` and `slot`. `ready` falls in the next cycle, and rises once the result is in memory.
    passes : out, no back-pressure
        One word as each pass ends. A task's last comes in the cycle in which `ready` rises.
    write : in
        Writes `data[l]` to lane l of `row` in `slot`, for each set bit l of `mask`.
    read : in
        Reads `position` in `slot`. While `hold` is high, the read pipeline stands still.
    row : out
        The row that holds that position, `ROW_LATENCY` cycles later.
    entry : out
        The position's own value, `ENTRY_LATENCY` cycles later.
    residue : out
        That value in [0, q), `residue_latency` cycles later.
    """

    ROW_LATENCY = 3
    ENTRY_LATENCY = 4

    command: stream.Interface
    passes: stream.Interface
    write: data.View
    read: data.View
    row: data.View
    entry: Signal
    residue: Signal

    def __init__(self, ring: Ring, *, lanes: int, slots: int, values: Range, reorder: bool) -> None:
        self.ring, self.lanes, self.slots = ring, lanes, slots
        self.values, self.reorder = values, reorder
        self.rows = ring.n // lanes
        self.lane_bits = lanes.bit_length() - 1
        self.row_layout = data.ArrayLayout(values.shape, lanes)
        self.residue_latency = self.ENTRY_LATENCY + self._reduced(Pipeline(1), None).stage
        command = data.StructLayout({"task": Task, "slot": range(slots)})
        write = {"slot": range(slots), "row": range(self.rows), "mask": lanes}
        read = {"slot": range(slots), "position": ring.log_n, "hold": 1}
        super().__init__(
            {
                "command": In(stream.Signature(command)),
                "passes": Out(stream.Signature(Pass, always_ready=True)),
                "write": In(data.StructLayout({**write, "data": self.row_layout})),
                "read": In(data.StructLayout(read)),
                "row": Out(self.row_layout),
                "entry": Out(values.shape),
                "residue": Out(ring.bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        raise NotImplementedError

    def input_position(self, task: Task, index: Value) -> Value:
        """Where `task` expects coefficient `index` of its operand.

        Both transforms decimate in time, so without a reordering pass they want their input
        bit-reversed. The inverse also wants it mirrored, which lets it share the forward's
        twiddles: Σ A[i]·ω^-ij = ω^j · Σ A[n-1-i]·ω^ij.
        """
        if task is Task.INVERSE_SCATTERED:
            return ~index[::-1]
        return index[::-1] if task is Task.FORWARD and not self.reorder else index

    def output_position(self, index: Value) -> Value:
        """Where a transform leaves coefficient `index` of its result."""
        return index

    def canonical(self, m: Module, value: Value, enable: Value) -> tuple[Value, int]:
        """A value from memory brought into [0, q), in a register, and the cycles that takes."""
        pipe = Pipeline(adders_per_stage=1, enable=enable)
        result = self._reduced(pipe, value)
        pipe.emit(m)
        return result.value, result.stage

    def _reduced(self, pipe: Pipeline, value: Value | None) -> Term:
        q = self.ring.q
        x = pipe.input(self.values, value)
        # The high bits of a wide value fold down by the power of two that is nearest to q.
        bits = min(self.ring.bits, self.ring.bits - 1, key=lambda b: abs((1 << b) - q))
        gap = (1 << bits) - q
        while x.range.width > self.ring.bits + _UNFOLDED_BITS:
            fold = pipe.add if gap > 0 else pipe.subtract
            x = fold(x.low(bits), times(pipe, x >> bits, abs(gap)))
        return pipe.registered(canonical(pipe, x, q))

    def _read(
        self, m: Module, banks: Sequence[memory.Memory], position: Value, slot: Value
    ) -> None:
        """Drives `row`, `entry` and `residue`: from this position, or from `read` when idle."""
        idle = self.command.ready
        own, asked = Cat(position, slot), Cat(self.read.position, self.read.slot)
        address = Signal(len(own), reset_less=True)
        lane = Signal(self.lane_bits, reset_less=True)
        choice = Signal(self.lanes, reset_less=True)
        row = Signal(self.row_layout, reset_less=True)
        entry = Signal(self.values.shape, reset_less=True)
        advance = ~(idle & self.read.hold)
        fetched = Cat(memories.read(m, bank, address[self.lane_bits :], advance) for bank in banks)
        chosen = selected(m, lanes_of(row), choice)
        with m.If(advance):
            m.d.sync += [
                address.eq(Mux(idle, asked, own)),
                lane.eq(address[: self.lane_bits]),
                choice.eq(one_hot(lane)),
                row.eq(fetched),
                entry.eq(chosen),
            ]
        residue, _ = self.canonical(m, entry, advance)
        m.d.comb += [self.row.eq(row), self.entry.eq(entry), self.residue.eq(residue)]

    def _follow(self, m: Module, program: Program) -> Value:
        """Joins `command` and `passes` to `program`. Returns the slot of the present task."""
        wiring.connect(m, program.passes, wiring.flipped(self.passes))
        m.d.comb += [
            program.command.payload.eq(self.command.payload.task),
            program.command.valid.eq(self.command.valid),
            self.command.ready.eq(program.command.ready),
        ]
        slot = Signal(range(self.slots), reset_less=True)
        with m.If(self.command.ready):
            m.d.sync += slot.eq(self.command.payload.slot)
        return slot


def check_complete(ring: Ring, arch: str) -> None:
    if not ring.complete:
        raise ParameterError(
            f"arch={arch} multiplies by the powers of a root of order {2 * ring.n}, which "
            f"q={ring.q} lacks; use the default arch, or q={nearest_prime(ring.q, 2 * ring.n)}"
        )
