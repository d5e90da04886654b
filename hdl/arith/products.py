"""Products of any width, from DSPs or from shifts and adds."""

from collections.abc import Iterable

from hdl.arith.pipeline import Pipeline, Term
from hdl.arith.ranges import Range
from hdl.devices import ECP5

#: The signed operands of an ECP5 multiplier. A 7-series one holds them too.
DSP_BITS = min(ECP5.multiplier_bits)

#: This many rows of adders take less area than the DSPs of one more limb.
_FABRIC_ROWS = 3

#: A sign, 1 or -1, and the term that it applies to.
Summand = tuple[int, Term]


def product(
    pipe: Pipeline,
    a: Term,
    b: Term,
    *,
    in_dsps: bool = True,
    bits: int | None = None,
    wide_port: int = DSP_BITS,
    padded: bool = False,
) -> Term:
    """a·b. With `bits`, only that many low bits are computed, and read as a signed value.

    `wide_port` is the width of the DSP's operand that takes b. With `padded`, a second register
    follows each DSP, so that the first can lie beside it however far off the adders are.
    """
    span, summands = a.range * b.range, []
    if in_dsps:
        excess = (b.range | Range(-1, 0)).width - wide_port
        if wide_port > DSP_BITS and 0 < excess <= _FABRIC_ROWS:
            summands, b, offset = _rows(pipe, a, b.low(excess)), b >> excess, excess
        else:
            offset = 0
        summands += [
            (1, _in_dsp(pipe, a_limb, b_limb, padded) << a_shift + b_shift + offset)
            for a_limb, a_shift in _limbs(a, DSP_BITS)
            for b_limb, b_shift in _limbs(b, wide_port)
            if bits is None or a_shift + b_shift + offset < bits
        ]
    else:
        summands = _rows(pipe, *sorted((a, b), key=lambda term: -term.range.width))
    result = total(pipe, summands, bits)
    return result if bits else result.within(span)


def _in_dsp(pipe: Pipeline, a: Term, b: Term, padded: bool) -> Term:
    return pipe.register(pipe.dsp(a, b)) if padded else pipe.dsp(a, b)


def _rows(pipe: Pipeline, a: Term, b: Term) -> list[Summand]:
    """a·b as one summand for each bit of b."""
    top = b.range.width - 1
    return [
        (-1 if row == top and b.range.low < 0 else 1, _gated(pipe, a, b.bit(row)) << row)
        for row in range(b.range.width)
    ]


def times(
    pipe: Pipeline, a: Term, constant: int, *, in_dsps: bool = False, bits: int | None = None
) -> Term:
    """a·constant, by default from shifts and adds. `bits` is as in `product`."""
    if bits:
        a = a.low(bits, signed=True)
        constant = (constant + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
    if in_dsps:
        return product(pipe, a, Term.constant(constant), bits=bits)
    result = total(pipe, [(sign, a << shift) for sign, shift in signed_digits(constant)], bits)
    return result if bits else result.within(a.range * Range(constant, constant))


def signed_digits(value: int) -> list[tuple[int, int]]:
    """The fewest (sign, shift) pairs that sum to `value`; plain binary if that is as short."""
    digits, rest = [], value
    for shift in range(value.bit_length() + 1):
        if rest & 1:
            digits.append((2 - rest % 4, shift))
            rest -= digits[-1][0]
        rest >>= 1
    if value > 0 and value.bit_count() == len(digits):
        return [(1, shift) for shift in range(value.bit_length()) if value >> shift & 1]
    return digits


def total(pipe: Pipeline, summands: Iterable[Summand], bits: int | None = None) -> Term:
    """The sum, as a tree that pairs neighbours by weight, which keeps its adders short."""
    level = [(sign, term) for sign, term in summands if bits is None or term.zeros < bits]
    level = _joined(pipe, sorted(level, key=lambda summand: summand[1].zeros))
    while len(level) > 1:
        # An odd one out is the lightest: it passes most of its bits through the last adder.
        spare = len(level) % 2
        pairs = zip(level[spare::2], level[spare + 1 :: 2], strict=True)
        level = level[:spare] + [_sum_of_two(pipe, a, b, bits) for a, b in pairs]
    sign, term = level[0] if level else (1, Term.constant(0))
    term = term if sign > 0 else pipe.subtract(Term.constant(0), term)
    return term.low(bits, signed=True) if bits else term


def _sum_of_two(pipe: Pipeline, a: Summand, b: Summand, bits: int | None) -> Summand:
    if bits:
        a, b = ((sign, term.low(bits, signed=True)) for sign, term in (a, b))
    if a[0] == b[0]:
        return a[0], pipe.add(a[1], b[1])
    plus, minus = (a[1], b[1]) if a[0] > 0 else (b[1], a[1])
    return 1, pipe.subtract(plus, minus)


def _joined(pipe: Pipeline, summands: list[Summand]) -> list[Summand]:
    """Put terms whose bits do not overlap side by side, which takes no adder."""
    joined: list[Summand] = []
    for sign, term in summands:
        for index, (other_sign, other) in enumerate(joined):
            if other_sign == sign and other.range >> term.zeros == Range(0, 0):
                joined[index] = (sign, pipe.add(other, term))
                break
        else:
            joined.append((sign, term))
    return joined


def _limbs(term: Term, port_bits: int) -> list[tuple[Term, int]]:
    limbs, shift = [], 0
    while not (term >> shift).range <= Range.of_bits(port_bits, signed=True):
        limbs.append((_part(term, shift, port_bits - 1), shift))
        shift += port_bits - 1
    limbs.append((_part(term, shift, None), shift))
    return [(limb, shift) for limb, shift in limbs if limb.range != Range(0, 0)]


def _part(term: Term, shift: int, bits: int | None) -> Term:
    if term.range.low == term.range.high:
        value = term.range.low >> shift
        return Term.constant(value % (1 << bits) if bits else value)
    return (term >> shift).low(bits) if bits else term >> shift


def _gated(pipe: Pipeline, term: Term, keep: Term) -> Term:
    return pipe.override(term, Term(~keep.value, keep.range, keep.stage, keep.depth))
