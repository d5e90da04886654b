"""How often binary Ring-LWE decrypts wrongly: exactly, and by trial."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from dse.core.errors import BadInput
from dse.designs.operands import seeded_bytes
from dse.reference.brlwe import noise_offset
from dse.reference.brlwe_noise import failure_by_position, is_wrong
from hdl.brlwe.interface import check_ring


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
    check_ring(n, q)
    rates = failure_by_position(n, q, centred=centred)
    return Failure(float(rates.mean()), min(float(rates.sum()), 1.0))


def simulated_failure(n: int, q: int, trials: int, *, centred: bool = True) -> Failure:
    """The rates seen in the noise of `trials` seeded messages, each under a key of its own."""
    check_ring(n, q)
    if trials < 1:
        raise BadInput(f"trials={trials} is out of range: it must be at least 1")
    wrong = is_wrong(_sampled_noise(n, trials) - (noise_offset(n) if centred else 0), q)
    return Failure(float(wrong.mean()), float(wrong.any(axis=1).mean()))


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
