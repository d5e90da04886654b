"""How often a Frodo key exchange fails, and how much loss any scheme may have unremarked.

The two sides' values differ, in each entry, by S1·E - E1·S + E2: a sum of 2n products of two noise
samples, and one more sample.
"""

from collections import Counter
from functools import cache

import numpy as np

from dse.reference.noise import Noise

#: Parameters that may lose more than this share of their messages are a hazard.
TOLERATED_LOSS = 1e-6
# Tails below this are dropped. The product of two that are kept is still a normal float.
_NEGLIGIBLE = 2.0**-500


def percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


@cache
def reconciliation(n: int, q: int, noise: Noise, key_bits: int) -> float:
    """The probability that one entry gives the two sides different bits."""
    difference, probability = differences(n, q, noise)
    failing = np.zeros(len(difference))
    for (below, length, above), count in _half_steps(q, key_bits).items():
        excess = np.maximum(-below - difference, difference - above)
        failing += np.clip(excess, 0, length) * (count / q)
    return float(probability @ failing)


def _half_steps(q: int, key_bits: int) -> Counter[tuple[int, int, int]]:
    """The runs of Bob's values that share a key and a hint, counted by shape.

    A shape is how far Alice's value may fall below the run, the run's length, and how far hers may
    rise above it. That is (t, 2t, t), give or take one where t is not whole.
    """
    quarters = 4 << key_bits
    edges = [-(-k * q // quarters) for k in range(-1, quarters + 2)]
    return Counter(
        (edges[k + 1] - edges[k], edges[k + 3] - edges[k + 1], edges[k + 4] - edges[k + 3])
        for k in range(0, quarters, 2)
    )


def differences(n: int, q: int, noise: Noise) -> tuple[np.ndarray, np.ndarray]:
    """Each possible difference, centred mod q, and its probability."""
    products = np.outer(noise.values, noise.values).ravel() + noise.bound**2
    power = np.bincount(products, np.outer(noise.probabilities, noise.probabilities).ravel())
    total, count = noise.probabilities, 2 * n
    while count:
        if count & 1:
            total = _sum_of(total, power)
        count >>= 1
        if count:
            power = _sum_of(power, power)
    return (np.arange(len(total)) - len(total) // 2 + q // 2) % q - q // 2, total


def _sum_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The distribution of a sum of two that are centred on zero.

    Direct convolution adds only positive terms, so the far tails keep their relative precision.
    An FFT would bury everything below 2^-50 in rounding error.
    """
    total = np.convolve(first, second)
    tail = int(np.argmax(total > _NEGLIGIBLE))
    return total[tail : len(total) - tail]
