"""The Keccak-f[1600] permutation of FIPS 202, at a round a cycle or folded by slices.

Lane (x, y) is entry x + 5y of a list. θ, χ and ι work on any run of slices, so both forms share
them; they differ in ρ, which is wiring in one and an address offset in the other.
"""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from hdl.errors import ParameterError
from hdl.logic import lookup, split

ROUNDS = 24
LANE_BITS = 64
#: The lanes that SHAKE-128 absorbs and squeezes, which is the most of any standard function.
RATE_LANES = 21
FOLDS = (1, 2, 4, 8, 16)


def _rotations() -> list[int]:
    offsets, (x, y) = [0] * 25, (1, 0)
    for step in range(24):
        offsets[x + 5 * y] = (step + 1) * (step + 2) // 2 % LANE_BITS
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


def _round_constants() -> list[int]:
    """Seven bits a round. Bit j belongs at position 2^j - 1 of the first lane."""
    bits, register = [], 1
    for _ in range(7 * ROUNDS):
        bits.append(register & 1)
        register = register << 1 ^ (0x171 if register & 0x80 else 0)
    return [sum(bits[7 * i + j] << j for j in range(7)) for i in range(ROUNDS)]


_ROTATIONS = _rotations()
_ROUND_CONSTANTS = _round_constants()


def _spread(constant: Value) -> Value:
    positions = {(1 << j) - 1: constant[j] for j in range(7)}
    return Cat(positions.get(z, Const(0, 1)) for z in range(LANE_BITS))


def _wire(m: Module, value: Value) -> Signal:
    wire = Signal(len(value))
    m.d.comb += wire.eq(value)
    return wire


def _parities(m: Module, lanes: Sequence[Value]) -> list[Signal]:
    columns = (lanes[x::5] for x in range(5))
    return [_wire(m, a ^ b ^ c ^ d ^ e) for a, b, c, d, e in columns]


def _effects(m: Module, parities: Sequence[Value], below: Sequence[Value] = ()) -> list[Signal]:
    """What θ adds to each column. Part of a lane needs the parities of the slice `below` it."""
    below = below or [parity[-1] for parity in parities]
    shifted = [Cat(bit, parity[:-1]) for bit, parity in zip(below, parities, strict=True)]
    return [_wire(m, parities[x - 1] ^ shifted[(x + 1) % 5]) for x in range(5)]


def _theta(m: Module, lanes: Sequence[Value], effects: Sequence[Value]) -> list[Signal]:
    return [_wire(m, lane ^ effects[index % 5]) for index, lane in enumerate(lanes)]


def _pi_chi_iota(m: Module, rotated: Sequence[Value], constant: Value) -> list[Signal]:
    lanes: list[Value] = []
    for y in range(5):
        row = [rotated[(x + 3 * y) % 5 + 5 * x] for x in range(5)]
        lanes += [row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]) for x in range(5)]
    lanes[0] ^= constant
    return [_wire(m, lane) for lane in lanes]


class Permutation(wiring.Component):
    """Absorbs a block, permutes the state, and goes on permuting for as long as asked.

    Ports
    -----
    start : in
        A pulse, while idle, that absorbs `block` and begins a permutation.
    block, fresh : in
        The first 21 lanes, and whether the state is zero before them. Both must hold for
        `load_cycles` after `start`. Bits tied to constants take no logic.
    more : in
        If high as a permutation ends, the next follows at once, `period` cycles after the last.
    done, rate : out
        A pulse after each permutation, and the first 21 lanes that it gave. They stay for at
        least 24 cycles.
    """

    start: Signal
    block: Signal
    fresh: Signal
    more: Signal
    done: Signal
    rate: Signal

    def __init__(self, fold: int = 1) -> None:
        if fold not in FOLDS:
            raise ParameterError(f"fold={fold} is not one of {', '.join(map(str, FOLDS))}")
        self.fold = fold
        self.load_cycles = 1 if fold == 1 else fold + 1
        self.period = ROUNDS * self.load_cycles
        rate = RATE_LANES * LANE_BITS
        controls = {"start": In(1), "fresh": In(1), "more": In(1), "done": Out(1)}
        super().__init__({"block": In(rate), "rate": Out(rate), **controls})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rate = [Signal(LANE_BITS, reset_less=True) for _ in range(RATE_LANES)]
        m.d.comb += self.rate.eq(Cat(rate))
        block = split(self.block, LANE_BITS) + [Const(0, LANE_BITS)] * (25 - RATE_LANES)
        (self._whole_rounds if self.fold == 1 else self._folded_rounds)(m, block, rate)
        return m

    def _whole_rounds(self, m: Module, block: Sequence[Value], rate: Sequence[Signal]) -> None:
        """θ's effects are computed a cycle ahead, and kept beside the state.

        A new bit then depends on six flip-flops, which is one 7-series LUT. Computing them in the
        round itself leads synthesis to give θ a layer of 1,600 LUTs of its own.
        """
        state = [Signal(LANE_BITS, reset_less=True) for _ in range(25)]
        effects = [Signal(LANE_BITS, reset_less=True) for _ in range(5)]
        # Each of these three drives over a thousand flip-flops, so it comes straight from one.
        loading, moving, finished = Signal(), Signal(), Signal()
        index, in_last = Signal(range(ROUNDS)), Signal()
        constant = Signal(7, reset_less=True)

        mixed = _theta(m, state, effects)
        rotated = [_wire(m, lane.rotate_left(r)) for lane, r in zip(mixed, _ROTATIONS, strict=True)]
        permuted = _pi_chi_iota(m, rotated, _spread(constant))
        # The effects are linear in the lanes, so they absorb a block as the lanes do.
        entering, leaving = ([*x, *_effects(m, _parities(m, x))] for x in (block, permuted))
        with m.If(moving):
            for lane, absorbed, following in zip(state + effects, entering, leaving, strict=True):
                m.d.sync += lane.eq(Mux(loading, Mux(self.fresh, 0, lane) ^ absorbed, following))
        with m.If(finished):
            m.d.sync += [held.eq(lane) for held, lane in zip(rate, state, strict=False)]

        # `index` is the round that the next cycle computes.
        m.d.sync += [
            loading.eq(self.start),
            moving.eq(self.start | (moving & (self.more | ~in_last))),
            index.eq(Mux(moving & (index != ROUNDS - 1), index + 1, 0)),
            constant.eq(lookup(index, 7, lambda i: _ROUND_CONSTANTS[i % ROUNDS])),
            in_last.eq(index == ROUNDS - 1),
            finished.eq(in_last),
            self.done.eq(finished),
        ]

    def _folded_rounds(self, m: Module, block: Sequence[Value], rate: Sequence[Signal]) -> None:
        """The state lies in small memories, as it is after θ, in two halves that alternate.

        A pass reads it through ρ and π, applies χ and ι, then the next round's θ, and writes the
        other half. θ needs the slice below, so a pass reads the top chunk once before the rest.
        Pass 0 absorbs, and pass 24 gives the output. A new block repeats pass 24 as its pass 0.
        """
        width = LANE_BITS // self.fold
        running, priming, half = Signal(), Signal(init=1), Signal()
        chunk = Signal(range(self.fold), init=self.fold - 1)
        index, absorbing, in_last = Signal(range(ROUNDS + 1)), Signal(), Signal()
        constant = Signal(7, init=_ROUND_CONSTANTS[-1])
        mixed = [Signal(width) for _ in range(25)]

        def stored(bits: Value, chunks_back: int) -> Value:
            ram = memory.Memory(shape=len(bits), depth=2 * self.fold, init=[])
            m.submodules += ram
            write, read = ram.write_port(), ram.read_port(domain="comb")
            m.d.comb += [write.en.eq(running), write.addr.eq(Cat(chunk, ~half))]
            m.d.comb += write.data.eq(bits)
            m.d.comb += read.addr.eq(Cat((chunk - chunks_back)[: len(chunk)], half))
            return read.data

        rotated = []
        for lane, offset in zip(mixed, _ROTATIONS, strict=True):
            chunks, bits = divmod(offset, width)
            carried = [stored(lane[width - bits :], chunks + 1)] if bits else []
            rotated.append(_wire(m, Cat(*carried, stored(lane[: width - bits], chunks))))
        permuted = _pi_chi_iota(m, rotated, _spread(constant).word_select(chunk, width))
        entering = []
        for lane, absorbed in zip(permuted, block, strict=True):
            loaded = Mux(self.fresh, 0, lane) ^ absorbed.word_select(chunk, width)
            entering.append(_wire(m, Mux(absorbing, loaded, lane)))
        parities = _parities(m, entering)
        below = Signal(5, reset_less=True)
        with m.If(running):
            m.d.sync += below.eq(Cat(parity[-1] for parity in parities))
        m.d.comb += Cat(mixed).eq(Cat(_theta(m, entering, _effects(m, parities, split(below, 1)))))
        with m.If(in_last):
            for held, lane in zip(rate, permuted, strict=False):
                m.d.sync += held.eq(Cat(held[width:], lane))

        m.d.sync += self.done.eq(0)
        with m.If(self.start):
            m.d.sync += [running.eq(1), absorbing.eq(1)]
        with m.If(running & (priming | (chunk != self.fold - 1))):
            m.d.sync += [priming.eq(0), chunk.eq(chunk + 1)]
        with m.Elif(running):
            m.d.sync += [priming.eq(1), absorbing.eq(0), self.done.eq(in_last)]
            m.d.sync += in_last.eq(index == ROUNDS - 1)
            with m.If(in_last & ~self.more):
                m.d.sync += [running.eq(0), index.eq(0)]
            with m.Else():
                m.d.sync += [half.eq(~half), index.eq(Mux(in_last, 1, index + 1))]
                m.d.sync += constant.eq(lookup(index, 7, lambda i: _ROUND_CONSTANTS[i % ROUNDS]))
