"""The two-level reducer of R-Filianore (Bian, Hiromoto and Sato, DAC 2019), for any modulus."""

from itertools import count

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.products import times
from hdl.arith.ranges import Range
from hdl.arith.reducers.montgomery import Montgomery


def short_barrett(pipe: Pipeline, x: Term, q: int) -> Term:
    """x - floor(x·c/2^s)·q, with the shortest c that leaves a range narrower than 3q/2.

    For 16-bit values and q = 12289 that is c = 5 and s = 16, and the result has 14 bits.
    """
    for s in count(q.bit_length()):
        c = (1 << s) // q
        remainders = _remainders(x.range, q, c, s)
        if 2 * (remainders.high - remainders.low) < 3 * q:
            quotient = times(pipe, x, c) >> s
            if quotient.range == Range(0, 0):
                return x
            return pipe.subtract(x, times(pipe, quotient, q), span=remainders)
    raise AssertionError


def _remainders(inputs: Range, q: int, c: int, s: int) -> Range:
    """The exact range: the remainder rises with x, and drops wherever the quotient steps."""
    steps = [
        -(-(quotient << s) // c)
        for quotient in range((inputs.low * c >> s) + 1, (inputs.high * c >> s) + 1)
    ]
    edges = [inputs.low, inputs.high, *steps, *(step - 1 for step in steps)]
    values = [x - (x * c >> s) * q for x in edges]
    return Range(min(values), max(values))


class Filianore(Montgomery):
    """Shift-and-add Montgomery after the product, and short Barrett after the sums.

    Neither level ends with a comparison, so values stay only partly reduced between steps.
    """

    name = "filianore"
    has_dsp_choice = False

    @property
    def radix_bits(self) -> int:
        """Four bits more than q has, like the paper's R = 2^18."""
        return max(self.q.bit_length() + 4, super().radix_bits)

    def after_sum(self, pipe: Pipeline, x: Term) -> Term:
        return short_barrett(pipe, x, self.q)
