"""HelpRec and Rec on the D4 lattice, a group of four coefficients a cycle.

Both need to know only which eighth of [0, q) a coefficient lies in, and how far in. Three
additions of ±q find that, so there is no divider and no multiplier. Ties fall as in the NewHope
authors' reference code, whose key bit is the complement of their paper's.
"""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.blocks.logic import flow, lookup, split
from hdl.newhope.parameters import GROUP, HINT_BITS, RING, Q
from hdl.streams import delayed, delayed_flag, registered

_DIVISION_STAGES = 3
_SUM_STAGES = 4


def _eighth(m: Module, x: Value, dither: Value) -> tuple[Value, Value]:
    """For y = 8x + 4·dither, w = ⌊y/q⌋ and y - q·(w | 1), which lies in [-q, q)."""
    shape = signed(RING.bits + 1)
    rest = registered(m, Cat(dither, x) - Q, shape)
    bits: list[Value] = [~rest[-1]]
    for _ in range(_DIVISION_STAGES - 1):
        rest = registered(m, rest.shift_left(1) + Mux(rest[-1], Q, -Q), shape)
        bits = [~rest[-1], *(registered(m, bit) for bit in bits)]
    return Cat(bits), rest


def _add(m: Module, a: Value, b: Value, carry: Value) -> Value:
    total = Cat(Const(1, 1), a).as_signed() + Cat(carry, b).as_signed()
    return registered(m, total.shift_right(1))


def _sum_is_negative(
    m: Module, terms: Sequence[Value], negate: Sequence[Value], offset: Value
) -> Value:
    """Whether Σ ±term + offset < 0. `offset` is read three cycles after the terms.

    A term is negated by flipping its bits and carrying one into a later adder.
    """
    a, b, c, d = (
        registered(m, term ^ sign.replicate(len(term)), len(term))
        for term, sign in zip(terms, negate, strict=True)
    )
    left = _add(m, a, b, delayed(m, negate[0], 1))
    right = _add(m, c, d, delayed(m, negate[1], 1))
    total = _add(m, left, right, delayed(m, negate[2], 2))
    return _add(m, total, offset, delayed(m, negate[3], 3))[-1]


class HelpRec(wiring.Component):
    """Bob's side: four hints and the key bit, from four coefficients in [0, q) and a dither bit.

    The key bit is Rec's answer to these hints, but needs no Rec. The hints name a lattice point
    within 2q + 16 of 8x in the 1-norm, up to a shift by 4q in every place that happens when bit 1
    of its last coordinate is set. So Rec's distance is either far below its threshold of 8q or far
    above, and that bit says which.

    Ports
    -----
    i : in
        Four 14-bit coefficients, lowest first, then the dither bit.
    o : out
        Four 2-bit hints, then the key bit.
    """

    i: stream.Interface
    o: stream.Interface
    latency = _DIVISION_STAGES + _SUM_STAGES + 1
    takes = data.StructLayout({"x": GROUP * RING.bits, "dither": 1})
    gives = data.StructLayout({"hints": GROUP * HINT_BITS, "key": 1})

    def __init__(self) -> None:
        super().__init__({"i": In(flow(self.takes)), "o": Out(flow(self.gives))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        group = self.i.payload
        eighths, rests = zip(
            *(_eighth(m, x, group.dither) for x in split(group.x, RING.bits)), strict=True
        )
        # The rests are distances to odd multiples of q, so a small sum picks the odd coset.
        signs = [rest[-1] for rest in rests]
        odd = _sum_is_negative(m, rests, signs, Const(-2 * Q - 1, signed(16)))
        z = [Signal(2, name=f"z{j}") for j in range(GROUP)]
        for coordinate, eighth in zip(z, eighths, strict=True):
            eighth = delayed(m, eighth, _SUM_STAGES)
            m.d.comb += coordinate.eq(eighth[1:] + (eighth[0] & ~odd))
        hints = Cat(*((z[j] - z[3])[:HINT_BITS] for j in range(3)), odd, z[3][0])
        m.d.comb += [
            self.o.payload.hints.eq(registered(m, hints)),
            self.o.payload.key.eq(registered(m, ~z[3][1])),
            self.o.valid.eq(delayed_flag(m, self.i.valid, self.latency)),
        ]
        return m


class Rec(wiring.Component):
    """Alice's side: the key bit, from four coefficients in [0, q) and their four hints.

    Ports
    -----
    i : in
        Four 14-bit coefficients, lowest first, then four 2-bit hints.
    o : out
        The key bit.
    """

    i: stream.Interface
    o: stream.Interface
    latency = _DIVISION_STAGES + 1 + _SUM_STAGES
    takes = data.StructLayout({"x": GROUP * RING.bits, "hints": GROUP * HINT_BITS})
    gives = data.StructLayout({"key": 1})

    def __init__(self) -> None:
        super().__init__({"i": In(flow(self.takes)), "o": Out(flow(self.gives))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        r = split(self.i.payload.hints, HINT_BITS)
        shifts = [r[j].shift_left(1) + r[3] for j in range(3)] + [r[3]]
        rests, negate, multiples = [], [], []
        for x, shift in zip(split(self.i.payload.x, RING.bits), shifts, strict=True):
            eighth, rest = _eighth(m, x, Const(0, 1))
            shift = delayed(m, registered(m, shift, 3), _DIVISION_STAGES - 1)
            fold = registered(m, lookup(Cat(eighth, shift), 4, _fold))
            rests.append(registered(m, rest))
            negate.append(fold[0])
            multiples.append(fold[1:])
        a, b, c, d = multiples
        whole = registered(m, registered(m, a + b) + registered(m, c + d))
        offset = registered(m, lookup(whole, 18, lambda count: (min(count, 16) - 8) * Q))
        m.d.comb += self.o.payload.key.eq(_sum_is_negative(m, rests, negate, offset))
        m.d.comb += self.o.valid.eq(delayed_flag(m, self.i.valid, self.latency))
        return m


def _fold(index: int) -> int:
    """The distance from 8x - shift·q to a multiple of 8q is k·q ± rest. Gives 2k, plus 1 for -."""
    shift, eighth = divmod(index, 8)
    moved = (eighth - shift) % 8
    odd_multiple = moved + 1 - eighth % 2
    return 2 * odd_multiple if moved < 4 else 2 * (8 - odd_multiple) + 1
