"""Turns a task of Kuo's engine into passes, and a pass into read and write counts."""

from dataclasses import dataclass

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.ntt.baseline.engine import Task
from hdl.ntt.interface import Pass
from hdl.streams import delayed_flag


class Table(enum.Enum, shape=2):
    """The quarters of the factor memory."""

    TWIDDLES = 0
    TWIST = 1
    UNTWIST = 2
    HELD = 3


@dataclass(frozen=True)
class Step:
    kind: Pass
    table: Table = Table.TWIDDLES
    #: Whether it writes to the other of the slot and the scratch area, or in place.
    moves: bool = True
    mirrored: bool = False
    holds: bool = False


class Mode(data.Struct):
    """What the present pass does. It changes only once the pipeline is empty."""

    kind: Pass
    table: Table
    layer: 1  # pyright: ignore[reportInvalidTypeForm]
    reorder: 1  # pyright: ignore[reportInvalidTypeForm]
    moves: 1  # pyright: ignore[reportInvalidTypeForm]
    mirrored: 1  # pyright: ignore[reportInvalidTypeForm]
    holds: 1  # pyright: ignore[reportInvalidTypeForm]
    last: 1  # pyright: ignore[reportInvalidTypeForm]


def programs(layers: int, reorder: bool) -> dict[Task, list[Step]]:
    """Figure 2. A layer or a reordering cannot work in place; the φ pass evens out the moves."""

    def twist(table: Table, other_moves: int) -> Step:
        return Step(Pass.TWIST, table, moves=other_moves % 2 == 1)

    butterflies = Step(Pass.BUTTERFLIES)
    order_reverse = [Step(Pass.REORDER)] if reorder else []
    return {
        Task.FORWARD: [twist(Table.TWIST, layers + reorder), *order_reverse, butterflies],
        Task.INVERSE: [
            Step(Pass.REORDER, mirrored=True),
            butterflies,
            twist(Table.UNTWIST, layers + 1),
        ],
        Task.INVERSE_SCATTERED: [butterflies, twist(Table.UNTWIST, layers)],
        Task.HOLD: [Step(Pass.POINTWISE, moves=False, holds=True)],
        Task.POINTWISE: [Step(Pass.POINTWISE, Table.HELD, moves=False)],
    }


class Sequencer(wiring.Component):
    """A sweep reads every row once (a reordering, every position), and ends before the next starts.

    The paper's 1,330 cycles are ten such sweeps. `delays` gives, for a layer, a reordering and a
    product, the cycles from `read_count` to the matching `write_count`.

    Ports
    -----
    command, passes
        As on the engine, but `command` holds only the task.
    mode, in_scratch : out
        What the sweep does, and whether it reads the scratch area or the slot.
    twiddle_mask : out
        The bits of a butterfly's number that make its twiddle's exponent: P in Algorithm 5.
    read_count, write_count, writing : out
        Positions. They go up by a row, or by one in a reordering.
    """

    command: stream.Interface
    passes: stream.Interface
    mode: Mode
    in_scratch: Signal
    twiddle_mask: Signal
    read_count: Signal
    write_count: Signal
    writing: Signal

    def __init__(
        self, log_n: int, lane_bits: int, reorder: bool, delays: tuple[int, int, int]
    ) -> None:
        self._programs = programs(log_n, reorder)
        self._lane_bits, self._delays = lane_bits, delays
        super().__init__(
            {
                "command": In(stream.Signature(Task)),
                "passes": Out(stream.Signature(Pass, always_ready=True)),
                "mode": Out(Mode),
                "in_scratch": Out(1),
                "twiddle_mask": Out(log_n - 1),
                "read_count": Out(log_n),
                "write_count": Out(log_n),
                "writing": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        mode, mask = self.mode, self.twiddle_mask
        idle, reading, swept = Signal(init=1), Signal(), Signal()
        accepted = self.command.valid & idle
        m.d.comb += self.command.ready.eq(idle)

        read_last = self._count(m, self.read_count, reading)
        self._count(m, self.write_count, self.writing)
        kinds = mode.layer, mode.reorder, ~mode.layer & ~mode.reorder
        for flag, early in ((self.writing, reading), (swept, read_last)):
            taps = zip(kinds, self._delays, strict=True)
            m.d.sync += flag.eq(Cat(delayed_flag(m, early & on, d - 1) for on, d in taps).any())

        more_layers = mode.layer & ~mask[0]
        ended = swept & ~more_layers
        with m.If(accepted | swept & (more_layers | ~mode.last)):
            m.d.sync += reading.eq(1)
        with m.Elif(read_last):
            m.d.sync += reading.eq(0)
        with m.If(swept):
            m.d.sync += self.in_scratch.eq(self.in_scratch ^ mode.moves)
            m.d.sync += mask.eq(Cat(mask[1:], 1))

        following = self._following(m, accepted, ended)
        with m.If(accepted | ended):
            upcoming = Mode(Mux(idle, self._step(m, self.command.payload, 0), following))
            m.d.sync += [mode.eq(upcoming), mask.eq((~upcoming.layer).replicate(len(mask)))]

        # A layer's last word is written two cycles after `swept`.
        kind = Signal(Pass)
        m.d.sync += [kind.eq(mode.kind), self.passes.payload.eq(kind)]
        m.d.sync += self.passes.valid.eq(delayed_flag(m, ended, 1))
        m.d.sync += idle.eq(delayed_flag(m, ended & mode.last, 1) | idle & ~self.command.valid)
        return m

    def _count(self, m: Module, count: Signal, enable: Value) -> Value:
        """Counts through a sweep and back to zero. Returns whether this is its last cycle."""
        lane, row = count[: self._lane_bits], count[self._lane_bits :]
        row_ends = enable & (lane.all() | ~self.mode.reorder)
        with m.If(enable & self.mode.reorder):
            m.d.sync += lane.eq(lane + 1)
        with m.If(row_ends):
            m.d.sync += row.eq(row + 1)
        return row_ends & row.all()

    def _following(self, m: Module, accepted: Value, ended: Value) -> Value:
        """The mode of the task's next pass, looked up while the present one runs."""
        task = Signal(Task, reset_less=True)
        index = Signal(range(max(map(len, self._programs.values())) + 1), reset_less=True)
        following = Signal(Mode.as_shape().size, reset_less=True)
        with m.If(accepted):
            m.d.sync += [task.eq(self.command.payload), index.eq(1)]
        with m.Elif(ended):
            m.d.sync += index.eq(index + 1)
        m.d.sync += following.eq(Mux(index[0], self._step(m, task, 1), self._step(m, task, 2)))
        return following

    def _step(self, m: Module, task: Value, index: int) -> Value:
        mode = Signal(Mode)
        with m.Switch(task):
            for case, program in self._programs.items():
                if index < len(program):
                    step = program[index]
                    fields = vars(step) | {
                        "layer": step.kind is Pass.BUTTERFLIES,
                        "reorder": step.kind is Pass.REORDER,
                        "last": index == len(program) - 1,
                    }
                    with m.Case(case):
                        m.d.comb += mode.eq(Mode.const(fields))
        return Value.cast(mode)
