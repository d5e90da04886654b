"""The internal algorithms of FIPS 203, straight from its text."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

from dse.reference import polynomials

N, Q, ROOT = 256, 3329, 17
SEED_BYTES = 32
_BLOCK_BYTES = 168

Polynomial = list[int]


def encode(values: Sequence[int], bits: int) -> bytes:
    number = sum(value << at * bits for at, value in enumerate(values))
    return number.to_bytes(len(values) * bits // 8, "little")


def decode(data: bytes, bits: int) -> list[int]:
    number = int.from_bytes(data, "little")
    return [number >> at & (1 << bits) - 1 for at in range(0, 8 * len(data) - bits + 1, bits)]


def compress(x: int, bits: int) -> int:
    return ((x << bits + 1) + Q) // (2 * Q) % (1 << bits)


def decompress(y: int, bits: int) -> int:
    return (2 * Q * y + (1 << bits)) >> bits + 1


def binomial(data: bytes, eta: int) -> list[int]:
    halves = [half.bit_count() for half in decode(data, eta)]
    return [x - y for x, y in zip(halves[0::2], halves[1::2], strict=True)]


def uniform(seed: bytes) -> tuple[Polynomial, int]:
    """An entry of the matrix, and the blocks of SHAKE-128 that it takes."""
    for blocks in count(3):
        words = decode(hashlib.shake_128(seed).digest(blocks * _BLOCK_BYTES), 12)
        if len(kept := [word for word in words if word < Q]) >= N:
            return kept[:N], blocks
    raise AssertionError


def _sum(*terms: Sequence[int]) -> Polynomial:
    return [sum(values) % Q for values in zip(*terms, strict=True)]


def _dot(a: Iterable[Polynomial], b: Iterable[Polynomial]) -> Polynomial:
    return _sum(*(polynomials.pointwise(x, y, Q, ROOT) for x, y in zip(a, b, strict=True)))


def _ntt(a: Sequence[int]) -> Polynomial:
    return polynomials.forward(a, Q, ROOT)


def _vector(data: bytes, bits: int) -> list[Polynomial]:
    values = decode(data, bits)
    return [values[at : at + N] for at in range(0, len(values), N)]


def _noise(seed: bytes, nonce: int, eta: int) -> Polynomial:
    return binomial(hashlib.shake_256(seed + bytes([nonce])).digest(64 * eta), eta)


def _g(data: bytes) -> tuple[bytes, bytes]:
    digest = hashlib.sha3_512(data).digest()
    return digest[:SEED_BYTES], digest[SEED_BYTES:]


def _h(data: bytes) -> bytes:
    return hashlib.sha3_256(data).digest()


@dataclass(frozen=True)
class MlKem:
    k: int
    eta1: int
    eta2: int
    du: int
    dv: int

    def _matrix(self, rho: bytes) -> list[list[Polynomial]]:
        return [[uniform(rho + bytes([j, i]))[0] for j in range(self.k)] for i in range(self.k)]

    def most_blocks(self, ek: bytes) -> int:
        indices = (bytes([j, i]) for i in range(self.k) for j in range(self.k))
        return max(uniform(ek[-SEED_BYTES:] + index)[1] for index in indices)

    def keygen(self, d: bytes, z: bytes) -> tuple[bytes, bytes]:
        """ek and dk."""
        rho, sigma = _g(d + bytes([self.k]))
        noise = [_ntt(_noise(sigma, nonce, self.eta1)) for nonce in range(2 * self.k)]
        s, e = noise[: self.k], noise[self.k :]
        t = [_sum(_dot(row, s), error) for row, error in zip(self._matrix(rho), e, strict=True)]
        ek = b"".join(encode(entry, 12) for entry in t) + rho
        return ek, b"".join(encode(entry, 12) for entry in s) + ek + _h(ek) + z

    def _encrypt(self, ek: bytes, m: bytes, r: bytes) -> bytes:
        y = [_ntt(_noise(r, nonce, self.eta1)) for nonce in range(self.k)]
        rows = [*zip(*self._matrix(ek[-SEED_BYTES:]), strict=True), _vector(ek[:-SEED_BYTES], 12)]
        *u, v = (
            _sum(polynomials.inverse(_dot(row, y), Q, ROOT), _noise(r, nonce, self.eta2))
            for nonce, row in enumerate(rows, self.k)
        )
        v = _sum(v, [decompress(bit, 1) for bit in decode(m, 1)])
        parts = [*((entry, self.du) for entry in u), (v, self.dv)]
        return b"".join(encode([compress(x, bits) for x in entry], bits) for entry, bits in parts)

    def encaps(self, ek: bytes, m: bytes) -> tuple[bytes, bytes]:
        """The ciphertext and the key."""
        key, r = _g(m + _h(ek))
        return self._encrypt(ek, m, r), key

    def decaps(self, dk: bytes, c: bytes) -> bytes:
        size, split = 384 * self.k, 32 * self.du * self.k
        ek, h, z = dk[size:-64], dk[-64:-32], dk[-32:]
        u = [_ntt([decompress(y, self.du) for y in entry]) for entry in _vector(c[:split], self.du)]
        w = polynomials.inverse(_dot(_vector(dk[:size], 12), u), Q, ROOT)
        v = [decompress(y, self.dv) for y in decode(c[split:], self.dv)]
        m = encode([compress((x - y) % Q, 1) for x, y in zip(v, w, strict=True)], 1)
        key, r = _g(m + h)
        return key if self._encrypt(ek, m, r) == c else hashlib.shake_256(z + c).digest(SEED_BYTES)
