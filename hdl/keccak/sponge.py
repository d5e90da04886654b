"""SHAKE-128 and SHA3-256: of a seed, as samplers need them, and of a message of any length."""

from amaranth import Cat, Const, EnableInserter, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.blocks.logic import flow, split
from hdl.keccak.permutation import RATE_LANES, Permutation
from hdl.keccak.steps import LANE_BITS
from hdl.streams import SkidBuffer

SEED_BITS = 256
SHA3_LANES = 17
_SHAKE_SUFFIX, _SHA3_SUFFIX = 0x1F, 0x06


class Function(enum.Enum, shape=1):
    SHAKE128 = 0
    SHA3_256 = 1


class SeedExpander(wiring.Component):
    """Hashes 32 bytes, with or without a label byte after them, for as long as `run` is high.

    A seed fills so little of a block that absorbing it takes little logic. Each permutation
    gives 21 lanes.

    Ports
    -----
    run : in
        Starts the hash as it rises, and abandons it when low. It must come from a flip-flop.
    seed, label, labelled, sha3 : in
        The message, and whether the function is SHA3-256 in place of SHAKE-128. They must hold
        from the rise of `run` until the first lane.
    lanes : out, no back-pressure
        The output, eight bytes a word, lowest first. For SHA3-256 only four words count.
    """

    run: Signal
    seed: Signal
    label: Signal
    labelled: Signal
    sha3: Signal
    lanes: stream.Interface

    def __init__(self, fold: int = 1) -> None:
        self._permutation = Permutation(fold)
        message = {"seed": In(SEED_BITS), "label": In(8), "labelled": In(1), "sha3": In(1)}
        super().__init__({"run": In(1), **message, "lanes": Out(flow(LANE_BITS))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.permutation = core = self._permutation
        suffix = Mux(self.sha3, Const(_SHA3_SUFFIX, 8), Const(_SHAKE_SUFFIX, 8))
        tail = Mux(self.labelled, Cat(self.label, suffix), suffix)
        m.d.comb += [
            core.block[: SEED_BITS + len(tail)].eq(Cat(self.seed, tail)),
            core.block[SHA3_LANES * LANE_BITS - 1].eq(self.sha3),
            core.block[-1].eq(~self.sha3),
        ]
        wiring.connect(m, core.lanes, wiring.flipped(self.lanes))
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
        over = Signal()
        wants_word = Signal()
        inner = Module()
        core = self._permutation
        full = Signal()
        inner.submodules.permutation = EnableInserter(full | ~core.absorbing)(core)
        command = commands.o.payload
        sha3 = command.function == Function.SHA3_256
        self._absorb(inner, commands.o.valid, sha3, words.o, wants_word, full)
        lane, valid = core.lanes.payload, core.lanes.valid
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
        self,
        m: Module,
        begun: Value,
        sha3: Value,
        words: stream.Interface,
        wants_word: Signal,
        full: Signal,
    ) -> None:
        core, word = self._permutation, words.payload
        block = Signal.like(core.block, reset_less=True)
        index = Signal(range(RATE_LANES))
        gathering = Signal()
        ended = Signal()
        beyond_rate = Signal()
        m.d.comb += [
            core.block.eq(block),
            core.more.eq(full | gathering),
            wants_word.eq(gathering & ~ended & ~beyond_rate),
        ]
        with m.If(begun & ~full & ~ended):
            m.d.sync += gathering.eq(1)
        with m.If(full & core.absorbed):
            m.d.sync += full.eq(0)

        suffix = Mux(sha3, Const(_SHA3_SUFFIX, 8), Const(_SHAKE_SUFFIX, 8))
        padded = Cat(
            Mux(~word.last | (word.size > at), byte, Mux(word.size == at, suffix, 0))
            for at, byte in enumerate(split(word.data, 8))
        )
        ends_rate = index == Mux(sha3, SHA3_LANES - 1, RATE_LANES - 1)
        with m.If(gathering & (words.valid | ~wants_word)):
            ending = ended | (wants_word & word.last)
            lane = Mux(wants_word, padded, 0) | (ending & ends_rate).shift_left(63)
            m.d.sync += [block.eq(Cat(block[LANE_BITS:], lane)), ended.eq(ending)]
            m.d.sync += [index.eq(index + 1), beyond_rate.eq(beyond_rate | ends_rate)]
            with m.If(index == RATE_LANES - 1):
                m.d.sync += [index.eq(0), beyond_rate.eq(0), gathering.eq(0), full.eq(1)]
