"""K-RED and K-RED-2x (Longa and Naehrig, CANS 2016), for q = k·2^m + 1.

Since k·2^m = -1 mod q, splitting x = c0 + c1·2^m gives k·x = k·c0 - c1. Each step removes m bits
with no multiplier beyond the constant k, and scales the value by k.
"""

from functools import cached_property

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.products import times
from hdl.arith.ranges import Range
from hdl.arith.reducers.base import Reducer


def split_modulus(q: int) -> tuple[int, int]:
    """The odd k and the m of q = k·2^m + 1."""
    m = ((q - 1) & (1 - q)).bit_length() - 1
    return (q - 1) >> m, m


def k_red(pipe: Pipeline, x: Term, q: int) -> Term:
    """k·x mod q, in [0, q) give or take x/2^m."""
    k, m = split_modulus(q)
    return pipe.subtract(times(pipe, x.low(m), k), x >> m)


def centred_k_red(pipe: Pipeline, x: Term, q: int, bits: int) -> Term:
    """x·(q - 1)/2^bits mod q, within q/2 + |x|/2^bits of zero, for any `bits` up to m.

    c0 is read as signed. The 2^bits that a negative c0 lacks goes to c1 as the subtraction's
    borrow, so it costs no adder.
    """
    c0 = x.within(Range.of_bits(bits, signed=True))
    return pipe.subtract(times(pipe, c0, q >> bits), x >> bits, borrow=c0.sign)


def k_red_2x(pipe: Pipeline, x: Term, q: int) -> Term:
    """k²·x mod q, as k·(k·c0 - c1) + c2: in about [-q, k·q) give or take x/2^2m."""
    k, m = split_modulus(q)
    inner = pipe.subtract(times(pipe, x.low(m), k), (x >> m).low(m))
    return pipe.add(times(pipe, inner, k), x >> 2 * m)


class KRed(Reducer):
    """K-RED, repeated until what is left of the high part is at most q.

    The last step is centred, and removes only the bits that it must to leave about q/4.
    """

    name = "kred"

    @cached_property
    def steps(self) -> int:
        _, m = split_modulus(self.q)
        steps = 1
        while self.usual.magnitude >> m * steps > self.q:
            steps += 1
        return steps

    @cached_property
    def last_bits(self) -> int:
        _, m = split_modulus(self.q)
        left = (self.usual.magnitude >> m * (self.steps - 1)) + self.q
        return min((4 * left // self.q).bit_length(), m)

    @property
    def scale(self) -> int:
        k, _ = split_modulus(self.q)
        return k ** (self.steps - 1) * (self.q >> self.last_bits) % self.q

    def reduce(self, pipe: Pipeline, x: Term) -> Term:
        for _ in range(self.steps - 1):
            x = k_red(pipe, x, self.q)
        return centred_k_red(pipe, x, self.q, self.last_bits)


class KRed2x(Reducer):
    """One K-RED-2x, then K-RED for as long as the value may pass 4q."""

    name = "kred2x"

    @cached_property
    def further_steps(self) -> int:
        pipe = Pipeline()
        x, steps = k_red_2x(pipe, pipe.input(self.usual), self.q), 0
        while x.range.magnitude > 4 * self.q:
            x, steps = k_red(pipe, x, self.q), steps + 1
        return steps

    @property
    def scale(self) -> int:
        return pow(split_modulus(self.q)[0], 2 + self.further_steps, self.q)

    def reduce(self, pipe: Pipeline, x: Term) -> Term:
        x = k_red_2x(pipe, x, self.q)
        for _ in range(self.further_steps):
            x = k_red(pipe, x, self.q)
        return x
