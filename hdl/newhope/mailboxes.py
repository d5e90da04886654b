"""Messages wait in block RAM, so that the peer's pace never stalls a pipeline."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring

from hdl.blocks.logic import split
from hdl.blocks.memories import Buffer
from hdl.blocks.scheduler import Control
from hdl.blocks.wiping import Wipe
from hdl.newhope.parameters import (
    HINT_WORDS,
    MESSAGE_WORD,
    POLYNOMIAL_WORDS,
    QUAD,
    QUADS,
    RING,
    WORD_BITS,
)
from hdl.newhope.plans import Job
from hdl.streams import SkidBuffer, delayed_flag, registered

#: Eight quads fill seven words, so a quad starts at one of eight byte offsets.
_OFFSET_BITS = 3
_TAIL_BITS = HINT_WORDS.bit_length() - 1


def _tail(address: Value) -> Value:
    """Where the seed or the hints lie. The polynomial ends on a multiple of their size."""
    return Cat(address, Const(POLYNOMIAL_WORDS >> _TAIL_BITS))


class Inbox:
    """Holds the peer's message as it came, and â. Either can be read while it is still arriving.

    A pulse of `request`, allowed while `available`, gives the next four coefficients in `quad`
    after `LATENCY` cycles. They take 16 bits each, and are not reduced. The rest of the message is
    read with `read_tail`.
    """

    LATENCY = Buffer.DELAY + 2
    TAIL_DELAY = Buffer.DELAY + 1

    def __init__(
        self,
        m: Module,
        control: Control,
        wipe: Wipe,
        port: stream.Interface,
        refused: stream.Interface,
        words: int,
    ) -> None:
        self._m = m
        self.request = Signal()
        self.available = Signal()
        self.quad = Signal(WORD_BITS)
        self.valid = delayed_flag(m, self.request, self.LATENCY)
        #: Four accepted words of Parse, and whether all of â has come.
        self.parsed_valid = Signal()
        self.parsed = Signal(WORD_BITS)
        self.has_public = Signal()
        self._tail_address = Signal(_TAIL_BITS)

        buffer = Buffer(m, WORD_BITS, 2 * QUADS, wipe)
        received = Signal(range(QUADS + 1))
        parsed = Signal(range(QUADS + 1))
        storing, word = self._receive(control, port, refused, received, words)
        parsing = self.parsed_valid & ~self.has_public
        m.d.comb += self.has_public.eq(parsed[-1])
        with m.If(parsing):
            m.d.sync += parsed.eq(parsed + 1)
        # The two never meet: Bob needs the whole message for â, and Alice sends â's seed first.
        buffer.write(
            delayed_flag(m, storing | parsing, 1),
            registered(m, Mux(storing, Cat(received[:-1], 0), Cat(parsed[:-1], 1))),
            registered(m, Mux(storing, word, self.parsed)),
        )
        self._word = self._unpack(control, buffer, received, parsed)

    def _receive(
        self,
        control: Control,
        port: stream.Interface,
        refused: stream.Interface,
        received: Signal,
        words: int,
    ) -> tuple[Value, Value]:
        """Takes words up to the one marked last, however many that is."""
        m = self._m
        ready = Signal()
        full = Signal()
        m.d.comb += port.ready.eq(ready)
        ending = port.valid & port.payload.last
        m.d.sync += ready.eq(control.started(Job.RECEIVE) | (ready & ~ending))
        taken, ended = (delayed_flag(m, ready & flag, 1) for flag in (port.valid, ending))
        storing, filling = taken & ~full, received == words - 1
        with m.If(storing):
            m.d.sync += [received.eq(received + 1), full.eq(filling)]
        control.finish(ended & filling, Job.RECEIVE)
        with m.If(ended & ~filling):
            m.d.sync += [refused.valid.eq(1), refused.payload.eq(full)]
        with m.Elif(refused.ready):
            m.d.sync += refused.valid.eq(0)
        return storing, registered(m, port.payload.data)

    def _unpack(self, control: Control, buffer: Buffer, received: Value, parsed: Value) -> Value:
        m = self._m
        public = control.running(Job.MULTIPLY_PUBLIC, Job.LOAD_PUBLIC)
        in_tail = control.running(Job.FETCH_SEED, Job.RECONCILE)
        quads = Signal(range(QUADS))
        words = Signal(range(QUADS))
        with m.If(self.request):
            m.d.sync += quads.eq(quads + 1)
            with m.If(~public & ~quads[:_OFFSET_BITS].all()):
                m.d.sync += words.eq(words + 1)
        m.d.comb += self.available.eq(Mux(public, quads != parsed, words != received))
        own = Mux(public, Cat(quads, 1), words)
        word = buffer.read(registered(m, Mux(in_tail, _tail(self._tail_address), own)))

        previous = Signal(WORD_BITS)
        offset = Signal(_OFFSET_BITS)
        with m.If(delayed_flag(m, self.request, self.LATENCY - 1)):
            m.d.sync += [previous.eq(word), offset.eq(offset + 1)]
        window = Cat(previous, word)
        shifted = Cat(window[WORD_BITS - 8 * at :][: QUAD * RING.bits] for at in range(8))
        packed = shifted.word_select(offset, QUAD * RING.bits)
        widened = Cat(Cat(value, Const(0, 16 - RING.bits)) for value in split(packed, RING.bits))
        m.d.comb += self.quad.eq(registered(m, Mux(delayed_flag(m, public, 1), word, widened)))
        return word

    def read_tail(self, address: Value) -> Value:
        """That word after the polynomial, `TAIL_DELAY` cycles later."""
        self._m.d.comb += self._tail_address.eq(address)
        return self._word


class Outbox:
    """Packs a polynomial, takes the rest of the message, and sends each word once it exists."""

    def __init__(
        self, m: Module, control: Control, wipe: Wipe, port: stream.Interface, words: int
    ) -> None:
        self._m = m
        #: Four residues, in order.
        self.valid = Signal()
        self.quad = Signal(QUAD * RING.bits)
        self._tail_enables = Signal(WORD_BITS // 8)
        self._tail_address = Signal(_TAIL_BITS)
        self._tail_word = Signal(WORD_BITS)
        self._has_tail = Signal()

        previous = Signal.like(self.quad)
        offset = Signal(_OFFSET_BITS)
        with m.If(self.valid):
            m.d.sync += [previous.eq(self.quad), offset.eq(offset + 1)]
        # The first quad of eight completes no word, which leaves that choice for the tail.
        window = Cat(previous, self.quad)
        choices = Cat(self._tail_word, *(window[8 * at :][:WORD_BITS] for at in range(7)))
        completing = self.valid & offset.any()
        packing = delayed_flag(m, completing, 1)
        written = Signal(range(QUADS + 1))
        with m.If(packing):
            m.d.sync += written.eq(written + 1)
        buffer = Buffer(m, WORD_BITS, QUADS, wipe)
        buffer.write(
            delayed_flag(m, completing.replicate(len(self._tail_enables)) | self._tail_enables, 1),
            Mux(packing, written[:-1], registered(m, _tail(self._tail_address))),
            registered(m, choices.word_select(offset, WORD_BITS)),
        )
        packed = written[_TAIL_BITS:-1] == POLYNOMIAL_WORDS >> _TAIL_BITS
        control.finish(packed, Job.MULTIPLY_PUBLIC, Job.ADD)
        self._send(
            control, port, buffer, written, delayed_flag(m, packed & self._has_tail, 1), words
        )

    def write_tail(self, enables: Value, address: Value, word: Value, is_last: Value) -> None:
        """Writes the chosen bytes of a word after the polynomial, before or after packing that."""
        m = self._m
        m.d.comb += [self._tail_enables.eq(enables), self._tail_address.eq(address)]
        m.d.comb += self._tail_word.eq(word)
        with m.If(is_last):
            m.d.sync += self._has_tail.eq(1)

    def _send(
        self,
        control: Control,
        port: stream.Interface,
        buffer: Buffer,
        written: Value,
        complete: Value,
        words: int,
    ) -> None:
        m = self._m
        m.submodules.output = output = SkidBuffer(MESSAGE_WORD)
        wiring.connect(m, output.o, wiring.flipped(port))
        advance = output.i.ready
        sent = Signal(range(QUADS))
        over = Signal()
        reading = control.running(Job.SEND) & ~over & (complete | (sent != written))
        at_end = sent == words - 1
        valid = Signal(Buffer.DELAY)
        last = Signal(Buffer.DELAY)
        with m.If(advance):
            m.d.sync += [valid.eq(Cat(reading, valid)), last.eq(Cat(at_end, last))]
            with m.If(reading):
                m.d.sync += [sent.eq(sent + 1), over.eq(at_end)]
        m.d.comb += [
            output.i.payload.eq(Cat(buffer.read(sent, advance), last[-1])),
            output.i.valid.eq(valid[-1]),
        ]
        control.finish(over & ~valid.any() & ~port.valid, Job.SEND)
