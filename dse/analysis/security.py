"""Core-SVP estimates for LWE, by the method of Alkim, Ducas, Pöppelmann and Schwabe (2016).

An attack is charged one call to a sieve in BKZ's block size b, and the secret is drawn like the
noise. Only the primal and the dual attack are considered, so this serves to compare parameter
sets and not to certify one.
"""

import math
from dataclasses import dataclass

import numpy as np

from dse.core.errors import BadInput, unknown
from dse.reference.noise import Distribution, Noise

#: A sieve in dimension b costs 2^(c·b). `plausible` is the size of its list alone.
COST_MODELS = {
    "classical": math.log2(math.sqrt(3 / 2)),  # 0.292
    "quantum": math.log2(math.sqrt(13 / 9)),  # 0.265
    "plausible": math.log2(math.sqrt(4 / 3)),  # 0.2075
}
# The formula for BKZ's quality does not hold for smaller blocks.
_SMALLEST_BLOCK = 50


@dataclass(frozen=True)
class Attack:
    """The cheapest attack of one kind. `bits` is inf if none works at any block size."""

    bits: float
    block_size: int | None
    samples: int | None


@dataclass(frozen=True)
class Security:
    model: str
    primal: Attack
    dual: Attack

    @property
    def bits(self) -> float:
        return min(self.primal.bits, self.dual.bits)


def core_svp(
    n: int,
    q: int,
    distribution: Distribution | float,
    *,
    model: str = "quantum",
    samples: int | None = None,
) -> Security:
    """The cost of both attacks, given up to `samples` LWE samples (by default 2n).

    A number for `distribution` is its variance. A block size of 50 means 50 or less: broken.
    """
    if model not in COST_MODELS:
        raise unknown("cost model", model, COST_MODELS)
    is_number = isinstance(distribution, int | float)
    variance = distribution if is_number else Noise.of(distribution).variance
    samples = 2 * n if samples is None else samples
    for name, value, least in (("n", n, 1), ("q", q, 2), ("samples", samples, 1)):
        if value < least:
            raise BadInput(f"{name}={value} is out of range: it must be at least {least}")
    if not variance > 0:
        raise BadInput(f"the variance is {variance}, but must be positive")

    exponent = COST_MODELS[model]
    log_q, log_sigma = math.log2(q), math.log2(variance) / 2
    m = np.arange(1, samples + 1)
    d = n + m
    primal = dual = Attack(math.inf, None, None)
    for b in range(_SMALLEST_BLOCK, max(n + samples, _SMALLEST_BLOCK) + 1):
        if exponent * b > max(primal.bits, dual.bits):
            break
        log_delta = _log_root_hermite_factor(b)
        # Primal: the noise, projected on the last b Gram-Schmidt vectors, is shorter than they are.
        margin = (2 * b - d - 1) * log_delta + m / d * log_q - log_sigma - math.log2(b) / 2
        if primal.block_size is None and margin.max() >= 0:
            primal = Attack(exponent * b, b, int(m[margin.argmax()]))
        # Dual: a vector of length l distinguishes with advantage exp(-2π²(lσ/q)²). It takes
        # 1/advantage² of them, and each sieve yields a whole list.
        log_length = d * log_delta + n / d * log_q
        # A vector far longer than q is useless, and the cap keeps its cost a finite float.
        tau = 2 ** min(float(log_length.min()) + log_sigma - log_q, 64)
        log_vectors = 4 * (math.pi * tau) ** 2 / math.log(2)
        bits = exponent * b + max(0.0, log_vectors - COST_MODELS["plausible"] * b)
        if bits < dual.bits:
            dual = Attack(bits, b, int(m[log_length.argmin()]))
    return Security(model, primal, dual)


def _log_root_hermite_factor(b: int) -> float:
    return math.log2((math.pi * b) ** (1 / b) * b / (2 * math.pi * math.e)) / (2 * (b - 1))
