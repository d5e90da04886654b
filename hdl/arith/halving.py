"""Halves a sum mod q, in an adder that a forward butterfly has anyway."""

from amaranth import Cat, Mux

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range


def plus_half_step(
    pipe: Pipeline, q: int, plain: tuple[Term, Term], halved: tuple[Term, Term]
) -> Term:
    """The other operand of that adder, a stage later. Each pair is a condition and a term.

    Under `plain` it is that term. Under `halved` it is what s >> 1 lacks of s/2 mod q, which is
    -(q - 1)/2 for an odd s. That constant has few ones, and the other bits need only a reset.
    """
    keeps, term, halves, total = pipe.aligned(*plain, *halved, room=0)
    step = -(q // 2)
    span = term.range | Range(step, 0)
    is_odd = halves.value & total.value[0]
    kept = (Mux(keeps.value, bit, 0) for bit in term.within(span).value)
    bits = Cat(bit | is_odd if step >> at & 1 else bit for at, bit in enumerate(kept))
    return pipe.register(Term(bits, span, term.stage).within(span), "addend")
