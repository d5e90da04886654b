"""The memory that holds keys, ciphertexts and seeds as bytes, and what fills and reads it."""

from collections.abc import Callable, Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream

from hdl.blocks.gearboxes import join
from hdl.blocks.logic import split
from hdl.blocks.memories import Buffer
from hdl.blocks.packing import WORD_BITS
from hdl.blocks.scheduler import Control, ask
from hdl.blocks.wiping import Wipe
from hdl.mlkem.plans import Job, Region, Step
from hdl.mlkem.settings import Settings
from hdl.streams import SkidBuffer, delayed_flag, registered

HASHES = (Job.DIGEST, Job.NOISE, Job.MATRIX)


class Reader:
    """Streams its step's region after each pulse of `start`, and marks the `last` word."""

    def __init__(
        self,
        m: Module,
        buffer: Buffer,
        settings: Settings,
        region: Callable[[Step], Region],
        is_following: Value,
        frontier: Value,
    ) -> None:
        self.start = Signal()
        self.words = stream.Signature(WORD_BITS).create()
        self.last = Signal()
        address = Signal(len(frontier))
        reading = Signal()
        fetched, fetched_last = Signal(), Signal()
        advance = self.words.ready | ~self.words.valid
        issuing = reading & (~is_following | (address < frontier))
        at_end = address == settings.number(lambda step: region(step).last, "last_address")
        with m.If(advance):
            m.d.sync += [fetched.eq(issuing), self.words.valid.eq(fetched)]
            m.d.sync += [fetched_last.eq(at_end), self.last.eq(fetched_last)]
            with m.If(issuing):
                m.d.sync += [address.eq(address + 1), reading.eq(~at_end)]
        first = settings.number(lambda step: region(step).start, "first_address")
        # A writer that starts with this step needs that long to set the frontier.
        with m.If(delayed_flag(m, self.start, 1)):
            m.d.sync += [address.eq(first), reading.eq(1)]
        m.d.comb += self.words.payload.eq(buffer.read(address, advance))
        self.ends = self.words.valid & self.words.ready & self.last


class Store:
    """Runs the jobs that only move or compare words. No address depends on what they hold.

    Others write through `lane` and `packed`, and read through `first` and `second`, where they
    raise `start` and `ready` with `ask`.
    """

    #: From a write's request until the word can be read.
    WRITE_LATENCY = 2

    def __init__(self, m: Module, control: Control, steps: Sequence[Step], words: int) -> None:
        self._m, self._control = m, control
        wipe = Wipe(m, control.running(Job.WIPE), words)
        control.finish(wipe.finished, Job.WIPE)
        #: A word of a digest, and its address.
        self.lane_valid = Signal()
        self.lane_address = Signal(range(words))
        self.lane = Signal(WORD_BITS)
        #: The word that the packer is filling, and the half of it that is complete.
        self.packed = Signal(WORD_BITS)
        self.packed_halves = Signal(2)
        self.is_loading = Signal()
        self._taking = Signal()
        self._taken = Signal(WORD_BITS)
        #: Whether any comparison of this operation has found a difference.
        self.differs = Signal()

        writer = self._writer = Settings(m, control, Job.LOAD, Job.PACK)
        self._pointer = pointer = Signal(range(words))
        halves = self.packed_halves & writer.flag(lambda step: step.to.words, "stores").replicate(2)
        first_address = writer.number(lambda step: step.to.start, "first_written")
        with m.If(writer.start):
            m.d.sync += pointer.eq(first_address)
        with m.Elif(self._taking | halves[1]):
            m.d.sync += pointer.eq(pointer + 1)
        enables = delayed_flag(m, halves | (self._taking | self.lane_valid).replicate(2), 1)
        frontier = registered(m, Mux(self.lane_valid, self.lane_address, pointer))
        is_packing = delayed_flag(m, control.running(Job.PACK), 1)
        given = Mux(self.is_loading, self._taken, Mux(is_packing, self.packed, self.lane))
        word = registered(m, Mux(wipe.active, 0, given))

        def reader(region: Callable[[Step], Region], *jobs: Job) -> Reader:
            buffer, settings = Buffer(m, WORD_BITS, words, wipe), Settings(m, control, *jobs)
            buffer.write(enables, frontier, word)
            following = settings.is_following(steps, lambda step: _trails(step, region))
            return Reader(m, buffer, settings, region, following, frontier)

        self.first = reader(_first, Job.UNPACK, Job.SEND, Job.COMPARE)
        self.second = reader(_second, *HASHES, Job.SEND, Job.COMPARE)
        self._compare()

    def load(self, port: stream.Interface) -> None:
        m, settings = self._m, Settings(self._m, self._control, Job.LOAD)
        at_end = self._pointer == settings.number(lambda step: step.to.last, "last_loaded")
        m.d.comb += [self._taking.eq(port.valid & port.ready), self._taken.eq(port.payload)]
        m.d.comb += self.is_loading.eq(settings.active)
        m.d.sync += port.ready.eq(settings.start | (port.ready & ~(port.valid & at_end)))
        self._control.finish(delayed_flag(m, self._taking & at_end, 1), Job.LOAD)

    def send(self, port: stream.Interface) -> None:
        """The port shows zeros between words. Both candidates for a key are always read."""
        m, settings = self._m, Settings(self._m, self._control, Job.SEND)
        first, second = self.first.words, self.second.words
        chooses = settings.flag(lambda step: step.second.words, "chooses")
        m.submodules.output = output = SkidBuffer(WORD_BITS, cleared=True)
        join(m, output.o, port)
        advance, giving = output.i.ready, settings.active & first.valid
        chosen = Mux(self.differs, second.payload, first.payload)
        m.d.comb += [output.i.valid.eq(giving), output.i.payload.eq(Mux(giving, chosen, 0))]
        ask(m, self.first.start, settings.start)
        ask(m, self.second.start, settings.start & chooses)
        ask(m, first.ready, settings.active & advance)
        ask(m, second.ready, chooses & advance)
        draining = Signal()
        m.d.sync += draining.eq((settings.active & self.first.ends) | (draining & port.valid))
        self._control.finish(draining & ~port.valid, Job.SEND)

    def _compare(self) -> None:
        m, settings = self._m, Settings(self._m, self._control, Job.COMPARE)
        first, second = self.first.words, self.second.words
        both = settings.active & first.valid & second.valid
        for reader in (self.first, self.second):
            ask(m, reader.start, settings.start)
            ask(m, reader.words.ready, both)
        parts = split(first.payload ^ second.payload, _COMPARED_AT_ONCE)
        unequal = registered(m, Cat(part.any() for part in parts))
        with m.If(delayed_flag(m, both, 1) & unequal.any()):
            m.d.sync += self.differs.eq(1)
        self._control.finish(delayed_flag(m, both & self.first.last, 1), Job.COMPARE)


#: Two levels of six-input LUTs compare this many bits.
_COMPARED_AT_ONCE = 18


def _first(step: Step) -> Region:
    return step.first


def _second(step: Step) -> Region:
    return step.second


def _trails(step: Step, region: Callable[[Step], Region]) -> bool:
    """In a step that reads two regions, the second is the one that is still being written."""
    return region is (_second if step.second.words else _first)
