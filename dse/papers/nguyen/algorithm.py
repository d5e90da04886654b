"""Nguyen et al.'s Algorithm 1 on integers, with a switch for each place that needed correcting.

The defaults are the corrected algorithm. The errata run both forms.
"""

import numpy as np

from dse.papers.kuo_ntt.algorithms import k_red, k_red_2x, powers, reordered
from hdl.arith.reducers.kred import split_modulus
from hdl.rings import Ring


def ntt_mode(
    ring: Ring,
    a: np.ndarray,
    *,
    simultaneous: bool = True,
    scaled_twiddles: bool = True,
    field_bits: int = 63,
    reorders: bool = True,
) -> np.ndarray:
    """Algorithm 1 with s = 1: the cyclic transform, its factor k^log N removed."""
    n, q = ring.n, ring.q
    k, _ = split_modulus(q)
    twiddles = powers(ring.root**2, n // 2, q, pow(k, -scaled_twiddles, q))
    ram = (reordered(a) if reorders else a.copy()).reshape(-1, 4)
    for layer in range(1, ring.log_n, 2):
        stride = 1 << layer - 1
        rows = np.arange(n // 4).reshape(-1, stride).T.ravel()
        exponent = rows % stride * (n >> layer + 1)
        lanes = ram[rows].T
        top, upper = k_red(lanes[0::2], q), k_red_2x(lanes[1::2] * twiddles[2 * exponent], q)
        middle = np.array([top + upper, top - upper])
        u = k_red(middle[:, 0], q)
        v = k_red_2x(middle[:, 1] * twiddles[[exponent, exponent + n // 4]], q)
        sipos = np.concatenate([u + v, u - v if simultaneous else (u + v) - v])
        # Each SIPO fills over four rows, and is written to one of them.
        written = sipos.reshape(4, -1, 4).transpose(1, 0, 2).reshape(-1, 4)
        ram[rows] = written << 64 - field_bits >> 64 - field_bits
    if reorders:
        ram = ram.reshape(-1, 4, 4).transpose(1, 0, 2)
    return ram.ravel() % q * pow(k, -ring.log_n, q) % q


def mul_mode_as_printed(row: np.ndarray, factors: np.ndarray, q: int) -> np.ndarray:
    """Algorithm 1 with s = 0, on lanes A, B, C and D, with K-RED-2x's factor k² removed."""
    a = row[0]
    b, d = k_red_2x(row[1::2] * factors[1::2], q)
    # Line 25 copies A and C once lines 21 to 23 have made them A + B and A - B.
    new_a, new_c = k_red_2x(np.array([a + b, a - b]) * factors[0::2], q)
    return np.array([new_a, b, new_c, d]) % q * pow(split_modulus(q)[0], -2, q) % q
