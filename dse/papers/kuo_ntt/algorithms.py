"""Kuo et al.'s Algorithms 5 and 6 on integers, with a switch for each place that needed correcting.

The defaults are the corrected algorithms. The errata run both forms.
"""

import numpy as np

from dse.reference.polynomials import bit_reversed
from hdl.arith.reducers.kred import split_modulus
from hdl.rings import Ring


def k_red(x: np.ndarray, q: int) -> np.ndarray:
    k, m = split_modulus(q)
    return k * (x % 2**m) - (x >> m)


def k_red_2x(x: np.ndarray, q: int) -> np.ndarray:
    k, m = split_modulus(q)
    return k * k * (x % 2**m) - k * ((x >> m) % 2**m) + (x >> 2 * m)


def powers(root: int, count: int, q: int, scale: int = 1) -> np.ndarray:
    return np.array([scale * pow(root, i, q) % q for i in range(count)])


def reordered(values: np.ndarray) -> np.ndarray:
    return np.array(bit_reversed(values.tolist()))


def ntt(a: np.ndarray, q: int, omega: int, *, scaled_twiddles: bool = True) -> np.ndarray:
    """Algorithm 5, with the offsets of Section 3.2, on 16-bit words."""
    half = len(a) // 2
    twiddles = powers(omega, half, q, pow(split_modulus(q)[0], -scaled_twiddles, q))
    a = reordered(a)
    for shift in reversed(range(half.bit_length())):
        product = a[1::2] * twiddles[np.arange(half) >> shift << shift]
        u, v, bit_11 = k_red(a[0::2], q), k_red_2x(product, q), product >> 11 & 1
        a = np.concatenate([u + v + 2 * q * (1 - bit_11), u - v + 2 * q * (1 + bit_11)]) % 2**16
    return a


def multiply(
    ring: Ring,
    a: np.ndarray,
    b: np.ndarray,
    *,
    inverts_root: bool = True,
    scaled_twiddles: bool = True,
    scaled_result: bool = True,
    offsets_products: bool = True,
) -> np.ndarray:
    """Algorithm 6 on 16-bit words, and a full reduction."""
    n, q, phi = ring.n, ring.q, ring.root
    k, _ = split_modulus(q)
    omega = phi * phi % q

    def times(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (k_red_2x(x * y, q) + q * offsets_products) % 2**16

    def transform(x: np.ndarray, root: int) -> np.ndarray:
        return ntt(x, q, root, scaled_twiddles=scaled_twiddles)

    twist = powers(phi, n, q, pow(k, -2 - ring.log_n, q))
    last_scale = pow(k, (-4 - ring.log_n) * scaled_result, q) * pow(n, -1, q)
    spectrum = times(transform(times(a, twist), omega), transform(times(b, twist), omega))
    product = transform(spectrum, pow(omega, -1, q) if inverts_root else q - omega)
    return times(product, powers(pow(phi, -1, q), n, q, last_scale)) % q
