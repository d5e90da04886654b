"""A reducer of your own. Defining the class is all that it takes to offer `reducer=table`."""

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range, centre
from hdl.arith.reducers import Reducer

DIGIT = 4  # bits, so that each bit of a table is one 4-input LUT


class TableReducer(Reducer):
    """Replaces each digit above the width of q by its residue, from a small table, and adds.

    It needs no multiplier and no special form of q, and does not scale its result.
    """

    name = "table"

    def reduce(self, pipe: Pipeline, x: Term) -> Term:
        # The result must not depend on the range that x is declared with, so the digits are always
        # those of `self.inputs`. The first round leaves a few q, and the second about one.
        return self.fold(pipe, self.fold(pipe, x.within(self.inputs)))

    def fold(self, pipe: Pipeline, x: Term) -> Term:
        kept = self.q.bit_length() - 1
        digits = [x.within(Range.of_bits(kept))]
        for shift in range(kept, max(x.range.width, kept + 1), DIGIT):
            is_top = shift + DIGIT >= x.range.width
            # The top digit of a negative number has a negative weight.
            values = [*range(8), *range(-8, 0)] if is_top and x.range.low < 0 else range(16)
            table = [centre(value << shift, self.q) for value in values]
            digits.append(pipe.lookup((x >> shift).within(Range.of_bits(DIGIT)), table))
        while len(digits) > 1:
            digits = [*digits[2:], pipe.add(digits[0], digits[1])]
        return digits[0]
