"""Runs every hash on one Keccak core, and queues the noise and the matrix that come of them."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, stream

from hdl.blocks.counters import Count
from hdl.blocks.gearboxes import Gearbox, join
from hdl.blocks.logic import split
from hdl.blocks.packing import WORD_BITS, Unpacker
from hdl.blocks.queues import Queue
from hdl.blocks.scheduler import Control, ask
from hdl.keccak.sponge import SHA3_LANES, Hash
from hdl.mlkem.parameters import LANES, RING, ParameterSet, Q, polynomial_words
from hdl.mlkem.plans import Job
from hdl.mlkem.settings import Settings
from hdl.mlkem.store import HASHES, Store
from hdl.sampling.samplers import SMALL_NOISE_BITS, Parse, small_binomial
from hdl.streams import SkidBuffer, delayed_flag, registered

_QUAD_BITS = Parse.lanes * RING.bits
_QUADS = RING.n // Parse.lanes
#: The entries that the matrix queue holds. One of them may be leaving, and one arriving.
_QUEUED_ENTRIES = 8


class Hashing:
    """`secret_noise` and `error_noise` give pairs of signed samples, with η1 and η2.

    They are one stream where those are equal. `matrix` gives pairs of residues. An entry may be
    begun, with a pulse of `takes_entry`, once `has_entry` says that it is whole; so every seed
    that needs only three blocks for each entry takes the same cycles.
    """

    def __init__(
        self, m: Module, outer: Module, control: Control, store: Store, p: ParameterSet, fold: int
    ) -> None:
        """What is reset for each hash goes in `outer`, so that no other reset slows that one."""
        self._m, self._outer, self._control, self._p = m, outer, control, p
        self._settings = settings = Settings(m, control, *HASHES)
        self._run = Signal()
        self._over = Signal()
        self._hash = core = Hash(fold, SHA3_LANES)
        outer.submodules.hash = ResetInserter(~self._run)(core)
        function = settings.number(lambda step: step.function.value, "function")
        m.d.comb += Value.cast(core.function).eq(function)

        self._is_matrix = settings.flag(lambda step: Job.MATRIX in step.jobs, "is_matrix")
        self._giving = core.digest.valid & self._run & ~self._over
        lane = Signal(range(polynomial_words(2 * p.eta1)))
        with m.If(~self._run):
            m.d.sync += lane.eq(0)
        with m.Elif(self._giving):
            m.d.sync += lane.eq(lane + 1)
        is_last = lane == settings.number(lambda step: step.lanes - 1, "last_lane")

        entry_ends, pauses, has_room = self._sample_matrix()
        m.d.sync += self._over.eq(Mux(self._is_matrix, entry_ends, self._giving & is_last))
        # A digest must wait for the write port.
        m.d.comb += core.pause.eq(pauses | store.is_loading)
        is_digest = settings.flag(lambda step: Job.DIGEST in step.jobs, "is_digest")
        m.d.comb += [
            store.lane_valid.eq(self._giving & is_digest),
            store.lane_address.eq(settings.number(lambda step: step.to.start, "target") | lane),
            store.lane.eq(core.digest.payload),
        ]
        self._sample_noise()
        self._feed(store, has_room)

    def _feed(self, store: Store, has_room: Value) -> None:
        """A message is a region of memory, and then up to two bytes from the counters."""
        m, settings, reader, message = self._m, self._settings, store.second, self._hash.message
        nonce = Signal(range(2 * self._p.k + 1))
        row = Signal(range(self._p.k))
        due = Signal()
        last_nonce = settings.number(lambda step: step.nonces[-1], "last_nonce")
        last_row = settings.number(lambda step: max(step.count - 1, 0), "last_row")
        first_nonce = settings.number(lambda step: step.nonces[0], "first_nonce")
        ends_row = registered(m, nonce == last_nonce)
        is_final = registered(m, ends_row & (row == last_row))
        self._control.finish(self._over & is_final, *HASHES)
        with m.If(settings.start):
            m.d.sync += [due.eq(1), nonce.eq(first_nonce), row.eq(0)]
        with m.Elif(self._over):
            m.d.sync += [due.eq(~is_final), self._run.eq(0)]
            m.d.sync += [nonce.eq(Mux(ends_row, 0, nonce + 1)), row.eq(row + ends_row)]
        with m.Elif(due & has_room):
            m.d.sync += [due.eq(0), self._run.eq(1)]
            m.d.comb += reader.start.eq(1)

        in_suffix = Signal()
        m.d.sync += in_suffix.eq(self._run & (in_suffix | reader.ends))
        transposed = settings.flag(lambda step: step.transposed, "transposed")
        suffix = Mux(transposed, row | nonce << 8, nonce | row << 8)
        word = reader.words.payload
        m.d.comb += [
            message.payload.data.eq(Cat(Mux(in_suffix, suffix, word[:16])[:16], word[16:])),
            message.payload.size.eq(settings.number(lambda step: step.suffix, "suffix")),
            message.payload.last.eq(in_suffix),
            message.valid.eq(reader.words.valid | in_suffix),
        ]
        ask(m, reader.words.ready, message.ready & self._run)

    def _sample_noise(self) -> None:
        """The queue has room for all the noise of an operation, as SHAKE gave it."""
        m, p = self._m, self._p
        etas = [*dict.fromkeys((p.eta1, p.eta2))]
        word = data.StructLayout({"bits": WORD_BITS, "eta": range(len(etas))})
        depth = 1 << ((2 * p.k + 1) * polynomial_words(2 * p.eta1) + 2).bit_length()
        m.submodules.noise = queue = Queue(word, depth, "block")
        is_noise = self._settings.flag(lambda step: Job.NOISE in step.jobs, "is_noise")
        first_lanes = polynomial_words(2 * p.eta1)
        m.d.comb += [
            queue.i.valid.eq(self._giving & is_noise),
            queue.i.payload.bits.eq(self._hash.digest.payload),
            queue.i.payload.eta.eq(
                self._settings.flag(lambda s: s.lanes != first_lanes, "is_eta2")
            ),
        ]
        streams = []
        for index, eta in enumerate(etas):
            m.submodules[f"noise_bits{eta}"] = unpacker = Unpacker([LANES * 2 * eta])
            m.d.comb += unpacker.words.payload.eq(queue.o.payload.bits)
            with m.If(queue.o.payload.eta == index):
                m.d.comb += [
                    unpacker.words.valid.eq(queue.o.valid),
                    queue.o.ready.eq(unpacker.words.ready),
                ]
            samples = stream.Signature(LANES * SMALL_NOISE_BITS).create()
            items = unpacker.items
            m.d.comb += [
                samples.payload.eq(Cat(map(small_binomial, split(items.payload.bits, 2 * eta)))),
                samples.valid.eq(items.valid),
                items.ready.eq(samples.ready),
            ]
            streams.append(samples)
        self.secret_noise, self.error_noise = streams[0], streams[-1]

    def _sample_matrix(self) -> tuple[Value, Value, Value]:
        """Returns when an entry is over, when Keccak must pause next, and whether one may begin."""
        m, inner, lanes = self._m, Module(), self._hash.digest.payload
        inner.submodules.parse = parse = Parse(Q, RING.bits)
        m.submodules.matrix = queue = Queue(_QUAD_BITS, _QUEUED_ENTRIES * _QUADS, "block")
        m.submodules.matrix_pairs = pairs = SkidBuffer(LANES * RING.bits)
        m.submodules.matrix_quad = quad = Gearbox(_QUAD_BITS, LANES * RING.bits)
        join(m, queue.o, quad.i)
        join(m, quad.o, pairs.i)
        self.matrix = pairs.o

        # Three lanes hold four quads, so Keccak pauses for the fourth.
        phase = Signal(2)
        previous = Signal(_QUAD_BITS)
        taking = self._giving & self._is_matrix
        moving = taking | phase.all()
        with inner.If(moving):
            inner.d.sync += [phase.eq(phase + 1), previous.eq(lanes[WORD_BITS - _QUAD_BITS :])]
        window = Cat(previous, lanes)
        quads = Cat(window[_QUAD_BITS - 16 * at :][:_QUAD_BITS] for at in range(4))
        inner.d.sync += [
            parse.i.valid.eq(moving),
            parse.i.payload.eq(quads.word_select(phase, _QUAD_BITS)),
        ]

        is_whole = Signal()
        keeping = parse.o.valid & ~is_whole & self._run
        with inner.If(Count(inner, _QUADS, keeping, "quad").wraps):
            inner.d.sync += is_whole.eq(1)
        m.d.comb += [queue.i.valid.eq(keeping), queue.i.payload.eq(parse.o.payload)]
        block_parsed = delayed_flag(inner, taking & self._hash.ends_block, Parse.latency + 3)
        self._outer.submodules.sampling = ResetInserter(~self._run)(inner)

        waiting = Signal(range(_QUEUED_ENTRIES))
        self.takes_entry = Signal()
        m.d.sync += waiting.eq(waiting + (self._over & self._is_matrix) - self.takes_entry)
        self.has_entry = waiting.any()
        has_room = ~self._is_matrix | (waiting < _QUEUED_ENTRIES - 2)
        return block_parsed & is_whole, taking & (phase == 2), has_room
