"""Appendix A's bound, with the ranges checked by enumerating every value of the limbs."""

import numpy as np
import pytest

from dse.papers.kuo_ntt import offset
from hdl.arith.ranges import Range

Q = 12289


@pytest.mark.parametrize(
    ("product_bits", "least", "greatest"), [(30, 6077, 55349), (32, 5885, 55541)]
)
def test_the_offset_keeps_every_output_in_16_bits(product_bits, least, greatest):
    words, limb = np.arange(2**16), np.arange(2**12, dtype=np.int32)
    u = 3 * (words % 4096) - words // 4096
    top = np.arange(2 ** (product_bits - 24))
    enumerated = []
    for low_limbs, (to_sum, to_difference) in ((limb[:2048], (2, 2)), (limb[2048:], (0, 4))):
        two_limbs = np.subtract.outer(9 * low_limbs, 3 * limb)
        v = np.add.outer([two_limbs.min(), two_limbs.max()], top)
        for signed_v, multiple in ((v, to_sum), (-v, to_difference)):
            outputs = np.add.outer(u, [signed_v.min(), signed_v.max()]) + multiple * Q
            enumerated.append([outputs.min(), outputs.max()])

    cases = offset.butterfly_ranges(product_bits)
    assert cases[["least", "greatest"]].to_numpy().tolist() == enumerated
    assert cases["fits 16 bits"].all()
    assert offset.output_range(product_bits) == Range(least, greatest)
    assert 0 <= least < greatest < 2**16


def test_no_fixed_multiple_of_q_would_do():
    cases = offset.fixed_offset_ranges()
    assert cases["output"].tolist() == ["U + V + q", "U + V + 2q", "U − V + 3q", "U − V + 4q"]
    assert (cases["least"][0::2] < 0).all()
    assert (cases["greatest"][1::2] >= 2**16).all()
    assert not cases["fits 16 bits"].any()
