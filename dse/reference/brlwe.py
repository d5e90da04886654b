"""Binary Ring-LWE encryption, as in Table 1 of Xie et al., with the noise's mean taken out."""

from collections.abc import Sequence

import numpy as np

Polynomial = Sequence[int]


def multiply_add(a: Polynomial, b: Polynomial, c: Polynomial, q: int) -> list[int]:
    """a·b + c in Z_q[X]/(X^n + 1), by schoolbook multiplication."""
    n = len(a)
    full = np.append(np.convolve(np.array(a, dtype=np.int64), np.array(b, dtype=np.int64)), 0)
    return ((full[:n] - full[n:] + np.array(c, dtype=np.int64)) % q).tolist()


def noise_offset(n: int) -> np.ndarray:
    """What encryption subtracts from each coefficient.

    The noise r1·e1 + r2·e2 + e3 has mean i - (n - 3)/2 in coefficient i. This moves it to -1/2,
    the middle of the values -q/4 to q/4 - 1 that decode correctly.
    """
    return np.arange(n) + 2 - n // 2


def keygen(a: Polynomial, r1: Polynomial, r2: Polynomial, q: int) -> list[int]:
    """The public key r1 - a·r2. The secret key is r2."""
    return multiply_add([-value for value in a], r2, r1, q)


def encrypt(
    a: Polynomial, p: Polynomial, m: Polynomial, errors: Sequence[Polynomial], q: int
) -> tuple[list[int], list[int]]:
    e1, e2, e3 = errors
    addend = np.array(m) * (q // 2) + np.array(e3) - noise_offset(len(a))
    return multiply_add(a, e1, e2, q), multiply_add(p, e1, addend.tolist(), q)


def decode(w: Polynomial, q: int) -> list[int]:
    return [int(q <= 4 * value < 3 * q) for value in w]


def decrypt(c1: Polynomial, c2: Polynomial, r2: Polynomial, q: int) -> list[int]:
    return decode(multiply_add(c1, r2, c2, q), q)
