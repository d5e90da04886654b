"""One layer of the default core: a butterfly for each row, then an exchange between them."""

from collections.abc import Sequence
from dataclasses import replace

from hdl.arith.pipeline import BIT, Pipeline, Term
from hdl.arith.ranges import Range
from hdl.arith.reducers.kred import split_modulus
from hdl.arith.style import Style
from hdl.ntt.bounds import Bounds
from hdl.ntt.program import Mode
from hdl.ntt.sequencer import Sequencer

Pair = tuple[Term, Term]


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
        t = reducer.reduce(pipe, self.style.multiply(pipe, multiplicand, w).within(reducer.inputs))
        # (u + v)/2 = u + (v - u)/2, so the inverse needs no adder of its own for the sum.
        addend = pipe.select(t, (self.in_mode(Mode.INVERSE), self.half(multiplicand)))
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

    def half(self, difference: Term) -> Term:
        """difference/2 mod q. An odd one first loses q = k·2^m + 1, which touches few bits."""
        pipe = self.pipe
        k, m = split_modulus(self.reducer.q)
        span = self.bounds.differences
        # A register of its own keeps this load off the multiplier's operand.
        difference = pipe.register(difference.within(span))
        correction = pipe.lookup(difference.bit(0), [0, k]) << m - 1
        halves = Range(span.low - self.reducer.q, span.high) >> 1
        return pipe.registered(pipe.subtract(difference >> 1, correction, span=halves))

    def exchange(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Trade the pair bit for another bit of the index.

        To trade it for counter bit c, the first of two words 2^c cycles apart takes the other's
        upper operand and gives its own lower one. That costs one multiplexer a coefficient.
        """
        pipe, sequencer, index = self.pipe, self.sequencer, self.index
        distance = 1 << index
        flat = pipe.aligned(*(term for pair in pairs for term in pair))
        stage = flat[0].stage + distance
        uppers, lowers = ([pipe.at(term, stage) for term in flat[half::2]] for half in (0, 1))

        timed = sequencer.during(lambda sweep: sweep.steps[index].exchange == "time")
        is_first = Term(timed & ~sequencer.counter[index], BIT)
        is_second = Term(timed & sequencer.counter[index], BIT)
        row_bits = sorted({step.exchange for step in self.steps if isinstance(step.exchange, int)})

        result = []
        for row, (upper, lower) in enumerate(zip(uppers, lowers, strict=True)):
            next_upper = replace(flat[2 * row], stage=stage)
            previous_lower = replace(pipe.at(lower, stage + distance), stage=stage)
            into_upper, into_lower = [(is_second, previous_lower)], [(is_first, next_upper)]
            for bit in row_bits:
                chosen = sequencer.flag(lambda sweep, bit=bit: sweep.steps[index].exchange == bit)
                if row >> bit & 1:
                    into_upper.append((chosen, lowers[row ^ 1 << bit]))
                else:
                    into_lower.append((chosen, uppers[row ^ 1 << bit]))
            result.append((pipe.select(upper, *into_upper), pipe.select(lower, *into_lower)))
        return result
