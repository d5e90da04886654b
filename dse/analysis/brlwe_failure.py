"""How often binary Ring-LWE decrypts wrongly: exactly, and by trial.

Decryption leaves the noise r1·e1 + r2·e2 + e3 on the encoded message. Coefficient i of a product
of two random binary polynomials adds i + 1 products of bits and subtracts n - 1 - i. No bit occurs
twice, so those are independent, and each is 1 a quarter of the time.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from dse.core.errors import BadInput
from dse.designs.operands import seeded_bytes
from dse.reference.brlwe import noise_offset
from hdl.brlwe.interface import check_ring

#: Parameters that may lose more than this share of their messages earn a warning.
TOLERATED_LOSS = 1e-6


@dataclass(frozen=True)
class Failure:
    """The share of bits that decrypt wrongly, and of n-bit messages with any wrong bit."""

    bit: float
    message: float


def exact_failure(n: int, q: int, *, centred: bool = True) -> Failure:
    """The exact rate for a bit, over keys and positions, and the union bound for a message.

    Without `centred` the noise keeps its mean, as in the scheme that Xie et al. print.
    A rate below about 1e-300 is given as 0.
    """
    rates = failure_by_position(n, q, centred=centred)
    return Failure(float(rates.mean()), min(float(rates.sum()), 1.0))


def failure_by_position(n: int, q: int, *, centred: bool = True) -> np.ndarray:
    """The exact probability that each bit of a message decrypts wrongly."""
    check_ring(n, q)
    lowest = -2 * (n - 1 - np.arange(n)) - (noise_offset(n) if centred else 0)
    noise = lowest[:, None] + np.arange(2 * n + 2)
    return (noise_distributions(n) * _is_wrong(noise, q)).sum(axis=1)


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


def simulated_failure(n: int, q: int, trials: int, *, centred: bool = True) -> Failure:
    """The rates seen in the noise of `trials` seeded messages, each under a key of its own."""
    check_ring(n, q)
    if trials < 1:
        raise BadInput(f"trials={trials} is out of range: it must be at least 1")
    wrong = _is_wrong(_sampled_noise(n, trials) - (noise_offset(n) if centred else 0), q)
    return Failure(float(wrong.mean()), float(wrong.any(axis=1).mean()))


def loss_warning(n: int, q: int) -> str | None:
    """One line on parameters that lose messages, with the least q that does not."""
    failure = exact_failure(n, q)
    if failure.message <= TOLERATED_LOSS:
        return None
    enough = 2 * q
    while exact_failure(n, enough).message > TOLERATED_LOSS:
        enough *= 2
    percent = float(f"{100 * failure.message:.2g}")
    return (
        f"n={n} with q={q} loses messages: {failure.bit:.1e} of bits decrypt wrongly, and up to "
        f"{percent:g}% of messages; use q={enough}"
    )


def _is_wrong(noise: np.ndarray, q: int) -> np.ndarray:
    return (noise + q // 4) % q >= q // 2


@cache
def _sampled_noise(n: int, trials: int) -> np.ndarray:
    twist = np.exp(1j * np.pi * np.arange(n) / n)
    batches = []
    for first in range(0, trials, 1000):
        count = min(trials - first, 1000)
        drawn = seeded_bytes(f"brlwe noise {first}", -(-5 * count * n // 8))
        bits = np.unpackbits(np.frombuffer(drawn, np.uint8))[: 5 * count * n].reshape(5, count, n)
        r1, e1, r2, e2 = np.fft.fft(bits[:4] * twist)
        products = np.rint((np.fft.ifft(r1 * e1 + r2 * e2) / twist).real).astype(np.int32)
        batches.append(products + bits[4])
    return np.concatenate(batches)
