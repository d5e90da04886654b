"""Compress and Decompress of FIPS 203, for any of a set's depths, with no division."""

from collections.abc import Sequence
from functools import cache
from itertools import count

import numpy as np
from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.products import product, times
from hdl.arith.ranges import Range
from hdl.blocks.logic import flow, lookup
from hdl.blocks.multiplexers import lanes_of
from hdl.mlkem.parameters import LANES, RING, Q
from hdl.streams import SkidBuffer, delayed_flag


@cache
def reciprocal(inputs: Range, bits: int) -> tuple[int, int]:
    """The shortest M, and its s, for which x·M >> s is x·2^bits/q rounded down, for every input."""
    x = np.arange(inputs.low, inputs.high + 1, dtype=np.int64)
    wanted = (x << bits) // Q
    for shift in count():
        factor = -(-(1 << bits + shift) // Q)
        if np.array_equal(x * factor >> shift, wanted):
            return factor, shift
    raise AssertionError


class Compressor(wiring.Component):
    """round(2^d·x/q) mod 2^d of two values a cycle. They need not be reduced.

    Ports
    -----
    depth : in
        An index into `depths`. It must hold while values are inside.
    i : in, no back-pressure
        Two values in `inputs`, which has none below zero, from registers.
    o : out, no back-pressure
        The two results side by side in the low bits, `latency` cycles later.
    """

    depth: Signal
    i: stream.Interface
    o: stream.Interface

    def __init__(self, depths: Sequence[int], inputs: Range, *, in_dsps: bool) -> None:
        self._depths, most = depths, max(depths)
        takes = In(flow(data.ArrayLayout(inputs.shape, LANES)))
        super().__init__(
            {"depth": In(range(len(depths))), "i": takes, "o": Out(flow(LANES * most))}
        )
        pipe = self._pipe = Pipeline()
        # One bit more than the deepest result has, rounded down, serves every depth.
        factor, shift = reciprocal(inputs, most + 1)
        half = lookup(self.depth, most + 1, lambda at: 1 << most - depths[at % len(depths)])
        self._rounded: list[Term] = []
        for value in self.i.payload:
            x = pipe.input(inputs, value)
            if in_dsps:
                scaled = product(pipe, pipe.register(x), Term.constant(factor), padded=True)
            else:
                scaled = times(pipe, x, factor)
            fraction = (scaled >> shift).low(most + 1)
            total = pipe.add(fraction, Term(half, Range.of_bits(most + 1), fraction.stage))
            self._rounded.append(pipe.register(total.low(most + 1)))
        self.latency = self._rounded[0].stage

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._pipe.emit(m)
        m.d.comb += self.o.valid.eq(delayed_flag(m, self.i.valid, self.latency))
        with m.Switch(self.depth):
            for index, depth in enumerate(self._depths):
                with m.Case(index) if index < len(self._depths) - 1 else m.Default():
                    m.d.comb += self.o.payload.eq(Cat(t.value[-depth:] for t in self._rounded))
        return m


class Decompressor(wiring.Component):
    """round(q·y/2^d) of two values a cycle.

    Ports
    -----
    i : in
        The two values in the top bits of `bits`, and as `depth` an index into `depths`.
    o : out
        Two residues.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, depths: Sequence[int]) -> None:
        self._depths = depths
        item = data.StructLayout({"bits": LANES * max(depths), "depth": range(len(depths))})
        super().__init__(
            {"i": In(stream.Signature(item)), "o": Out(stream.Signature(LANES * RING.bits))}
        )

    def elaborate(self, platform: object) -> Module:
        m, most = Module(), max(self._depths)
        m.submodules.output = output = SkidBuffer(len(self.o.payload))
        wiring.connect(m, output.o, wiring.flipped(self.o))
        # With zeros below it, a value of any depth is one of the greatest.
        widened = Signal(data.ArrayLayout(most, LANES))
        with m.Switch(self.i.payload.depth):
            for index, depth in enumerate(self._depths):
                with m.Case(index) if index < len(self._depths) - 1 else m.Default():
                    pair = self.i.payload.bits[-LANES * depth :]
                    for lane, value in enumerate(lanes_of(widened)):
                        m.d.comb += value.eq(pair.word_select(lane, depth) << most - depth)
        pipe = Pipeline(enable=output.i.ready)
        results: list[Term] = []
        for value in widened:
            y = pipe.register(pipe.input(Range.of_bits(most), value))
            doubled = times(pipe, y, Q) >> most - 1
            result = pipe.register(pipe.add(doubled, Term.constant(1)) >> 1)
            results.append(result.within(Range.residues(Q)))
        pipe.emit(m)
        valid = Signal(results[0].stage)
        with m.If(output.i.ready):
            m.d.sync += valid.eq(Cat(self.i.valid, valid))
        m.d.comb += [
            self.i.ready.eq(output.i.ready),
            output.i.payload.eq(Cat(result.value for result in results)),
            output.i.valid.eq(valid[-1]),
        ]
        return m
