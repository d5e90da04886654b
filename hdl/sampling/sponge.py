"""SHAKE-128 and SHA3-256: of a seed, as samplers need them, and of a message of any length."""

from amaranth import Cat, Const, EnableInserter, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.logic import flow, registered, split
from hdl.sampling.keccak import LANE_BITS, RATE_LANES, Permutation
from hdl.streams import SkidBuffer, delayed_flag

SEED_BITS = 256
SHA3_LANES = 17
_SHAKE_SUFFIX, _SHA3_SUFFIX = 0x1F, 0x06


class Function(enum.Enum, shape=1):
    SHAKE128 = 0
    SHA3_256 = 1


def _read_out(m: Module, done: Value, rate: Value) -> tuple[Value, Value]:
    """The 21 lanes of `rate`, one a cycle after `done`, and when they are valid."""
    index, reading = Signal(range(RATE_LANES)), Signal()
    with m.If(done | reading):
        at_end = index == RATE_LANES - 1
        m.d.sync += [reading.eq(~at_end), index.eq(Mux(at_end, 0, index + 1))]
    # Four lanes and their two select bits fill a six-input LUT.
    fours = [
        four.word_select(index[:2], LANE_BITS) if len(four) > LANE_BITS else four
        for four in split(rate, 4 * LANE_BITS)
    ]
    chosen = Cat(registered(m, four) for four in fours)
    lane = registered(m, chosen.word_select(registered(m, index[2:]), LANE_BITS))
    return lane, delayed_flag(m, done | reading, 2)


class SeedExpander(wiring.Component):
    """Hashes 32 bytes, with or without a label byte after them, for as long as `run` is high.

    A seed fills so little of a block that loading it is mostly a reset of the state, which takes
    no logic. Each `period` cycles give 21 lanes.

    Ports
    -----
    run : in
        Starts the hash as it rises, and abandons it when low. It must come from a flip-flop.
    seed, label, labelled, sha3 : in
        The message, and whether the function is SHA3-256 in place of SHAKE-128. They must hold
        from the cycle after `run` rises until the first lane.
    lanes : out, no back-pressure
        The output, eight bytes a word, lowest first. For SHA3-256 only four words count.
    digest : out
        The first 32 bytes, in the cycle of the first lane.
    """

    run: Signal
    seed: Signal
    label: Signal
    labelled: Signal
    sha3: Signal
    lanes: stream.Interface
    digest: Signal

    def __init__(self, fold: int = 1) -> None:
        self._permutation = Permutation(fold)
        self.period = self._permutation.period
        message = {"seed": In(SEED_BITS), "label": In(8), "labelled": In(1), "sha3": In(1)}
        outputs = {"lanes": Out(flow(LANE_BITS)), "digest": Out(SEED_BITS)}
        super().__init__({"run": In(1), **message, **outputs})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.permutation = core = self._permutation
        suffix = Mux(self.sha3, Const(_SHA3_SUFFIX, 8), Const(_SHAKE_SUFFIX, 8))
        tail = Mux(self.labelled, Cat(self.label, suffix), suffix)
        lane, valid = _read_out(m, core.done, core.rate)
        m.d.comb += [
            core.block[: SEED_BITS + len(tail)].eq(Cat(self.seed, tail)),
            core.block[SHA3_LANES * LANE_BITS - 1].eq(self.sha3),
            core.block[-1].eq(~self.sha3),
            core.start.eq(~delayed_flag(m, Const(1), 1)),
            core.fresh.eq(1),
            core.more.eq(1),
            self.lanes.payload.eq(lane),
            self.lanes.valid.eq(valid),
            self.digest.eq(core.rate),
        ]
        return ResetInserter(~self.run)(m)


COMMAND = data.StructLayout({"function": Function, "words": 16})
MESSAGE_WORD = data.StructLayout({"data": LANE_BITS, "size": 3, "last": 1})


class Sponge(wiring.Component):
    """SHAKE-128 and SHA3-256 (FIPS 202) of a message of any length.

    Send a command, then the message, and take the output. Hashes follow one another without a
    reset. A block is gathered while the one before it is permuted.

    Ports
    -----
    command : in
        The function, and how many words of output to give, less one (3 for SHA3-256).
    message : in
        Eight bytes a word, lowest first. The word marked `last` holds only `size` bytes, 0 to 7,
        so a message of whole words ends with an empty one.
    digest : out
        Eight bytes a word, lowest first.
    """

    command: stream.Interface
    message: stream.Interface
    digest: stream.Interface

    def __init__(self, fold: int = 1) -> None:
        self._permutation = Permutation(fold)
        self.period = self._permutation.period
        super().__init__(
            {
                "command": In(stream.Signature(COMMAND)),
                "message": In(stream.Signature(MESSAGE_WORD)),
                "digest": Out(stream.Signature(LANE_BITS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.commands = commands = SkidBuffer(COMMAND)
        m.submodules.words = words = SkidBuffer(MESSAGE_WORD)
        m.submodules.output = output = SkidBuffer(LANE_BITS)
        wiring.connect(m, wiring.flipped(self.command), commands.i)
        wiring.connect(m, wiring.flipped(self.message), words.i)
        wiring.connect(m, output.o, wiring.flipped(self.digest))

        # The command stays in its buffer until the hash is over; then the rest starts afresh.
        over, wants_word = Signal(), Signal()
        inner = Module()
        inner.submodules.permutation = core = self._permutation
        command = commands.o.payload
        sha3 = command.function == Function.SHA3_256
        self._absorb(inner, commands.o.valid, sha3, words.o, wants_word)
        lane, valid = _read_out(inner, core.done & core.more, core.rate)
        sent = Signal.like(command.words)
        with inner.If(valid):
            inner.d.sync += [sent.eq(sent + 1), over.eq(sent == command.words)]
        m.submodules.inner = EnableInserter(output.i.ready)(ResetInserter(over)(inner))
        m.d.comb += [
            output.i.payload.eq(lane),
            output.i.valid.eq(valid & ~over),
            commands.o.ready.eq(over & output.i.ready),
            words.o.ready.eq(wants_word & output.i.ready),
        ]
        return m

    def _absorb(
        self, m: Module, begin: Value, sha3: Value, words: stream.Interface, wants_word: Signal
    ) -> None:
        core, word = self._permutation, words.payload
        block = Signal.like(core.block, reset_less=True)
        index = Signal(range(RATE_LANES))
        ended, busy, beyond_rate, fresh = Signal(), Signal(), Signal(), Signal(init=1)
        waited = Signal(range(core.load_cycles + 1))
        m.d.comb += [core.block.eq(block), core.fresh.eq(fresh)]
        with m.If(core.done):
            m.d.sync += busy.eq(0)

        suffix = Mux(sha3, Const(_SHA3_SUFFIX, 8), Const(_SHAKE_SUFFIX, 8))
        padded = Cat(
            Mux(~word.last | (word.size > at), byte, Mux(word.size == at, suffix, 0))
            for at, byte in enumerate(split(word.data, 8))
        )
        ends_rate = index == Mux(sha3, SHA3_LANES - 1, RATE_LANES - 1)
        with m.FSM():
            with m.State("idle"), m.If(begin):
                m.next = "gather"
            with m.State("gather"):
                m.d.comb += wants_word.eq(~ended & ~beyond_rate)
                with m.If(words.valid | ~wants_word):
                    ending = ended | (wants_word & word.last)
                    lane = Mux(wants_word, padded, 0) | (ending & ends_rate).shift_left(63)
                    m.d.sync += [block.eq(Cat(block[LANE_BITS:], lane)), ended.eq(ending)]
                    m.d.sync += [index.eq(index + 1), beyond_rate.eq(beyond_rate | ends_rate)]
                    with m.If(index == RATE_LANES - 1):
                        m.d.sync += [index.eq(0), beyond_rate.eq(0)]
                        m.next = "start"
            with m.State("start"), m.If(~busy):
                m.d.comb += core.start.eq(1)
                m.d.sync += [busy.eq(1), waited.eq(1), core.more.eq(ended)]
                m.next = "load"
            with m.State("load"):
                m.d.sync += waited.eq(waited + 1)
                with m.If((waited == core.load_cycles) & ended):
                    m.next = "squeeze"
                with m.Elif(waited == core.load_cycles):
                    m.d.sync += fresh.eq(0)
                    m.next = "gather"
            with m.State("squeeze"):
                pass
