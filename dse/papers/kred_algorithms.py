"""The two papers' transforms on integers, with a switch for each place that needed correcting.

The defaults are the corrected algorithms. The errata run them both ways.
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


def kuo_transform(a: np.ndarray, q: int, omega: int, *, scaled_twiddles: bool = True) -> np.ndarray:
    """Kuo's Algorithm 5, with the offsets of Section 3.2, on 16-bit words."""
    half = len(a) // 2
    twiddles = powers(omega, half, q, pow(split_modulus(q)[0], -scaled_twiddles, q))
    a = reordered(a)
    for shift in reversed(range(half.bit_length())):
        product = a[1::2] * twiddles[np.arange(half) >> shift << shift]
        u, v, bit_11 = k_red(a[0::2], q), k_red_2x(product, q), product >> 11 & 1
        a = np.concatenate([u + v + 2 * q * (1 - bit_11), u - v + 2 * q * (1 + bit_11)]) % 2**16
    return a


def kuo_multiply(
    ring: Ring,
    a: np.ndarray,
    b: np.ndarray,
    *,
    inverts_root: bool = True,
    scaled_twiddles: bool = True,
    scaled_result: bool = True,
    offsets_products: bool = True,
) -> np.ndarray:
    """Kuo's Algorithm 6 on 16-bit words, and a full reduction."""
    n, q, phi = ring.n, ring.q, ring.root
    k, _ = split_modulus(q)
    omega = phi * phi % q

    def times(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (k_red_2x(x * y, q) + q * offsets_products) % 2**16

    def transform(x: np.ndarray, root: int) -> np.ndarray:
        return kuo_transform(x, q, root, scaled_twiddles=scaled_twiddles)

    twist = powers(phi, n, q, pow(k, -2 - ring.log_n, q))
    last_scale = pow(k, (-4 - ring.log_n) * scaled_result, q) * pow(n, -1, q)
    spectrum = times(transform(times(a, twist), omega), transform(times(b, twist), omega))
    product = transform(spectrum, pow(omega, -1, q) if inverts_root else q - omega)
    return times(product, powers(pow(phi, -1, q), n, q, last_scale)) % q


def nguyen_transform(
    ring: Ring,
    a: np.ndarray,
    *,
    simultaneous: bool = True,
    scaled_twiddles: bool = True,
    field_bits: int = 63,
    reorders: bool = True,
) -> np.ndarray:
    """Nguyen's Algorithm 1 with s = 1: the cyclic transform, its factor k^log N removed."""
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


def nguyen_mul_mode_as_printed(row: np.ndarray, factors: np.ndarray, q: int) -> np.ndarray:
    """Algorithm 1 with s = 0, on lanes A, B, C and D, with K-RED-2x's factor k² removed."""
    a, _, _, _ = row
    b, d = k_red_2x(row[1::2] * factors[1::2], q)
    # Line 25 copies A and C once lines 21 to 23 have made them A + B and A - B.
    new_a, new_c = k_red_2x(np.array([a + b, a - b]) * factors[0::2], q)
    return np.array([new_a, b, new_c, d]) % q * pow(split_modulus(q)[0], -2, q) % q
