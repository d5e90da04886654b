"""The parameter sets of FIPS 203, their sizes in 64-bit words, and the codes on the ports."""

from dataclasses import dataclass

from amaranth.lib import enum

from hdl.rings import RINGS

RING = RINGS["ml-kem"]
Q = RING.q
#: Coefficients move two at a time, as a base multiplication takes them.
LANES = 2
PAIRS = RING.n // LANES
SEED_WORDS = 4


class Operation(enum.Enum, shape=2):
    KEYGEN = 0
    ENCAPS = 1
    DECAPS = 2


class Refusal(enum.Enum, shape=2):
    MODULUS = 0  # section 7.2: a coefficient of ek is q or more
    HASH = 1  # section 7.3: dk does not hold the hash of its ek
    COMMAND = 2


def polynomial_words(bits: int) -> int:
    return RING.n * bits // 64


@dataclass(frozen=True)
class ParameterSet:
    k: int
    eta1: int
    eta2: int
    du: int
    dv: int

    @property
    def depths(self) -> tuple[int, ...]:
        """The bits that a coefficient may be encoded in."""
        return RING.bits, self.du, self.dv, 1

    @property
    def vector_words(self) -> int:
        return self.k * polynomial_words(RING.bits)

    @property
    def u_words(self) -> int:
        return self.k * polynomial_words(self.du)

    @property
    def ciphertext_words(self) -> int:
        return self.u_words + polynomial_words(self.dv)

    @property
    def ek_words(self) -> int:
        return self.vector_words + SEED_WORDS

    @property
    def dk_words(self) -> int:
        return self.vector_words + self.ek_words + 2 * SEED_WORDS


#: FIPS 203, Table 2.
SETS = {
    "ml-kem-512": ParameterSet(k=2, eta1=3, eta2=2, du=10, dv=4),
    "ml-kem-768": ParameterSet(k=3, eta1=2, eta2=2, du=10, dv=4),
    "ml-kem-1024": ParameterSet(k=4, eta1=2, eta2=2, du=11, dv=5),
}
