"""The streaming pipeline, from its input buffer to fully reduced results."""

from collections.abc import Sequence

from amaranth import Cat, Const, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib import wiring

from hdl.arith.canonical import canonical
from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range
from hdl.arith.style import Style
from hdl.blocks.counters import Count
from hdl.blocks.logic import split
from hdl.ntt.interface import NttCore, Op
from hdl.ntt.streaming import reorder
from hdl.ntt.streaming.frames import Frame
from hdl.ntt.streaming.layer import LOOKAHEAD, Values, butterflies, commuted
from hdl.ntt.streaming.plan import Plan
from hdl.ntt.streaming.reorder import Move, Side, reordered
from hdl.rings import Ring
from hdl.streams import SkidBuffer, delayed_flag

#: More polynomials than any pipeline holds at half pace.
_MOST_COUNTED = 64


class StreamingTransform(NttCore):
    """A pipelined negacyclic NTT, which takes a polynomial as soon as the last has entered.

    `FORWARD` takes coefficients in natural order and gives their negacyclic transform,
    in bit-reversed order. `INVERSE`, if the core has it, takes that order. Commands may be
    sent ahead of their operands, and results come in the same order. A result that is not taken
    stops the whole pipeline. `passes` has one word for each operation, as its last word is ready.
    """

    def __init__(self, ring: Ring, style: Style, lanes: int, *, has_inverse: bool) -> None:
        """A butterfly takes two coefficients, so for one lane it has two, and runs at half pace."""
        self._is_paced, lanes = lanes == 1, max(lanes, 2)
        super().__init__(ring, lanes)
        self._plan, self._style, self._has_inverse = Plan.of(ring, lanes), style, has_inverse
        self._words = ring.n // lanes

    def elaborate(self, platform: object) -> Module:
        m, inner = Module(), Module()
        m.submodules.commands = commands = SkidBuffer(Op)
        m.submodules.output = output = SkidBuffer(len(self.results.payload))
        wiring.connect(m, wiring.flipped(self.command), commands.i)
        wiring.connect(m, output.o, wiring.flipped(self.results))
        beat = Signal(init=1) if self._is_paced else Const(1)
        advance = output.i.ready & beat

        taking = self.operands.valid & commands.o.valid
        count = Count(inner, self._words, taking, "taken")
        inverse = commands.o.payload == Op.INVERSE if self._has_inverse else Const(0, 1)
        results, frame, lag = self._pipeline(
            inner, Side(taking, count.value, count.is_last, inverse)
        )
        m.d.comb += [
            self.operands.ready.eq(commands.o.valid & advance),
            commands.o.ready.eq(self.operands.valid & count.is_last & advance),
            output.i.payload.eq(results),
            output.i.valid.eq(delayed_flag(inner, frame.running, lag) & beat),
        ]
        m.d.sync += self.passes.valid.eq(delayed_flag(inner, frame.is_last, lag) & advance)
        if self._is_paced:
            # An empty pipeline waits on the beat, so that an operation's cycles never vary.
            entered = Count(inner, _MOST_COUNTED, count.wraps, "entered")
            left = Count(m, _MOST_COUNTED, self.passes.valid, "left")
            m.d.sync += beat.eq(~(advance & (taking | (entered.value != left.value))))
        m.submodules.pipeline = EnableInserter(advance)(inner)
        return m

    def _pipeline(self, m: Module, entering: Side) -> tuple[Value, Frame, int]:
        """Returns the results, and a frame that runs that many cycles ahead of them."""
        plan, q = self._plan, self.ring.q
        pipe, residues = Pipeline(self._style.adders_per_stage), Range.residues(q)
        entries = [plan.entry, plan.in_inverse(plan.entry)][: 1 + self._has_inverse]
        # A polynomial is read only once it is whole, so nothing after this has gaps within one.
        frame = Frame(m, self._words, entering.active & entering.is_last, entering.inverse)
        moves = [Move(plan.natural, entry) for entry in entries]
        given = split(self.operands.payload, self.ring.bits)
        lanes = reordered(m, moves, given, entering, _side(frame))
        terms = [pipe.input(residues, lane, reorder.LATENCY) for lane in lanes]
        values = Values(terms, residues, residues if self._has_inverse else None)

        values, stage = commuted(pipe, values, frame, 0, 0), 0
        for layer in plan.layers:
            frame, stage = frame.after(values.stage - LOOKAHEAD - stage), values.stage - LOOKAHEAD
            with pipe.naming("butterfly"):
                values = butterflies(m, pipe, plan, layer, self._style, frame, values)
            if layer.exchange is not None:
                with pipe.naming("commutator"):
                    values = commuted(pipe, values, frame, stage, layer.exchange)

        terms = pipe.aligned(
            *(canonical(pipe, pipe.register(t), q) for t in values.lanes),
            room=pipe.adders_per_stage,
        )
        pipe.emit(m)
        frame = frame.after(terms[0].stage - stage)
        if not self._has_inverse:
            return Cat(term.value for term in terms), frame, 0
        return self._in_order(m, terms, frame)

    def _in_order(
        self, m: Module, terms: Sequence[Term], written: Frame
    ) -> tuple[Value, Frame, int]:
        """The inverse ends mirrored. A forward result waits only for the polynomial before it."""
        natural = self._plan.natural
        moves = [Move(natural, natural), Move(self._plan.in_inverse(natural), natural)]
        leads = [min(move.lead, self._words) for move in moves]
        start = Signal()
        waiting = Signal()
        read = Frame(m, self._words, start, written.inverse)
        is_due = written.running & (
            written.time == Mux(written.inverse, leads[1] - 1, leads[0] - 1)
        )
        is_free = ~read.running | read.is_last
        m.d.comb += start.eq((is_due | waiting) & is_free)
        m.d.sync += waiting.eq((is_due | waiting) & ~is_free)
        lanes = reordered(m, moves, [t.value for t in terms], _side(written), _side(read))
        return Cat(lanes), read, reorder.LATENCY


def _side(frame: Frame) -> Side:
    return Side(frame.running, frame.time, frame.is_last, frame.inverse)
