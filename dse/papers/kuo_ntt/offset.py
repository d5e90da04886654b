"""Kuo et al.'s Appendix A by exact ranges: the bit-11 offset keeps every word in 16 bits.

K-RED and K-RED-2x are linear in their limbs, so over a box of limbs each takes its extremes at
corners. A butterfly's two operands are independent, so the ends of every range here are reached.
"""

import pandas as pd

from hdl.arith.ranges import Range

Q, K, M = 12289, 3, 12
WORDS = Range.of_bits(16)
#: The product of a word and a twiddle, which the appendix assumes, and that of two words.
TWIDDLE_PRODUCT_BITS, WORD_PRODUCT_BITS = 30, 32
#: The multiples of q that Section 3.2 adds to U + V and to U - V, for each value of bit 11.
OFFSETS = {0: (2, 2), 1: (0, 4)}

_LIMB = Range.of_bits(M)


def k_red_range() -> Range:
    """U = k·u0 - u1, over all words."""
    return _times(K, _LIMB) - (WORDS >> M)


def k_red_2x_range(product_bits: int, bit_11: int | None = None) -> Range:
    """V = k²·v0 - k·v1 + v2, over all products of that width, or those with that bit 11."""
    half = 1 << M - 1
    low = _LIMB if bit_11 is None else Range(bit_11 * half, (bit_11 + 1) * half - 1)
    return _times(K * K, low) - _times(K, _LIMB) + Range.of_bits(product_bits - 2 * M)


def butterfly_ranges(product_bits: int) -> pd.DataFrame:
    """Each of the paper's four cases, with the least and the greatest value that it can give."""
    cases = []
    for bit_11, offsets in OFFSETS.items():
        outputs = _outputs(product_bits, bit_11).items()
        for (output, span), offset in zip(outputs, offsets, strict=True):
            cases.append({"bit 11": bit_11, **_shifted(output, span, offset)})
    return pd.DataFrame(cases)


def fixed_offset_ranges() -> pd.DataFrame:
    """Without bit 11: the least multiple of q that keeps an output positive, and the one below."""
    cases = []
    for output, span in _outputs(TWIDDLE_PRODUCT_BITS, None).items():
        enough = -(span.low // Q)
        cases += [_shifted(output, span, offset) for offset in (enough - 1, enough)]
    return pd.DataFrame(cases)


def output_range(product_bits: int) -> Range:
    cases = butterfly_ranges(product_bits)
    return Range(min(cases["least"]), max(cases["greatest"]))


def _outputs(product_bits: int, bit_11: int | None) -> dict[str, Range]:
    u, v = k_red_range(), k_red_2x_range(product_bits, bit_11)
    return {"U + V": u + v, "U − V": u - v}


def _shifted(output: str, span: Range, offset: int) -> dict[str, object]:
    span += Range(offset * Q, offset * Q)
    return {
        "output": output + {0: "", 1: " + q"}.get(offset, f" + {offset}q"),
        "least": span.low,
        "greatest": span.high,
        "fits 16 bits": span <= WORDS,
    }


def _times(factor: int, span: Range) -> Range:
    return span * Range(factor, factor)
