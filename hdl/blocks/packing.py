"""Cuts 64-bit words into items of a few bits, and joins items into words, lowest bits first."""

from collections.abc import Sequence
from math import gcd

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.blocks.logic import flow, lookup, split, wire
from hdl.streams import SkidBuffer, delayed_flag, registered

WORD_BITS = 64
HALF_BITS = WORD_BITS // 2


def _shifted(m: Module, value: Value, amount: Value, step: int, width: int) -> Value:
    """`width` bits of `value`, from bit `amount`·`step` on. Four choices fill a six-input LUT."""
    for at in reversed(range(0, len(amount), 2)):
        choice, stride = amount[at : at + 2], step << at
        kept = width + stride - step
        options = Cat(value[option * stride :][:kept] for option in range(1 << len(choice)))
        value = wire(m, options.word_select(choice, kept), "shifted")
    return value


class Unpacker(wiring.Component):
    """Gives an item a cycle, of one of `widths`. A run of items must fill whole words.

    Ports
    -----
    width, start : in
        An index into `widths`. It may change between runs, with a pulse of `start`.
    words : in
    items : out
        The item in the top bits of `bits`, above what came before it, and its `width`.
    """

    width: Signal
    start: Signal
    words: stream.Interface
    items: stream.Interface

    def __init__(self, widths: Sequence[int]) -> None:
        self._widths, index = widths, range(len(widths))
        item = data.StructLayout({"bits": max(widths), "width": index})
        words, items = In(stream.Signature(WORD_BITS)), Out(stream.Signature(item))
        super().__init__({"width": In(index), "start": In(1), "words": words, "items": items})

    def elaborate(self, platform: object) -> Module:
        m, widths = Module(), self._widths
        m.submodules.output = output = SkidBuffer(self.items.payload.shape(), cleared=True)
        wiring.connect(m, output.o, wiring.flipped(self.items))
        step, widest = gcd(WORD_BITS, *widths), max(widths)
        steps = [width // step for width in widths]

        # Where this item and the next end in the word. The next may end in the word after it.
        end = Signal(range(WORD_BITS // step), init=steps[0] - 1)
        following = Signal(len(end) + 1, init=2 * steps[0] - 1)
        tail = Signal(widest - step)
        stride = lookup(self.width, len(end), lambda index: steps[index % len(steps)])
        m.d.comb += self.words.ready.eq(following[-1] & output.i.ready)
        with m.If(self.start):
            m.d.sync += [end.eq(stride - 1), following.eq(2 * stride - 1)]
        with m.Elif(self.words.valid & output.i.ready):
            m.d.sync += [end.eq(following), following.eq(following[:-1] + stride)]
        with m.If(self.words.valid & self.words.ready):
            m.d.sync += tail.eq(self.words.payload[WORD_BITS - len(tail) :])

        fine = min(len(end), 2)
        window = Cat(tail, self.words.payload)
        coarse = _shifted(m, window, end[fine:], step << fine, widest + (step << fine) - step)
        held = Signal(len(coarse))
        rest = Signal(fine)
        with m.If(output.i.ready):
            m.d.sync += [held.eq(coarse), rest.eq(end), output.i.valid.eq(self.words.valid)]
            m.d.sync += output.i.payload.width.eq(self.width)
        m.d.comb += output.i.payload.bits.eq(_shifted(m, held, rest, step, widest))
        return m


class Packer(wiring.Component):
    """Takes an item a cycle, of one of `widths`. A run of items must fill whole words.

    Ports
    -----
    width : in
        An index into `widths`. It may change between runs.
    items : in, no back-pressure
        The item in the low bits. Those above it may hold anything.
    word, halves : out
        A bit of `halves` is high for one cycle as that half of `word` is complete, `latency`
        cycles after the item that completes it.
    """

    width: Signal
    items: stream.Interface
    word: Signal
    halves: Signal
    latency = 2

    def __init__(self, widths: Sequence[int]) -> None:
        self._widths = widths
        takes = {"width": In(range(len(widths))), "items": In(flow(max(widths)))}
        super().__init__({**takes, "word": Out(WORD_BITS), "halves": Out(2)})

    def elaborate(self, platform: object) -> Module:
        m, widths, items = Module(), self._widths, self.items
        step = gcd(HALF_BITS, *widths)
        cells, reach = WORD_BITS // step, max(widths) // step
        position = Signal(range(cells))
        stride = lookup(
            self.width, len(position), lambda index: widths[index % len(widths)] // step
        )
        with m.If(items.valid):
            m.d.sync += position.eq(position + stride)

        # An item is written with all its spare bits, which later items overwrite.
        padded = wire(m, items.payload, "item", HALF_BITS)
        doubled = Cat(padded, padded)[step:]
        rotated = registered(m, _shifted(m, doubled, ~position[:-1], step, HALF_BITS))
        reached = lookup(
            position, cells, lambda at: sum(1 << (at + i) % cells for i in range(reach))
        )
        writing = delayed_flag(m, Mux(items.valid, reached, 0), 1)
        for index, cell in enumerate(split(self.word, step)):
            with m.If(writing[index]):
                m.d.sync += cell.eq(rotated[index * step % HALF_BITS :][:step])
        was_high = delayed_flag(m, position[-1], 1)
        m.d.sync += self.halves.eq(Cat(position[-1] & ~was_high, was_high & ~position[-1]))
        return m
