"""How often the two sides of a Frodo key exchange end with different keys.

Their values differ, in each entry, by S1·E - E1·S + E2: a sum of 2n products of two noise
samples, and one more sample.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from dse.core.errors import BadInput
from dse.reference.noise import Distribution, Noise

# Tails below this are dropped. The product of two that are kept is still a normal float.
_NEGLIGIBLE = 2.0**-500
_MAX_KEY_BITS = 16
_MAX_Q = 1 << 62


@dataclass(frozen=True)
class Failure:
    """Base-2 logarithms of probabilities. One below about 2^-450 may be given as -inf."""

    per_entry: float
    #: The union bound over a key's entries, which is tight while failures are rare.
    per_key: float


def exact_failure(
    n: int, q: int, distribution: Distribution, *, key_bits: int = 1, entries: int = 1
) -> Failure:
    """The probability that reconciliation fails, by convolution. Bob's value is uniform mod q.

    With t = q / 2^(key_bits + 2), a difference up to t is always corrected and one of 3t never
    is. In between, the share of Bob's values for which it fails rises linearly.
    """
    _tolerance(n, q, key_bits, entries)
    difference, probability = _differences(n, q, Noise.of(distribution))
    failing = np.zeros(len(difference))
    for (below, length, above), count in _half_steps(q, key_bits).items():
        excess = np.maximum(-below - difference, difference - above)
        failing += np.clip(excess, 0, length) * (count / q)
    return _failure(float(probability @ failing), entries)


def threshold_failure(
    n: int, q: int, distribution: Distribution, *, key_bits: int = 1, entries: int = 1
) -> Failure:
    """The exact probability of a difference above t: an upper bound on `exact_failure`."""
    tolerance = _tolerance(n, q, key_bits, entries)
    difference, probability = _differences(n, q, Noise.of(distribution))
    return _failure(float(probability[abs(difference) > tolerance].sum()), entries)


def gaussian_failure(
    n: int, q: int, distribution: Distribution | float, *, key_bits: int = 1, entries: int = 1
) -> Failure:
    """Bian et al.'s Eq. 1: a normal tail beyond t. A number for `distribution` is its variance."""
    tolerance = _tolerance(n, q, key_bits, entries)
    is_number = isinstance(distribution, int | float)
    variance = distribution if is_number else Noise.of(distribution).variance
    if not variance > 0:
        raise BadInput(f"the variance is {variance}, but must be positive")
    deviation = math.sqrt(2 * n * variance**2 + variance)
    return _failure(math.erfc(tolerance / deviation / math.sqrt(2)), entries)


def _tolerance(n: int, q: int, key_bits: int, entries: int) -> float:
    for name, value in (("n", n), ("key_bits", key_bits), ("entries", entries)):
        if value < 1:
            raise BadInput(f"{name}={value} is out of range: it must be at least 1")
    if key_bits > _MAX_KEY_BITS:
        raise BadInput(f"key_bits={key_bits} is out of range: use 1 to {_MAX_KEY_BITS}")
    if not 4 << key_bits <= q <= _MAX_Q:
        raise BadInput(f"q={q} cannot give {key_bits} key bits: use {4 << key_bits} to 2^62")
    return q / (4 << key_bits)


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


def _failure(per_entry: float, entries: int) -> Failure:
    if per_entry == 0:
        return Failure(-math.inf, -math.inf)
    return Failure(math.log2(per_entry), min(math.log2(per_entry * entries), 0.0))


def _differences(n: int, q: int, noise: Noise) -> tuple[np.ndarray, np.ndarray]:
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
