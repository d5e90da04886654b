"""The rings Z_q[X]/(X^n + 1) that the NTT cores work in, and the standard ones by name."""

from dataclasses import dataclass
from functools import cache, cached_property

from hdl.errors import ParameterError

MIN_N = 16
MAX_N = 65536
MAX_MODULUS_BITS = 64


def bit_reverse(value: int, bits: int) -> int:
    return int(f"{value:0{bits}b}"[::-1], 2) if bits else 0


def is_power_of_two(value: int) -> bool:
    return value > 0 and value & (value - 1) == 0


@cache
def _is_prime(value: int) -> bool:
    if value in _STANDARD_MODULI:
        return True
    # Importing sympy takes longer than a whole cached sweep, so standard moduli do without it.
    from sympy import isprime

    return isprime(value)


def nearest_prime(near: int, order: int) -> int:
    """The prime below 2^64 closest to `near` that has a root of unity of this order."""
    below = (min(near, 1 << MAX_MODULUS_BITS) - 1) // order * order + 1
    above = max(below, 1) + order
    while True:
        if above >> MAX_MODULUS_BITS or (below > 2 and near - below <= above - near):
            candidate, below = below, below - order
        else:
            candidate, above = above, above + order
        if _is_prime(candidate):
            return candidate


def check_modulus(q: int, order: int = 2) -> None:
    """Refuse a q that is not an odd prime below 2^64, suggesting one that is 1 mod `order`."""
    if q >> MAX_MODULUS_BITS > 0:
        raise ParameterError(f"q={q} is too large: the modulus must be below 2^64")
    if q < 3 or not _is_prime(q):
        raise ParameterError(
            f"q={q} is not an odd prime; the nearest prime that works is {nearest_prime(q, order)}"
        )


@dataclass(frozen=True)
class Ring:
    """Z_q[X]/(X^n + 1), with the root of unity that fixes its transform.

    `root` has order 2n, and the transform ends in single values. Where q has no such root but has
    one of order n (ML-KEM), the transform stops a layer early, at residues mod X^2 - γ.
    Build one with `Ring.of`, which checks all this.
    """

    n: int
    q: int
    root: int

    @classmethod
    def of(cls, n: int, q: int, root: int | None = None) -> "Ring":
        """The checked ring. The default root is the standard's, or else the smallest one."""
        if not is_power_of_two(n):
            nearest = min(max(1 << max(n, 1).bit_length(), MIN_N), MAX_N)
            raise ParameterError(f"n={n} is not a power of two; try n={nearest}")
        if not MIN_N <= n <= MAX_N:
            raise ParameterError(f"n={n} is out of range: n runs from {MIN_N} to {MAX_N}")
        check_modulus(q, 2 * n)
        if (q - 1) % n:
            raise ParameterError(
                f"q={q} has no root of unity of order {2 * n}, which n={n} needs; "
                f"the nearest prime that works is {nearest_prime(q, 2 * n)}"
            )
        order = n if (q - 1) % (2 * n) else 2 * n
        if root is None:
            return cls(n, q, _default_root(n, q, order))
        if not 0 < root < q:
            raise ParameterError(f"root={root} is out of range: it must lie between 1 and q-1")
        if pow(root, order // 2, q) != q - 1:
            from sympy import n_order

            raise ParameterError(
                f"root={root} has order {n_order(root, q)} mod {q}, but n={n} needs order {order}; "
                f"try root={_default_root(n, q, order)}"
            )
        return cls(n, q, root)

    @property
    def log_n(self) -> int:
        return self.n.bit_length() - 1

    @property
    def bits(self) -> int:
        """The width of a fully reduced coefficient."""
        return (self.q - 1).bit_length()

    @property
    def complete(self) -> bool:
        return (self.q - 1) % (2 * self.n) == 0

    @property
    def layers(self) -> int:
        return self.log_n if self.complete else self.log_n - 1

    @cached_property
    def zetas(self) -> tuple[int, ...]:
        """Twiddles in the order of FIPS 203 and 204: layer l, block i uses entry 2^l + i."""
        return tuple(
            pow(self.root, bit_reverse(i, self.layers), self.q) for i in range(1 << self.layers)
        )


@cache
def _default_root(n: int, q: int, order: int) -> int:
    for ring in RINGS.values():
        if (ring.n, ring.q) == (n, q):
            return ring.root
    non_residue = next(g for g in range(2, q) if pow(g, (q - 1) // 2, q) == q - 1)
    root = pow(non_residue, (q - 1) // order, q)
    return min(pow(root, odd, q) for odd in range(1, order, 2))


RINGS: dict[str, Ring] = {
    # Alkim, Ducas, Pöppelmann and Schwabe, "Post-quantum key exchange: a new hope" (2016).
    "newhope": Ring(1024, 12289, 7),
    # Falcon's roots. Where two names share n and q, the first gives the default root.
    "falcon512": Ring(512, 12289, 49),
    "falcon1024": Ring(1024, 12289, 7),
    # NewHope's NIST submission.
    "newhope512": Ring(512, 12289, 10968),
    # The Ring-LWE encryption set in Kuo et al., Table 3.
    "rlwe256": Ring(256, 7681, 62),
    # qTESLA-III, as in Nguyen, Dang and Gaj, Table I.
    "qtesla": Ring(1024, 8404993, 16204),
    # FIPS 204 and FIPS 203.
    "ml-dsa": Ring(256, 8380417, 1753),
    "ml-kem": Ring(256, 3329, 17),
}
RING_ALIASES = {"dilithium": "ml-dsa", "kyber": "ml-kem"}
_STANDARD_MODULI = frozenset(ring.q for ring in RINGS.values())
