"""The exact distribution of the noise in binary Ring-LWE.

Decryption leaves the noise r1·e1 + r2·e2 + e3 on the encoded message. Coefficient i of a product
of two random binary polynomials adds i + 1 products of bits and subtracts n - 1 - i. No bit occurs
twice, so those are independent, and each is 1 a quarter of the time.
"""

from functools import cache

import numpy as np

from dse.reference.brlwe import noise_offset


def failure_by_position(n: int, q: int, *, centred: bool = True) -> np.ndarray:
    """The exact probability that each bit of a message decrypts wrongly."""
    lowest = -2 * (n - 1 - np.arange(n)) - (noise_offset(n) if centred else 0)
    noise = lowest[:, None] + np.arange(2 * n + 2)
    return (noise_distributions(n) * is_wrong(noise, q)).sum(axis=1)


@cache
def noise_distributions(n: int) -> np.ndarray:
    """Row i is the distribution of coefficient i of the noise, from -2(n - 1 - i) up.

    Direct convolution adds only positive terms, so the far tails keep their relative precision.
    """
    counts = [np.ones(1)]
    for _ in range(n):
        counts.append(np.convolve(counts[-1], np.array([9, 6, 1]) / 16))
    sums = (np.convolve(counts[i + 1], counts[n - 1 - i][::-1]) for i in range(n))
    return np.array([np.convolve(each, [0.5, 0.5]) for each in sums])


def is_wrong(noise: np.ndarray, q: int) -> np.ndarray:
    return (noise + q // 4) % q >= q // 2
