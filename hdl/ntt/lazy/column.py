"""One layer of the default core: a butterfly for each row, then an exchange between them."""

from collections.abc import Sequence
from dataclasses import replace

from amaranth import Value

from hdl.arith.pipeline import BIT, Pipeline, Term
from hdl.arith.ranges import Range
from hdl.arith.reducers.kred import split_modulus
from hdl.arith.style import Style
from hdl.ntt.lazy.bounds import Bounds
from hdl.ntt.lazy.program import Exchange, Mode
from hdl.ntt.lazy.sequencer import Sequencer

Pair = tuple[Term, Term]
#: Up to this width a table costs less than a carry chain, which takes 4 LUTs to enter and leave.
_SHORT_BITS = 7


class Column:
    """Lays out column `index` in `pipe`.

    One multiplier and three adders serve every `Mode`. The modes differ in which operands are
    zero, and a flip-flop's reset zeroes them for nothing. With no sweep running, the outputs are
    zero too.
    """

    def __init__(
        self, pipe: Pipeline, sequencer: Sequencer, index: int, bounds: Bounds, style: Style
    ) -> None:
        self.pipe, self.sequencer, self.index = pipe, sequencer, index
        self.bounds, self.style = bounds, style
        self.steps = [sweep.steps[index] for sweep in sequencer.sweeps]
        self.multiplies = any(step.mode is Mode.PRODUCT for step in self.steps)
        self.reducer = bounds.product_reducer if self.multiplies else bounds.twiddle_reducer

    def in_mode(self, *modes: Mode, invert: bool = False) -> Term:
        return self.sequencer.flag(lambda s: s.steps[self.index].mode in modes, invert=invert)

    def only_in(self, term: Term, *modes: Mode) -> Term:
        return self.pipe.override(term, self.in_mode(*modes, invert=True))

    def multiplicand(self, u: Term, v: Term) -> Term:
        """v - u in the inverse, and v otherwise."""
        span = self.bounds.multiplicands
        return self.pipe.register(self.pipe.subtract(v, self.only_in(u, Mode.INVERSE), span=span))

    def other_multipliers(self, u: Term) -> list[tuple[Term, Term]]:
        """When something replaces the twiddle, and what."""
        if not self.multiplies:
            return []
        return [(self.in_mode(Mode.PRODUCT), u.within(self.bounds.multiplicands))]

    def butterfly(self, u: Term, multiplicand: Term, w: Term) -> Pair:
        pipe, reducer = self.pipe, self.reducer
        # Registers that follow no logic can be placed right beside the multiplier.
        product = self.style.multiply(pipe, pipe.register(multiplicand), pipe.register(w))
        t = reducer.reduce(pipe, product.within(reducer.inputs))
        # (u + v)/2 = u + (v - u)/2, so the inverse needs no adder of its own for the sum.
        [t] = pipe.aligned(t)
        addend = pipe.select(t, (self.in_mode(Mode.INVERSE), self.half(multiplicand, t.stage)))
        addend = self.only_in(addend, Mode.FORWARD, Mode.INVERSE, Mode.SWAP_SCALE, Mode.PRODUCT)
        u, t = pipe.at(u, addend.stage - 1), pipe.at(t, addend.stage - 1)
        sums = self.bounds.sums
        x = pipe.add(self.only_in(u, Mode.FORWARD, Mode.INVERSE, Mode.SCALE), addend, span=sums)
        y = pipe.subtract(
            self.only_in(u, Mode.FORWARD, Mode.SWAP_SCALE),
            self.only_in(t, Mode.FORWARD, Mode.INVERSE, Mode.SCALE),
            span=sums,
        )
        x, y = (reducer.after_sum(pipe, value).within(self.bounds.words) for value in (x, y))
        return x, y

    def half(self, difference: Term, stage: int) -> Term:
        """difference/2 mod q, for use at `stage`.

        An odd one first loses q = k·2^m + 1, which touches only its top bits.
        """
        pipe = self.pipe
        k, m = split_modulus(self.reducer.q)
        span = self.bounds.differences
        difference = pipe.register(difference.within(span))
        halves = Range(span.low - self.reducer.q, span.high) >> 1
        half, odd = (difference >> 1).within(halves), difference.bit(0)
        top = (half >> m - 1).within(Range.of_bits(halves.width - m + 1))
        if top.range.width > _SHORT_BITS:
            correction = pipe.lookup(odd, [0, k]) << m - 1
            return pipe.registered(pipe.subtract(half, correction, span=halves))
        # The XOR that flips these bits fits in the LUT of the multiplexer that follows.
        rows = top.range.high + 1
        flips = pipe.lookup(top, [value ^ (value - k) % rows for value in range(rows)])
        flips = pipe.override(flips, replace(odd, value=~odd.value))
        half, flips = (pipe.at(term, max(stage, flips.stage)) for term in (half, flips))
        return replace(half, value=half.value ^ (flips << m - 1).value).within(halves)

    def exchange(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Trade the pair bit for another bit of the index.

        To trade it for counter bit c, the first of two words 2^c cycles apart takes the other's
        upper operand and gives its own lower one. That costs one multiplexer a coefficient.
        """
        pipe, sequencer, index = self.pipe, self.sequencer, self.index
        distance = 1 << index
        flat = pipe.aligned(*(term for pair in pairs for term in pair), room=0)
        stage = flat[0].stage + distance + 1
        uppers, lowers = flat[0::2], flat[1::2]
        row_bits = sorted({step.exchange for step in self.steps if isinstance(step.exchange, int)})

        def trading(*exchanges: Exchange) -> Value:
            return sequencer.during(lambda sweep: sweep.steps[index].exchange in exchanges)

        def source(term: Term, wanted: Value, words_ago: int = 0) -> Term:
            """`term` as it was that many words ago, or zero when this word does not want it."""
            term = replace(pipe.at(term, stage - 1 + words_ago), stage=stage - 1)
            return pipe.override(term, Term(~wanted, BIT))

        is_first = trading("time") & ~sequencer.counter[index]
        is_second = trading("time") & sequencer.counter[index]
        result = []
        for row, (upper, lower) in enumerate(zip(uppers, lowers, strict=True)):
            ones = [bit for bit in row_bits if row >> bit & 1]
            zeros = [bit for bit in row_bits if bit not in ones]
            new_upper = pipe.merge(
                source(upper, ~(is_second | trading(*ones))),
                source(lower, is_second, distance),
                *(source(lowers[row ^ 1 << bit], trading(bit)) for bit in ones),
            )
            new_lower = pipe.merge(
                source(lower, ~(is_first | trading(*zeros))),
                source(upper, is_first, -distance),
                *(source(uppers[row ^ 1 << bit], trading(bit)) for bit in zeros),
            )
            result.append((new_upper, new_lower))
        return result
