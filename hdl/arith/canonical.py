"""Brings a partly reduced value into [0, q), with as many corrections as its range needs."""

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range

#: A table indexed by more bits than this costs more than a step of long division.
_TABLE_BITS = 6


def canonical(pipe: Pipeline, x: Term, q: int) -> Term:
    residues = Range.residues(q)
    if x.range <= residues:
        return x.within(residues)
    with pipe.naming("residue"):
        if not x.range <= Range(-q, q - 1):
            x = _below_q(pipe, x, q)
        return pipe.add(x, pipe.lookup(x.sign, [0, q]), span=residues)


def _below_q(pipe: Pipeline, x: Term, q: int) -> Term:
    """A congruent value in [-q, q): the low bits, which are below q, and a table for the rest."""
    low_bits = q.bit_length() - 1
    if (x.range >> low_bits).width > _TABLE_BITS:
        x = long_division(pipe, x, q, until=1 << low_bits + _TABLE_BITS)
    top = x >> low_bits
    rows = 1 << top.range.width
    # Rows that cannot occur hold the value of their bits like the others, which keeps it regular.
    values = [row - rows if top.range.low < 0 and 2 * row >= rows else row for row in range(rows)]
    table = [(value << low_bits) % q - q for value in values]
    return pipe.add(x.low(low_bits), pipe.lookup(top.within(Range(0, rows - 1)), table))


def long_division(pipe: Pipeline, x: Term, q: int, until: int) -> Term:
    """A congruent value in [0, `until`), by one trial subtraction for each bit of the quotient."""
    if x.range.low < 0:
        shift = ((-x.range.low - 1) // q).bit_length()
        x = pipe.add(x, Term.constant(q) << shift)
    while x.range.high >= until:
        shift = (x.range.high // q).bit_length() - 1
        trial = pipe.subtract(x >> shift, Term.constant(q))
        upper = pipe.select(trial, (trial.sign, x >> shift)).within(Range.residues(q))
        x = pipe.add(x.low(shift), upper << shift) if shift else upper
    return x
