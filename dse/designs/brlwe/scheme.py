"""The encryption scheme as operations of a core, and users' requests for them.

The host only places bits in words. Negation, the errors, the noise offset and decoding are all
done by the circuit.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dse.core.errors import BadInput
from dse.designs.base import Answer, Request
from dse.designs.operands import field, hex_bytes, integers, residues
from dse.reference import brlwe as reference
from dse.reference.brlwe import Polynomial

SEED_BYTES = 32


@dataclass(frozen=True)
class Operation:
    """W = ±A·B + C, with the flags of `hdl.brlwe.interface.BrlweCore`."""

    a: Polynomial
    b: Polynomial
    c: Polynomial
    negate: bool = False
    carry: Polynomial | None = None
    centre: bool = False

    def expected(self, q: int) -> list[int]:
        a, c = np.array(self.a), np.array(self.c) + np.array(self.carry or 0)
        c = c - reference.noise_offset(len(c)) if self.centre else c
        return reference.multiply_add((-a if self.negate else a).tolist(), self.b, c.tolist(), q)


@dataclass(frozen=True)
class Result:
    w: list[int]
    decoded: list[int]


def keygen(a: Polynomial, r1: Polynomial, r2: Polynomial) -> Operation:
    return Operation(a, r2, r1, negate=True)


def encrypt(
    a: Polynomial, p: Polynomial, m: Polynomial, errors: Sequence[Polynomial], q: int
) -> list[Operation]:
    e1, e2, e3 = errors
    encoded = [q // 2 if bit else 0 for bit in m]
    return [Operation(a, e1, e2), Operation(p, e1, encoded, carry=e3, centre=True)]


def decrypt(c1: Polynomial, c2: Polynomial, r2: Polynomial) -> Operation:
    return Operation(c1, r2, c2)


def plan(
    request: Request, n: int, q: int
) -> tuple[list[Operation], Callable[[Sequence[Result]], Answer]]:
    """The operations that a request needs, and how their results make its answer."""

    def polynomial(name: str) -> list[int]:
        return residues(request, name, n, q)

    match request["op"]:
        case "keygen":
            a, (r1, r2) = polynomial("a"), _noise(request, n, "r1", "r2")
            return [keygen(a, r1, r2)], lambda results: {"p": results[0].w, "r2": r2}
        case "encrypt":
            operands = polynomial("a"), polynomial("p"), _bits(request, "m", n)
            operations = encrypt(*operands, _noise(request, n, "e1", "e2", "e3"), q)
            return operations, lambda results: {"c1": results[0].w, "c2": results[1].w}
        case "decrypt":
            operation = decrypt(polynomial("c1"), polynomial("c2"), _bits(request, "r2", n))
            return [operation], lambda results: {"m": results[0].decoded}
        case _:
            operation = Operation(polynomial("a"), _bits(request, "b", n), polynomial("c"))
            return [operation], lambda results: {"w": results[0].w}


def _bits(request: Request, name: str, n: int) -> list[int]:
    return integers(field(request, name), name, n, 0, 1)


def _noise(request: Request, n: int, *names: str) -> list[list[int]]:
    """Binary polynomials: given by name, or each the first n bits of SHAKE-256(random ‖ name)."""
    given = [name for name in names if name in request]
    ways = f"either {', '.join(names)} (lists of bits) or random ({SEED_BYTES} bytes in hex)"
    if bool(given) == ("random" in request):
        raise BadInput(f"{request['op']} needs {ways}{', not both' if given else ''}")
    if given:
        return [_bits(request, name, n) for name in names]
    seed = hex_bytes(request, "random", SEED_BYTES)
    streams = (hashlib.shake_256(seed + name.encode()).digest(-(-n // 8)) for name in names)
    return [[data[i // 8] >> i % 8 & 1 for i in range(n)] for data in streams]
